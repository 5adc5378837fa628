import assert from "node:assert/strict";
import { test } from "node:test";

import { excerpts, quoted, spokenTexts } from "../../hooks/content.js";

const isSent = (text) => excerpts(text, ["bash", "command", "ls"], 200).length > 0;

test("a copy is sent to the binary however it is escaped", () => {
  for (const value of ["ls", "\\nls", "\\u0022LS\\u0022", "&quot;ls&quot;", "\\u003els"])
    assert.ok(isSent(`{"name": "Bash", "arguments": {"command": "${value}"}}`), value);
});

test("a text that has the clues only inside other words is not", () => {
  assert.ok(!isSent("Bash runs a command, and other tools are set in settings.json"));
});

test("each text of a conversation is known by where it stands, and thinking is left out", () => {
  const text = (text) => ({ type: "text", text });
  const messages = [
    { role: "user", content: [text("<system-reminder>MARK</system-reminder>"), text("MARK")] },
    {
      role: "assistant",
      content: [
        { type: "thinking", thinking: "MARK" },
        { type: "tool_use", input: { a: ["MARK"] } },
      ],
    },
    { role: "user", content: [{ type: "tool_result", content: [text("MARK")] }] },
  ];
  const speakers = spokenTexts(messages).flatMap(({ speaker, text }) => (text.includes("MARK") ? [speaker] : []));
  assert.deepEqual(speakers, ["instructions", "prompt", "model", "result"]);
});

test("a passage is quoted however its lines are broken, but not as the start of a longer word", () => {
  assert.deepEqual(quoted(["User: a refund?", "user go", "Human: Yes"], ["3\tUser: a\n refund?", "The user goes."]), [
    "User: a refund?",
  ]);
});
