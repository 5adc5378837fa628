// What reaches the screen.

import assert from "node:assert/strict";
import { test } from "node:test";

import { cases, isFound, live, randomSizes, shield, split } from "./harness.js";

const CALL = live('‹invoke name="Bash">\n‹parameter name="command">make‹/parameter>\n‹/invoke>');
const splits = (text, seed) =>
  [() => 1, () => 6, randomSizes(seed, 9), randomSizes(seed, 200)].map((size) => split(text, size));

test("however a corpus reply is split, the same reaches the screen, and all of a healthy one", async () => {
  for (const [at, { id, expect, message }] of cases.entries()) {
    const whole = await shield([message]);
    if (expect === "allow") assert.deepEqual([whole.screen, whole.notices], [message, []], id);
    for (const pieces of splits(message, at + 1)) {
      const { screen, calls } = await shield(pieces);
      assert.deepEqual([screen, calls], [whole.screen, whole.calls], id);
    }
  }
});

test("no opening of any dialect reaches the screen, wherever in the stream it falls", async () => {
  const prose = "The build has finished, and next come the tests of the parser, which are the slowest of all. ";
  const dialects = cases.filter(({ notation, signature }) => notation && signature !== "fenced-json");
  for (const { id, message, calls } of dialects) {
    for (const padding of [0, 11, 22]) {
      const before = `${"x".repeat(padding)}${prose}Then the rest follows, one after another, until none is left.`;
      const command = Array.from({ length: 200 }, (_, number) => number).join(" ");
      const call = message.slice(message.indexOf("\n\n")).replace("cargo test", command);
      const seen = await shield(split(before + call, () => 6));
      // A call with no marker runs only if it is the whole reply.
      const repaired = seen.calls.length > 0 ? seen : await shield(split(call.trim(), () => 6));
      assert.deepEqual([seen.screen, repaired.calls], [before, [{ ...calls[0], input: { command } }]], id);
    }
  }
});

test("a stray word goes with its call", async () => {
  for (const pieces of splits(`Doing. court\n${CALL}`, 1)) assert.equal((await shield(pieces)).screen, "Doing.");
});

test("a flood of anything ends its request within about 16 KB", async () => {
  const units = ["court ", "a", "again,", "確認します。", "🎉", "Let me look at the file.\n", "One.\nAnother one.\n\n"];
  for (const unit of [...units, `${Array.from({ length: 150 }, (_, number) => `word${number}`).join(" ")}\n\n`]) {
    const { received, screen } = await shield(split(`Next.\n${unit.repeat(100_000 / unit.length)}`, () => 7));
    assert.ok(Buffer.byteLength(received) < 17_000, `${Buffer.byteLength(received)} bytes of ${unit}`);
    assert.ok(screen.length < 200 + 2 * unit.length, unit);
  }
});

test("a list of 300 identical lines passes whole", async () => {
  const list = `${"I will not write a tool call as text.\n".repeat(300)}That is all.`;
  assert.equal((await shield(split(list, () => 7))).screen, list);
});

test("a 46 KB fence of XML arrives unchanged, and starts 15 processes at most", async () => {
  const lines = Array.from(
    { length: 950 },
    (_, number) => `  ‹parameter name="key${number}">value ${number}‹/parameter>\n`,
  );
  const reply = live(`The suite:\n\n\`\`\`xml\n${lines.join("")}\`\`\`\n\nThat is all.`);
  const { screen, processes } = await shield(split(reply, () => 7));
  assert.ok(reply.length >= 46_000, `${reply.length} characters`);
  assert.equal(screen, reply);
  assert.ok(processes <= 15, `${processes} processes`);
});

test("after a fault at any question, all the text arrives and nothing runs", async () => {
  const faults = [
    { exitCode: 3, stdout: "", stderr: "broken" },
    { exitCode: 0, stdout: "{}", stderr: "" },
  ];
  const reply = `Building.\n\n${CALL.replace("make", Array.from({ length: 80 }, (_, number) => number).join(" "))}`;
  assert.equal((await shield([reply])).calls.length, 1, "the test cannot fail");
  for (const question of ["watch", "peek", "filter"]) {
    for (const answer of faults) {
      const seen = await shield(
        split(reply, () => 6),
        { fault: ({ ask }) => (ask === question ? answer : undefined) },
      );
      assert.deepEqual([seen.screen, seen.calls, seen.notices.length], [reply, [], 1], question);
    }
  }
});

test("repeats end the request only where `check` finds a flood", async () => {
  const rows = (margin) => `${margin}2026-01-01,alpha,0.00,unchanged,none\n`.repeat(600);
  const quoted = [rows("    "), rows("\t"), rows("> "), `\`\`\`\n${rows("")}`, live(`‹think>\n${rows("")}`)];
  for (const text of [rows(""), rows("- "), ...quoted].map((rows) =>
    `Here they are.\n\n${rows}`.replace(/^.*\n\n(?=.think)/, ""),
  )) {
    const { received, screen } = await shield(split(text, () => 50));
    assert.deepEqual([received === text, screen === text], [!isFound(text), !isFound(text)], text.slice(0, 40));
  }
  assert.ok(isFound(rows("")) && !isFound(quoted[0]), "the test cannot fail");
});

test("a call that is glued to a sentence or stands in made-up tags is held, and repaired if it has tags", async () => {
  const call = `{"name": "Bash", "arguments": {"command": "${Array.from({ length: 200 }, (_, number) => number).join(" ")}"}}`;
  const before = "The build has finished, and next come the tests of the parser, which are the slowest of all. "
    .repeat(2)
    .trim();
  for (const leak of [
    call,
    `Bash${call.slice(30, -1)}`,
    live(`\n‹tools>\n${call}\n‹/tools>`),
    live(`\n‹act>${call}‹/act>`),
  ]) {
    const { screen, calls } = await shield(split(before + leak, () => 6));
    assert.deepEqual([screen, calls.length], [before, Number(leak.includes("<"))], leak.slice(0, 20));
  }
});
