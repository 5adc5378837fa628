"""Prints the system turn of a published chat template, with TOOLS in place of the tools: system_turn.py TEMPLATE."""

import re
import sys
from pathlib import Path

import jinja2

# These tags only mark text for training, and plain Jinja does not know them.
source = re.sub(r"\{%-? (end)?generation -?%\}", "", Path(sys.argv[1]).read_text())
template = jinja2.Environment(trim_blocks=True, lstrip_blocks=True).from_string(source)
instruction = "/no_think Do what the user asks with one tool call, and write no other text."
messages = [{"role": "system", "content": instruction}]
print(template.render(messages=messages, xml_tools=["TOOLS"], strftime_now=lambda _: "01 January 2026"), end="")
