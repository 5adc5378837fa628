// Stands where calls run. It holds a repaired call to its conditions, and refuses a real one with swallowed arguments.

import { Binary } from "../binary.js";
import { callKey } from "./session.js";

/** @import { On, PluginOptions, ToolCallInput, ToolCallResult, ToolCheckResult } from "claude-code" */
/** @import { HostCheck, Repaired } from "../binary.js" */
/** @import { Sessions } from "./session.js" */

const PLUGIN = "toolcall-recover";

/**
 * @param {On} on
 * @param {PluginOptions} options
 * @param {Sessions} sessions
 */
export function registerCalls(on, options, sessions) {
  /** @param {string | undefined} id */
  const repairedCall = (id) => sessions.current.repaired.get(id);

  on("tool.call", async ($, event, next) => {
    const session = sessions.current;
    const { tool, tool_use_id: id, agentId, ...input } = event;
    const { running } = session.agent(agentId);
    const repaired = repairedCall(id);
    if (repaired) {
      running.repairsTaken++;
      const answer = await runRepaired(repaired, event, (event) => next(event));
      if (answer.deny !== undefined || (answer.isError && !repaired.hasRun)) running.repairsFailed++;
      session.repaired.delete(id);
      return answer;
    }
    const alarm = next.origin.plugin === "engine" && session.watches.last?.swallowedAlarm;
    const isAlarming =
      alarm &&
      Object.entries(input).some(([key, value]) => typeof value === "string" && alarm.test(`${key}\n${value}`));
    if (!isAlarming || session.refused.has(callKey(tool, input))) return next(event);
    const binary = new Binary(
      (argv, init) => $.process.run(argv, init),
      $.plugin.root,
      options,
      () => $.settings.read(),
    );
    const deny = await binary.refusal(input).catch(() => null);
    if (!deny) return next(event);
    session.refused.add(callKey(tool, input));
    running.swallowed.push(tool);
    return { deny };
  }).catch((_, event, next) =>
    !next.called && repairedCall(event.tool_use_id) ? { deny: `${PLUGIN} could not check this call.` } : next(event),
  );

  // The host says only here that a call with an error did run, and was not refused.
  on("classic.PostToolUseFailure", (_, event, next) => {
    const repaired = repairedCall(event.tool_use_id);
    if (repaired) repaired.hasRun = true;
    return next(event);
  });

  on("tool.check", async (_, event, next) => {
    const answer = await next(event);
    const { tool, isReadOnly, approver } = event;
    // Only a hook hears these facts, so this one hands them to our own question in its answer.
    if (next.origin.plugin === PLUGIN) return { ...answer, reason: JSON.stringify({ tool, isReadOnly, approver }) };
    const reason = repairedCall(event.tool_use_id)?.approvalReason;
    // Our question did not meet the agent's own mode or other hooks, either of which may allow the call.
    return reason && answer.decision !== "deny" ? { decision: approver === "person" ? "ask" : "deny", reason } : answer;
  }).catch((_, event, next) => {
    // The host would skip a hook that fails, and the call would run with nobody asked.
    const reason = repairedCall(event.tool_use_id)?.approvalReason;
    return reason ? { decision: "deny", reason } : next(event);
  });

  on("classic.PermissionRequest", async (_, event, next) => {
    const answer = await next(event);
    // The event does not name the call, so a hook's approval is void for every call that could be the one.
    const needsPerson = [...sessions.current.repaired.values()].some(
      ({ approvalReason, name, agentId }) => approvalReason && name === event.tool_name && agentId === event.agent_id,
    );
    return needsPerson && answer.decision?.behavior === "allow" ? {} : answer;
  });
}

/**
 * What the host says of a call, from the answer that our `tool.check` hook gives to our own question.
 * @param {ToolCheckResult} answer
 * @returns {HostCheck}
 */
export function readCheck({ decision, reason = "" }) {
  // Another mod may have put words of its own there.
  const { tool, isReadOnly, approver } = reason.startsWith('{"tool":') ? JSON.parse(reason) : /** @type {any} */ ({});
  return { tool, isReadOnly, asksPerson: decision === "ask" && approver === "person" };
}

/**
 * By now the host has converted each value by the tool's schema, which shows where the tool takes text.
 * @param {Repaired} repaired
 * @param {ToolCallInput} event
 * @param {(event: ToolCallInput) => Promise<ToolCallResult>} next
 * @returns {Promise<ToolCallResult>}
 */
async function runRepaired({ asWritten, textOnly }, event, next) {
  const isText = (/** @type {[string, string]} */ [key]) => typeof Reflect.get(event, key) === "string";
  const [, deny] = Object.entries(textOnly).find((entry) => !isText(entry)) ?? [];
  return deny ? { deny } : next({ ...event, ...Object.fromEntries(Object.entries(asWritten).filter(isText)) });
}
