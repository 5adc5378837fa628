// Puts a whole reply to the binary, and fetches from the host and the person what the binary asks for.

import { excerpts, textsIn } from "../content.js";
import { callKey } from "./session.js";

/** @import { TurnStepResult } from "claude-code" */
/** @import { Binary, Need, Verdict } from "../binary.js" */
/** @import { Agent, Session } from "./session.js" */
/** @import { Host } from "./step.js" */
/** @import { Valve } from "./valve.js" */

/** The host allows this call in every mode but auto, where the server has the say on each. */
const PROBE = { name: "Bash", input: { command: "pwd" } };

/**
 * @param {ReturnType<typeof describeReply>} reply
 * @param {Host} host
 * @param {Binary} binary
 * @param {Session} session
 * @param {string | undefined} agentId
 * @returns {Promise<Verdict>}
 */
export async function askVerdict(reply, host, binary, session, agentId) {
  const agent = session.agent(agentId);
  const grantedDialects = session.granted.get(agent.model) ?? [];
  const question = {
    reply,
    agent: session.describe(agentId),
    tools: await host.listTools(),
    isFallbackRefused: session.isFallbackRefused,
    grantedDialects,
    person: agent.isUnattended ? "absent" : "notAskedYet",
    /** @type {object | undefined} */
    fetched: undefined,
  };
  let verdict = await binary.filter(question);
  if (verdict.needs) {
    question.fetched = await fetchFacts(verdict.needs, host);
    verdict = await binary.filter(question);
  }
  if (verdict.dialog) {
    const answer = await host.askPerson(verdict.dialog);
    if (answer === "saidAlways") session.granted.set(agent.model, [...grantedDialects, ...verdict.dialog.dialects]);
    agent.isUnattended = answer === "absent" || answer === "silent";
    question.person = answer === "saidAlways" ? "saidRun" : answer;
    verdict = await binary.filter(question);
  }
  if (verdict.needs || verdict.dialog) throw new Error("the binary's answers disagree");
  return verdict;
}

/**
 * @param {Need[]} needs
 * @param {Host} host
 */
async function fetchFacts(needs, host) {
  const messages = await host.readContext();
  // Without the context a copy cannot be ruled out, and with no checks nothing runs.
  if (!messages) return {};
  const texts = messages.filter(({ role }) => role !== "assistant").flatMap(({ content }) => textsIn(content));
  const context = needs.flatMap(({ clues, reach }) => texts.flatMap((text) => excerpts(text, clues, reach)));
  const checks = await Promise.all(needs.map(host.check));
  const isAutoMode = checks.some(({ isSettled }) => !isSettled) && (await host.check(PROBE)).isSettled === false;
  return { context: [...new Set(context)], checks, isAutoMode, workingFolder: await host.projectFolder() };
}

/**
 * @param {Valve} valve
 * @param {TurnStepResult} result
 * @param {Session} session
 * @param {Agent} agent
 * @param {boolean} isReplayed
 */
export function describeReply(valve, { toolUses, stopReason, answer }, session, agent, isReplayed) {
  const blocks = valve.blocks.map((block) => block.content);
  const text = blocks.map((block) => block.text).join("");
  // Managed settings refuse a process whose input names certain files, so it gets no call that it has no use for.
  const toolsOfInterest = `${agent.awaitedTools} ${text}`.toLowerCase().replaceAll("task", "task agent");
  const calls = valve.calls.map((call, at) => {
    const input = toolUses[at]?.input;
    const isWanted =
      toolsOfInterest.includes(call.name.toLowerCase()) && typeof input === "object" && !Array.isArray(input);
    return { ...call, input: (isWanted && input) || {}, isRepeat: session.refused.has(callKey(call.name, input)) };
  });
  return { blocks, calls, thought: valve.thought, stopReason, isIntact: isSameText(text, answer), isReplayed };
}

/**
 * The host puts white space of its own between blocks.
 * @param {string} ours
 * @param {string} hosts
 */
function isSameText(ours, hosts) {
  return ours.replace(/\s+/g, "") === hosts.replace(/\s+/g, "");
}
