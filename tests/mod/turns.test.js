// What agents of one session must not share, the dialog, and a binary that fails.

import assert from "node:assert/strict";
import { test } from "node:test";

import { live } from "./harness.js";
import { Host } from "./host.js";

const CALL = live('‹invoke name="Bash">\n‹parameter name="command">make‹/parameter>\n‹/invoke>');
const LEAK = `court\n${CALL}`;

const scripted =
  (...replies) =>
  () =>
    replies.shift() ?? { text: "Done." };

test("the tools that are offered while a subagent starts are the ones that it has", async () => {
  for (const [tool, calls] of [
    ["Bash", 1],
    ["Read", 0],
  ]) {
    const host = new Host(scripted({ text: "Hello." }, { text: LEAK }));
    await host.turn("Start the session.");
    await Promise.all([
      host.raise("turn.start", { agentId: "a" }),
      host.raise("tool.offer", { agentId: "a", tool, for: "list" }, () => ({ isOffered: true })),
    ]);
    assert.equal((await host.step("a")).calls.length, calls);
  }
});

test("agents that are repaired at the same moment get different ids", async (context) => {
  context.mock.method(Date, "now", () => 0);
  const host = new Host(() => ({ text: `${LEAK}\n${CALL.replace("make", "ls")}` }));
  const steps = await Promise.all(["a", "b", "c"].map((agent) => host.step(agent)));
  assert.equal(new Set(steps.flatMap(({ calls }) => calls.map(({ id }) => id))).size, 6);
});

test("one agent's third choice does not undo another's", async () => {
  const texts = { a: CALL, b: '[TOOL_CALLS]Bash{"command": "make"}' };
  const waiting = [];
  // Both dialogs are open before either is answered.
  const answer = (_, { options }) =>
    new Promise((resolve) => waiting.push(() => resolve(options[2])) === 2 && waiting.forEach((choose) => choose()));
  const order = ["", "a", "b", "a", "b", "a", "b"];
  const host = new Host(() => ({ text: texts[order.shift()] ?? "Hello." }), { answer });
  await host.turn("Hello.");
  for (const expected of [0, 1, 1]) {
    const steps = await Promise.all(["a", "b"].map((agent) => host.step(agent)));
    assert.deepEqual(
      steps.map(({ calls }) => calls.length),
      [expected, expected],
    );
  }
});

test("a swallowed call is refused once for each agent", async () => {
  const damaged = { calls: [{ name: "Write", input: { content: live("Hello.‹/content>\n‹/invoke>") } }] };
  const host = new Host(scripted(damaged, { text: "No." }, damaged, { text: "No." }, damaged));
  for (const [agent, ran] of [
    ["a", 0],
    ["b", 0],
    ["a", 1],
  ]) {
    await host.turn("Write it.", agent);
    assert.equal(host.ran.length, ran);
  }
});

test("swallowed calls that never repeat are refused only up to the limit", async () => {
  let count = 0;
  const damaged = () => ({ calls: [{ name: "Write", input: { content: live(`${count++}‹/content>`) } }] });
  const host = new Host(() => (host.ran.length > 0 || count > 9 ? { text: "Done." } : damaged()), {
    options: { max_blocks: 2 },
  });
  await host.turn("Write it.");
  assert.deepEqual([count, host.ran.length], [3, 1]);
});

test("only the dialog's second and third choice run the call", async () => {
  for (const [choice, ran] of [
    [0, 0],
    [1, 1],
    [2, 1],
    ["typed words", 0],
  ]) {
    const answer = async (_, { options }) => options[choice] ?? choice;
    const host = new Host(scripted({ text: CALL }, { text: CALL }), { answer });
    host.$.prompt = { submit: async () => {} };
    assert.deepEqual([(await host.turn("Go.")).answer, host.ran.length], [ran ? "Done." : CALL, ran]);
  }
});

test("if the binary fails while an ask is open, the reply that was withdrawn is not lost", async () => {
  const host = new Host(() => {
    if (host.requests === 0) return { text: "Opening it.\n\ncourt" };
    host.$.process.run = async () => ({ exitCode: 3, stdout: "", stderr: "broken" });
    return { text: "No call." };
  });
  assert.deepEqual(await host.turn("Go."), { status: 0, answer: "Opening it.\n\ncourt\n\nNo call." });
});
