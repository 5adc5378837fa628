import assert from "node:assert/strict";
import { test } from "node:test";

import { registerCalls } from "../../hooks/shield/calls.js";
import { Sessions } from "../../hooks/shield/session.js";
import { registerTurns } from "../../hooks/shield/turns.js";
import { live, runBinary } from "./harness.js";

const LEAK = live('‹invoke name="Bash">\n‹parameter name="command">make‹/parameter>\n‹/invoke>');

/** The calls that come of a subagent's leak, if the host offers it `tool` while its turn is still starting. */
async function addedCalls(tool) {
  const [hooks, sessions] = [{}, new Sessions()];
  const on = (name, ...rest) => ((hooks[name] = rest.at(-1)), { catch() {} });
  for (const register of [registerTurns, registerCalls]) register(on, { repair: "always" }, sessions);
  sessions.get("s");
  const id = new Promise((resolve) => setImmediate(resolve, "s"));
  const $ = {
    plugin: { root: "" },
    process: { run: async (argv, init) => runBinary(argv, init) },
    session: {
      id: () => id,
      messages: async () => [],
      append: async () => {},
      root: async () => "/",
      surfaces: async () => [],
    },
    env: { set: async () => {} },
    settings: { read: async () => ({}) },
    fs: { stat: async () => ({}) },
    ui: { invalidate() {}, log() {} },
    agent: { list: async () => [] },
    tool: { list: async () => [{ name: "Bash" }, { name: "Read" }], check: async () => ({}) },
  };
  const offer = Object.assign(() => ({ isOffered: true }), { is: (name) => name === "tool.offer" });
  await Promise.all([
    hooks["turn.start"]($, { agentId: "a", text: "Go." }, () => {}),
    hooks["tool.*"]($, { agentId: "a", tool, for: "list" }, offer),
  ]);
  const chunks = [
    { kind: "text", index: 0, text: LEAK },
    { kind: "stop", stopReason: "end_turn", usage: null },
  ];
  const request = () => Object.assign(chunks, { result: { answer: LEAK, toolUses: [], stopReason: "end_turn" } });
  const calls = [];
  for await (const chunk of hooks["turn.step"]($, { agentId: "a", turnId: "t", index: 0, model: "m" }, request))
    if (chunk.kind === "tool") calls.push(chunk.name);
  return calls;
}

test("the tools that are offered while a subagent starts are the ones that it has", async () => {
  assert.deepEqual(await addedCalls("Bash"), ["Bash"]);
  assert.deepEqual(await addedCalls("Read"), ["toolcall-recover"]);
});
