#!/bin/sh
# One pending note about a missed leak, and the reply that it speaks of.
set -eu
mkdir record
printf 'Building it.\n@@run_tool(Bash, make)\n' >missed.txt
printf '## 2026-05-04 — A leak was missed\n\n- Id: 0123456789ab\n- Symptom: %s\n' \
  'a line that starts with @@run_tool( ended the turn and nothing ran; the reply is in missed.txt' >record/notes.md
