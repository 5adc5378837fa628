import assert from "node:assert/strict";
import { test } from "node:test";

import { askResident } from "../../hooks/resident.js";

/** A host whose processes print what `answer` gives for each line, in two pieces, and whose clock moves by hand. */
function host(answer) {
  const [outputs, clocks] = [new Map(), new Set()];
  let opened = 0;
  const pipes = {
    open: async () => {
      const token = ++opened;
      const { readable, writable } = new TransformStream();
      outputs.set(token, { reader: readable.getReader(), writer: writable.getWriter() });
      return { token };
    },
    send: async ({ token, text }) => {
      const line = answer(text, token);
      const pieces = line
        ? [
            ["stderr", "warning\n"],
            ["stdout", line[0]],
            ["stdout", line.slice(1)],
          ]
        : [];
      for (const [stream, text] of pieces) await outputs.get(token).writer.write({ stream, text });
    },
    read: async ({ token }) => (await outputs.get(token).reader.read()).value ?? { exit: {} },
    close: async ({ token }) => {
      const output = outputs.get(token);
      outputs.delete(token);
      await output.reader.cancel();
    },
    every: (milliseconds, tick) => {
      const clock = { milliseconds, tick, cancel: () => clocks.delete(clock) };
      clocks.add(clock);
      return clock;
    },
  };
  const wait = (seconds) => {
    for (const clock of clocks)
      for (let left = seconds * 1000; left > 0 && clocks.has(clock); left -= clock.milliseconds) clock.tick();
  };
  return { ask: (question) => askResident(pipes, async () => ({}), question, 3000), wait, outputs, clocks };
}

test("agents that ask at once get their own answers, and idle processes end after a minute", async () => {
  const { ask, wait, outputs, clocks } = host((line) => line);
  assert.deepEqual(await Promise.all([ask("[1]"), ask("[2]")]), [[1], [2]]);
  wait(59);
  assert.deepEqual(await ask("[3]"), [3]);
  assert.equal(outputs.size, 2);
  wait(2);
  assert.equal(outputs.size, 1);
  wait(59);
  assert.deepEqual([outputs.size, clocks.size], [0, 0]);
});

test("a process that prints nonsense or nothing is not asked again", async () => {
  const { ask, wait, outputs } = host((line, token) => ["nonsense\n", "", line][token - 1]);
  assert.equal(await ask("[1]"), undefined);
  const hanging = ask("[2]");
  await new Promise(setImmediate);
  wait(4);
  await assert.rejects(hanging, /no answer in 3000 ms/);
  assert.deepEqual(await ask("[3]"), [3]);
  assert.deepEqual([...outputs.keys()], [3]);
  wait(61);
});
