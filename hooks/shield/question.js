// Puts a whole reply to the binary, and fetches from the host and the person what the binary asks for.

import { excerpts, isSameText, quoted, spokenTexts } from "../content.js";
import { callKey } from "./session.js";

/** @import { TurnStepResult } from "claude-code" */
/** @import { Binary } from "../binary.js" */
/** @import { Needs, Verdict } from "../verdict.js" */
/** @import { Agent, Session } from "./session.js" */
/** @import { Host } from "./step.js" */
/** @import { Valve } from "./valve.js" */

/** The host allows this call in every mode but auto, where the server has the say on each. */
const PROBE = { name: "Bash", input: { command: "pwd" } };

/**
 * @param {ReturnType<typeof describeReply> & { hasThinking?: boolean }} reply
 * @param {Host} host
 * @param {Binary} binary
 * @param {Session} session
 * @param {string | undefined} agentId
 * @returns {Promise<Verdict>}
 */
export async function askVerdict(reply, host, binary, session, agentId) {
  const agent = session.agent(agentId);
  const granted = () => session.granted.get(agent.model) ?? [];
  const question = {
    reply,
    agent: session.describe(agentId),
    held: agent.turn.held ?? {},
    tools: await host.listTools(),
    isFallbackRefused: session.isFallbackRefused,
    grantedDialects: granted(),
    person: agent.turn.isUnattended ? "absent" : "notAskedYet",
    /** @type {object | undefined} */
    fetched: undefined,
  };
  let verdict = await binary.filter(question);
  if (verdict.action.kind === "fetch") {
    const { needs } = verdict.action;
    question.fetched = {
      ...(await fetchFacts(needs, host)),
      serial: session.mod.takeSerials(needs.calls.length),
    };
    verdict = await binary.filter(question);
  }
  if (verdict.action.kind === "askPerson") {
    const { dialog } = verdict.action;
    const answer = await host.askPerson(dialog);
    // Another agent's dialog may have been answered meanwhile.
    if (answer === "saidAlways") session.granted.set(agent.model, [...granted(), ...dialog.dialects]);
    agent.turn.isUnattended = answer === "absent" || answer === "silent";
    question.person = answer === "saidAlways" ? "saidRun" : answer;
    verdict = await binary.filter(question);
  }
  return verdict;
}

/**
 * @param {Needs} needs
 * @param {Host} host
 */
async function fetchFacts({ calls, copies, passages, quotations }, host) {
  const messages = await host.readContext();
  // Without the context a copy cannot be ruled out, and with no checks nothing runs.
  if (!messages) return {};
  const texts = spokenTexts(messages);
  const ofOthers = texts.filter(({ speaker }) => speaker !== "model");
  const context = copies.flatMap(({ clues, reach }) => ofOthers.flatMap(({ text }) => excerpts(text, clues, reach)));
  const speakers = new Map(
    passages.flatMap(({ clues, reach }) =>
      texts.flatMap(({ speaker, text }) => excerpts(text, clues, reach).map((part) => [part, speaker])),
    ),
  );
  const quotable = texts.filter(({ speaker }) => speaker === "prompt" || speaker === "result").map(({ text }) => text);
  const checks = await Promise.all(calls.map(host.check));
  const isAutoMode = checks.some(({ isSettled }) => !isSettled) && (await host.check(PROBE)).isSettled === false;
  return {
    context: [...new Set(context)],
    passages: [...speakers].map(([text, speaker]) => ({ text, speaker })),
    quotations: quoted(quotations, quotable),
    checks,
    isAutoMode,
    workingFolder: await host.projectFolder(),
  };
}

/**
 * @param {Valve} valve
 * @param {TurnStepResult} result
 * @param {Agent} agent
 * @param {boolean} hasFailed
 */
export function describeReply(valve, { toolUses, stopReason, answer }, agent, hasFailed) {
  const blocks = valve.blocks.map((block) => block.content);
  const text = blocks.map((block) => block.text).join("");
  // Managed settings refuse a process whose input names certain files, so it gets no call that it has no use for.
  const toolsOfInterest = `${agent.turn.awaitedTools} ${text}`.toLowerCase().replaceAll("task", "task agent");
  const calls = valve.calls.map((call, at) => {
    const input = toolUses[at]?.input;
    const isWanted =
      toolsOfInterest.includes(call.name.toLowerCase()) && typeof input === "object" && !Array.isArray(input);
    return { ...call, input: (isWanted && input) || {}, isRepeat: agent.refused.has(callKey(call.name, input)) };
  });
  const stop = hasFailed ? "failed" : valve.isBrokenOff ? "broken" : (stopReason ?? valve.stopReason);
  return { blocks, calls, thought: valve.thought, stopReason: stop, isIntact: isSameText(text, answer) };
}
