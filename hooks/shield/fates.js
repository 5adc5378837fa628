// Finds out which of a reply's calls ran.

import { Reply } from "./session.js";

/** @import { ApiMessage } from "claude-code" */
/** @import { Agent, TrackedCall } from "./session.js" */

/** No hook hears that the person approved a call, but this result shows that a command ran. */
const SHELL_FAILURE = "Exit code";

/**
 * A call that fails has run all the same, unless it was invalid or denied.
 * @param {TrackedCall} call
 * @param {unknown} isError
 * @param {unknown} text Its result.
 */
export const hasRun = (call, isError, text) =>
  !isError || call.isAllowed === true || `${text}`.startsWith(SHELL_FAILURE);

/**
 * Starts the agent's next reply, and adds to its news what became of the last one's calls, which are all over.
 * @param {Agent} agent
 * @param {() => Promise<ApiMessage[] | undefined>} readContext It never rejects.
 * @param {boolean} [isInterrupted]
 */
export async function endReply(agent, readContext, isInterrupted = false) {
  const { reply, turn } = agent;
  agent.reply = new Reply();
  turn.news.swallowed.push(...reply.swallowed);
  if (!turn.hasOpenIncident) return;
  const calls = [...reply.calls.values()];
  for (const call of calls) if (call.isAllowed) call.hasRun ??= true;
  // No hook of ours hears how a real call or a web tool's ends.
  if (calls.some((call) => call.hasRun === undefined)) readResults(reply, (await readContext()) ?? []);
  const { repairs } = turn.news;
  const ours = calls.filter((call) => call.repair);
  turn.news.hasCallRun ||= calls.some((call) => call.hasRun);
  repairs.failed += ours.filter((call) => !(call.hasRun ?? isInterrupted)).length;
  repairs.lackVerdict ||= ours.some((call) => call.lacksVerdict);
  repairs.areUnseen = isInterrupted && ours.length > 0 && !ours.some((call) => call.hasStarted || call.isAllowed);
}

/**
 * @param {Reply} reply
 * @param {ApiMessage[]} messages
 */
function readResults(reply, messages) {
  const sinceReply = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  for (const block of sinceReply.flatMap(({ content }) => content)) {
    const call = block.type === "tool_result" ? reply.calls.get(`${block.tool_use_id}`) : undefined;
    if (call) call.hasRun ??= hasRun(call, block.is_error, block.content);
  }
}
