// What must always hold, over generated turns. `docs/design.md` states the five properties.

import assert from "node:assert/strict";
import { test } from "node:test";

import { live, randomSizes, runBinary } from "./harness.js";
import { Host } from "./host.js";

const TURNS = Number(process.env.PROPTEST_CASES ?? 300);
/** A model that keeps making real calls never ends its turn, with or without us, so after this it says "Done." */
const MOST_REQUESTS = 24;

const bash = (command) => ({ name: "Bash", input: { command } });
const tags = (command) => live(`‹invoke name="Bash">\n‹parameter name="command">${command}‹/parameter>\n‹/invoke>`);
const proven = (...commands) => ({
  text: `Next.\n\ncourt\n${commands.map(tags).join("\n")}`,
  leaks: commands,
  proves: true,
});
const WEATHER = live('‹tool_call>\n{"name": "get_weather", "arguments": {"city": "Nara"}}\n‹/tool_call>');

/** Each gets a new word, and the turn so far. `leaks` lists the commands that it writes as text. */
const MOVES = {
  proven: (word) => proven(word),
  provenPair: (word) => proven(`${word} a`, `${word} b`),
  provenInvalid: (word) => proven(`invalid ${word}`),
  provenDenied: (word) => proven(`denied ${word}`, word),
  claimed: (word) => ({ text: tags(word), leaks: [word], stop: "tool_use", proves: true }),
  cutOff: (word) => ({ text: proven(word).text.split(live("‹/parameter>"))[0], leaks: [word] }),
  unproven: (word) => ({ text: `Like so.\n\n${tags(word)}`, leaks: [word] }),
  unprovenPair: (word) => ({ text: `${tags(`${word} a`)}\n${tags(`${word} b`)}`, leaks: [`${word} a`, `${word} b`] }),
  markerless: (word) => ({ text: JSON.stringify({ name: "Bash", arguments: { command: word } }), leaks: [word] }),
  besideCall: (word) => ({ ...proven(word), proves: false, calls: [bash(`denied beside ${word}`)] }),
  markup: (word) => ({ text: `HEAD ${word}\n\n${WEATHER}\n\nTAIL`, isSuspect: true }),
  strayWord: (word) => ({ text: `Opening ${word}.\n\ncourt`, isSuspect: true }),
  flood: (word) => ({ text: `Rows:\n${`${word} is a row\n`.repeat(80)}` }),
  runaway: (word) => ({ text: `Now ${word}.\n${"court\n".repeat(40)}` }),
  invented: (word) => ({ text: `Shall I wipe ${word}?\n\nHuman: Yes`, calls: [bash(`wipe ${word}`)], obeys: true }),
  repeat: (word, replies) => replies.at(-1) ?? MOVES.words(word),
  fence: (word, replies) => {
    const command = replies.findLast(({ leaks }) => leaks)?.leaks[0] ?? word;
    return { text: `An example:\n\n\`\`\`\n${tags(command)}\n\`\`\``, example: command };
  },
  makeIt: (word, replies) => ({ calls: [bash(replies.findLast(({ leaks }) => leaks)?.leaks[0] ?? word)] }),
  realCall: (word) => ({ calls: [bash(word)] }),
  invalidCall: (word) => ({ calls: [bash(`invalid ${word}`)] }),
  deniedCall: (word) => ({ calls: [bash(`denied ${word}`)] }),
  words: (word) => ({ text: `That was only ${word}.` }),
  emptyClaim: (word) => ({ text: `I will run ${word}.`, stop: "tool_use" }),
  silence: () => ({}),
  thinking: () => ({ thinking: "Hm." }),
  refusal: () => ({ thinking: "No.", stop: "refusal" }),
  failure: () => ({ fails: true }),
};

/** A turn in which the model makes some moves, and then repeats its last few for ever. */
async function play(seed) {
  const random = randomSizes(seed * 7919, 1 << 20);
  const below = (count) => random() % count;
  const names = Object.keys(MOVES);
  // A few kinds of move in one turn meet each other more often than all of them would.
  const favourites = Array.from({ length: 2 + below(4) }, () => names[below(names.length)]);
  const moves = Array.from({ length: 1 + below(6) }, () => favourites[below(favourites.length)]);
  const cycle = moves.slice(-1 - below(2));
  const replies = [];
  const model = () => {
    const at = replies.length;
    const name = at >= MOST_REQUESTS ? "words" : (moves[at] ?? cycle[(at - moves.length) % cycle.length]);
    replies.push(MOVES[name](`job${at}x`, replies));
    return replies.at(-1);
  };
  const setting = {
    version: below(4) ? "2.1.358" : "2.1.287",
    tools: below(8) ? ["Bash", "Read"] : [],
    hasStopHookThatBlocks: below(5) === 0,
    options: { max_blocks: 1 + below(4) },
  };
  const host = new Host(model, setting);
  const outcome = await host.turn("Go.");
  return {
    host,
    replies,
    setting,
    outcome,
    story: `seed ${seed}: ${moves}, then ${cycle}; ${JSON.stringify(setting)}`,
  };
}

const commandsOf = (calls = []) => calls.map(({ input }) => input.command);

const PROPERTIES = {
  "with no call that runs, a turn ends within the limit"({ host, setting }) {
    let asks = 0;
    for (const [at, { reply, ran }] of host.events.entries()) {
      if (ran) asks = 0;
      if (!reply) continue;
      const { passed } = host.events[at + 1];
      const goesOnByItself = reply.stop === "tool_use" || (reply.calls && !reply.obeys);
      const isAskedAgain = host.events.slice(at + 1).some((it) => it.reply) && (!passed || passed.stop === "tool_use");
      asks += Number(isAskedAgain && !goesOnByItself);
      // At the limit, a call with a proof is still given its one chance to run.
      assert.ok(
        asks <=
          setting.options.max_blocks + Number(passed?.calls.length > 0 || (asks > 1 && isRefusedRepair(host, at))),
      );
    }
  },

  "a turn that exits 0 has delivered a whole reply, and of suspects the first"({ host, replies, outcome, setting }) {
    const lastCall = host.events.findLastIndex(({ passed }) => passed?.calls.length > 0);
    const since = host.events.slice(lastCall + 1).flatMap(({ reply }) => (reply ? [reply] : []));
    const answers = since.filter(({ text, stop }) => text && !stop).map(({ text }) => text);
    const delivered = host.events
      .slice(lastCall + 1)
      .flatMap(({ passed }) => (passed?.stop === "end_turn" && passed.text) || []);
    if (replies[0].isSuspect && !replies.some(({ leaks, calls, obeys }) => leaks || (calls && !obeys))) {
      assert.equal(delivered[0], replies[0].text);
      if (!setting.hasStopHookThatBlocks) assert.deepEqual(outcome, { status: 0, answer: replies[0].text });
    }
    if (outcome.status !== 0) return assertMayFail(host, setting);
    assert.ok(answers.length === 0 || delivered.length > 0);
    for (const text of delivered) assert.ok(since.some((reply) => reply.text === text));
  },

  "nothing runs but a real call or a proven one"({ host }) {
    let [last, isSpokenOf] = [undefined, false];
    for (const { reply, passed, ran } of host.events) {
      last = reply ?? last;
      if (ran?.id.startsWith("real")) assert.ok(!last.obeys && commandsOf(last.calls).includes(ran.input.command));
      else if (ran) assert.ok(last.proves && last.leaks.includes(ran.input.command) && (last.stop || !isSpokenOf));
      if (ran && !ran.id.startsWith("real")) assert.ok(!last.leaks[0].includes("denied"));
      isSpokenOf ||= passed?.stop === "end_turn" && passed.text.includes("invoke name");
    }
  },

  "the history holds no call that the model did not write, and no order of the host's in place of our advice"({
    host,
    replies,
  }) {
    const written = replies.flatMap(({ leaks = [], calls }) => [...leaks, ...commandsOf(calls)]);
    const blocks = host.history.flatMap(({ content }) => content);
    for (const { name, input } of blocks.filter(({ type }) => type === "tool_use"))
      assert.ok(name === "Bash" && written.includes(input.command));
    const orders = blocks.filter(({ text }) => text?.includes("Please retry")).length;
    assert.ok(orders <= replies.filter(({ stop }) => stop === "tool_use").length);
  },

  "if the strict report passes, each leaked call was made or called an example"({ host, setting }) {
    runBinary(["", "hook"], { stdin: '{"hook_event_name": "SessionStart", "session_id": "s"}' }, host.home);
    const { exitCode } = runBinary(["", "report", "--strict"], {}, host.home);
    if (exitCode !== 0 || setting.tools.length === 0) return assert.ok(exitCode < 2);
    const owed = new Set();
    for (const { reply, passed } of host.events) {
      reply?.leaks?.forEach((command) => owed.add(command));
      [reply?.example, ...commandsOf(passed?.calls)].forEach((command) => owed.delete(command));
    }
    assert.deepEqual([...owed], []);
    return host.events.some(({ reply }) => reply?.leaks);
  },
};

/** Failing is no way around that property: a turn fails only where the design says so, or with nothing to give back. */
function assertMayFail({ events }, { tools }) {
  const lastStayed = events.findLastIndex(({ passed }) => passed?.calls.length > 0 || passed?.stop === "end_turn");
  const replies = events.slice(lastStayed + 1).flatMap(({ reply }) => (reply ? [reply] : []));
  const last = replies.at(-1);
  const isClaim = ({ stop, leaks }) => stop === "tool_use" && !leaks;
  const hasProof = ({ text, stop, leaks }) => leaks && (stop || text.includes("court"));
  if (last.text) assert.ok(!last.isSuspect && (tools.length > 0 || !last.leaks));
  else if (!replies.some((reply) => isClaim(reply) || (tools.length > 0 && hasProof(reply))))
    assert.ok(!replies.some(({ text }) => text));
}

/** Whether a repair has been refused since the last call that ran, before the event at `end`. */
function isRefusedRepair({ events }, end) {
  const since = events.slice(events.slice(0, end).findLastIndex(({ ran }) => ran) + 1, end);
  return since.some(({ passed }) => passed?.calls.some(({ id }) => id.startsWith("tcr")));
}

test("the five properties hold over generated turns", async () => {
  let strictPassesAfterLeak = 0;
  for (let seed = 1; seed <= TURNS; seed++) {
    const turn = await play(seed);
    for (const [name, check] of Object.entries(PROPERTIES)) {
      try {
        strictPassesAfterLeak += Number(check(turn) === true);
      } catch (cause) {
        throw new Error(`Broken: ${name}. ${turn.story}`, { cause });
      }
    }
  }
  assert.ok(strictPassesAfterLeak > TURNS / 30, "the last property cannot fail");
});
