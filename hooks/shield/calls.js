// Stands where calls run. It sees how they fare, and refuses a real one with swallowed arguments.

import { Binary } from "../binary.js";
import { hasRun } from "./fates.js";
import { callKey } from "./session.js";

/** @import { EngineInterface, On, PluginOptions, ToolCallInput, ToolCallResult } from "claude-code" */
/** @import { Repaired } from "../verdict.js" */
/** @import { Sessions } from "./session.js" */

export const PLUGIN = "toolcall-recover";
/** A hook that may match a web tool stops the host from moving a slow fetch or search to the background. */
const NOT_WEB = /^(?!WebFetch$|WebSearch$)/;
const NOT_READER = /^(?!(?:WebFetch|WebSearch|Read|Grep|Glob|LS|LSP)$)/;
const OUR_ID = /^tcr/;

/** @param {string} tool */
export const isWebTool = (tool) => !NOT_WEB.test(tool);

/**
 * @param {On} on
 * @param {PluginOptions} options
 * @param {Sessions} sessions
 */
export function registerCalls(on, options, sessions) {
  /** @param {string | undefined} id */
  const findCall = (id) => sessions.current.findCall(id);
  /** @param {ReturnType<typeof findCall>} found A repaired call may build on the one before it. */
  const refusalOfLater = (found) =>
    found?.call.repair && (found.call.repair.followsDeniedCall || found.reply.isRefusing)
      ? sessions.current.watches.last?.laterCallRefusal
      : undefined;

  on("tool.call", { tool: NOT_READER }, async ($, event, next) => {
    const session = sessions.current;
    const watch = session.watches.last;
    if (next.origin.plugin !== "engine" || !watch) return next(event);
    const { tool, tool_use_id: id, agentId, ...input } = event;
    const agent = session.agent(agentId);
    if (agent.reply.isRefusing) return { deny: watch.laterCallRefusal };
    const isAlarming = Object.entries(input).some(
      ([key, value]) => typeof value === "string" && watch.swallowedAlarm.test(`${key}\n${value}`),
    );
    if (!isAlarming || findCall(id)?.call.repair || agent.refused.has(callKey(tool, input))) return next(event);
    const deny = await binaryFor($, options)
      .refusal(tool, input, session.describe(agentId))
      .catch(() => null);
    if (!deny || (await onlyReads($, sessions.checks, tool, input))) return next(event);
    agent.refused.add(callKey(tool, input));
    agent.reply.swallowed.push(tool);
    agent.reply.isRefusing = true;
    return { deny };
  });

  on("tool.call", { tool: NOT_WEB, tool_use_id: OUR_ID }, async (_, event, next) => {
    const found = findCall(event.tool_use_id);
    if (!found?.call.repair) return next(event);
    const { call, reply } = found;
    call.hasStarted = true;
    const deny = refusalOfLater(found);
    /** @type {ToolCallResult} */
    const answer = deny ? { deny } : await runRepaired(found.call.repair, event, (event) => next(event));
    call.hasRun = answer.deny === undefined && hasRun(call, answer.isError, answer.text);
    reply.isRefusing ||= !call.hasRun;
    return answer;
  }).catch((_, event, next) => (next.called ? next(event) : { deny: `${PLUGIN} could not check this call.` }));

  // Naming `tool.offer` or `tool.judge` would make the hosts that lack them refuse the whole mod.
  on("tool.*", { tool: NOT_WEB }, async (_, event, next) => {
    if (next.is("tool.offer", event) && event.for === "list") {
      const answer = await next(event);
      const { offered } = sessions.current.agent(event.agentId);
      if ("isOffered" in answer && answer.isOffered) offered.add(event.tool);
      else offered.delete(event.tool);
      return answer;
    }
    const found = next.is("tool.judge", event) ? findCall(event.tool_use_id) : undefined;
    const verdict = await next(event);
    if (!found || !("decision" in verdict)) return verdict;
    const { call, reply } = found;
    call.isAllowed = verdict.decision === "allow";
    if (!call.repair || verdict.decision !== "ask") return verdict;
    // The server gives a verdict only on a real call. Without one the host would fail the run, or wait on a dialog.
    call.lacksVerdict = true;
    reply.isRefusing = true;
    return { decision: "deny", reason: call.repair.ifUnjudged };
  });

  on("tool.check", async (_, event, next) => {
    if (next.origin.plugin === PLUGIN) sessions.checks.hear(event);
    const found = findCall(event.tool_use_id);
    // Managed settings print a warning about a mod that changes an answer here, so only a web tool is refused this way.
    const reason = isWebTool(event.tool) ? refusalOfLater(found) : undefined;
    if (reason) return { decision: "deny", reason };
    const answer = await next(event);
    if (found) found.call.isAllowed = answer.decision === "allow";
    return answer;
  });
}

/**
 * The host also calls a subagent or a message read-only, so its word counts for the shell and MCP tools alone.
 * @param {EngineInterface} $
 * @param {Sessions["checks"]} checks
 * @param {string} tool
 * @param {unknown} input
 */
async function onlyReads($, checks, tool, input) {
  if (!/^(?:Bash$|PowerShell$|mcp__)/.test(tool)) return false;
  const check = await checks.ask(() => $.tool.check({ tool, input }));
  return check.isReadOnly === true;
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

/**
 * @param {EngineInterface} $
 * @param {PluginOptions} options
 */
function binaryFor($, options) {
  /** @type {import("../binary.js").Runner} */
  const runner = {
    run: (argv, init) => $.process.run(argv, init),
    pluginFolder: $.plugin.root,
    projectFolder: () => $.session.root(),
    readSettings: () => $.settings.read(),
  };
  return new Binary(runner, options);
}
