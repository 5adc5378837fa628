// Puts a whole reply to the binary, and fetches from the host and the person what the binary asks for.

import { excerpts, spokenTexts } from "../content.js";
import { callKey } from "./session.js";

/** @import { TurnStepResult } from "claude-code" */
/** @import { Binary, Needs, Verdict } from "../binary.js" */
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
    tools: await host.listTools(),
    isFallbackRefused: session.isFallbackRefused,
    grantedDialects: granted(),
    person: agent.turn.isUnattended ? "absent" : "notAskedYet",
    /** @type {object | undefined} */
    fetched: undefined,
  };
  let verdict = await binary.filter(question);
  if (verdict.needs) {
    question.fetched = {
      ...(await fetchFacts(verdict.needs, host)),
      serial: session.mod.takeSerials(verdict.needs.calls.length),
    };
    verdict = await binary.filter(question);
  }
  if (verdict.dialog) {
    const answer = await host.askPerson(verdict.dialog);
    // Another agent's dialog may have been answered meanwhile.
    if (answer === "saidAlways") session.granted.set(agent.model, [...granted(), ...verdict.dialog.dialects]);
    agent.turn.isUnattended = answer === "absent" || answer === "silent";
    question.person = answer === "saidAlways" ? "saidRun" : answer;
    verdict = await binary.filter(question);
  }
  if (verdict.needs || verdict.dialog) throw new Error("the binary's answers disagree");
  return verdict;
}

/**
 * @param {Needs} needs
 * @param {Host} host
 */
async function fetchFacts({ calls, copies, passages }, host) {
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
  const checks = await Promise.all(calls.map(host.check));
  const isAutoMode = checks.some(({ isSettled }) => !isSettled) && (await host.check(PROBE)).isSettled === false;
  return {
    context: [...new Set(context)],
    passages: [...speakers].map(([text, speaker]) => ({ text, speaker })),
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
  const stop = hasFailed ? "failed" : (stopReason ?? valve.stopReason);
  return { blocks, calls, thought: valve.thought, stopReason: stop, isIntact: isSameText(text, answer) };
}

/**
 * The host puts white space of its own between blocks.
 * @param {string} ours
 * @param {string} hosts
 */
function isSameText(ours, hosts) {
  return ours.replace(/\s+/g, "") === hosts.replace(/\s+/g, "");
}
