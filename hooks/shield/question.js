// Puts a whole reply to the binary, and fetches from the host what the binary asks for.

import { textsIn } from "../content.js";
import { callKey } from "./session.js";

/** @import { TurnStepResult } from "claude-code" */
/** @import { Binary, Verdict } from "../binary.js" */
/** @import { Session } from "./session.js" */
/** @import { Host } from "./step.js" */
/** @import { Valve } from "./valve.js" */

/**
 * @param {Valve} valve
 * @param {TurnStepResult} result
 * @param {Host} host
 * @param {Binary} binary
 * @param {Session} session
 * @param {string | undefined} agentId
 * @returns {Promise<Verdict>}
 */
export async function askVerdict(valve, result, host, binary, session, agentId) {
  const agent = session.agent(agentId);
  const [reply, tools] = [describeReply(valve, result, session), await host.listTools()];
  /** @param {object} [more] */
  const ask = (more) => {
    const { hasServerCalled, isFallbackRefused } = session;
    const known = { agent: session.describe(agentId), typed: agent.typed, hasServerCalled, isFallbackRefused };
    return binary.filter({ reply, tools, ...known, ...more });
  };
  // The context is read while the binary works, and awaited only by a verdict that needs it.
  const [asking, reading] = [ask(), host.readContext()];
  const first = await asking;
  const { needs, unlessCopied, notices, memory } = first;
  if (!needs) return first;
  agent.remember(memory);
  notices.forEach(host.tell);

  const messages = await reading;
  const texts = messages?.filter(({ role }) => role !== "assistant").flatMap(({ content }) => textsIn(content)) ?? [];
  const context = texts.filter((text) => needs.some(({ clues }) => clues.every((clue) => text.includes(clue))));
  if (messages && context.length === 0 && unlessCopied) return unlessCopied;

  const calls = messages?.flatMap(({ content }) => content).filter(({ type }) => type === "tool_use") ?? [];
  // Without the context a copy cannot be ruled out, and with no checks nothing runs.
  const checks = messages ? await Promise.all(needs.map(host.check)) : [];
  const typed = agent.typed ?? (await host.lastPrompt());
  const verdict = await ask({ typed, fetched: { context, callIds: calls.map(({ id }) => id), checks } });
  if (verdict.needs) throw new Error("the binary's answers disagree");
  return verdict;
}

/**
 * @param {Valve} valve
 * @param {TurnStepResult} result
 * @param {Session} session
 */
function describeReply(valve, { toolUses, stopReason, answer }, session) {
  const blocks = valve.blocks.map((block) => block.content);
  const isRepeat = (/** @type {number} */ at) =>
    session.refused.has(callKey(toolUses[at]?.name ?? "", toolUses[at]?.input));
  return {
    blocks,
    calls: valve.calls.map((call, at) => ({ ...call, isRepeat: isRepeat(at) })),
    thought: valve.thought,
    stopReason,
    isIntact: isSameText(blocks.map(({ text }) => text).join(""), answer),
  };
}

/**
 * The host puts white space of its own between blocks.
 * @param {string} ours
 * @param {string} hosts
 */
function isSameText(ours, hosts) {
  return ours.replace(/\s+/g, "") === hosts.replace(/\s+/g, "");
}
