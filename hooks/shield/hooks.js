// Ties the shield to the host's events. The host allows `$` to be used only in the file that receives it.

import { Binary } from "../binary.js";
import { Step } from "./step.js";

/** @import { On, PluginOptions } from "claude-code" */
/** @import { Agent, Sessions } from "./session.js" */

/** Tells the command hook that the shield has dealt with the reply. */
const JUDGED = { toolcall_recover_judged: true };

/**
 * @param {On} on
 * @param {PluginOptions} options
 * @param {Sessions} sessions
 */
export function registerShield(on, options, sessions) {
  /** @type {Map<string | undefined, Set<string>>} The tools of each agent. */
  const offered = new Map();
  /** @type {Map<string | undefined, string>} Repaired calls that may run only if the user is asked, with the reason. */
  const approvals = new Map();
  let permissionMode = "";

  on("turn.step", async function* ($, input, next) {
    const { agentId } = input;
    const [sessionId, settings] = await Promise.all([$.session.id(), $.settings.read()]);
    const binary = new Binary((argv, init) => $.process.run(argv, init), $.plugin.root, options, settings.language);
    /** @type {import("./step.js").Host} */
    const host = {
      request: (step) => next(step),
      isInterrupted: () => next.signal.aborted,
      stat: (path) => $.fs.stat(path),
      tell: (text) => {
        try {
          $.ui.log(text);
        } catch {
          // Logging can fail. Ignore that, because an exception here would lose the text that we hold.
        }
      },
      addNote: (text, agentId) =>
        $.session.append({ message: { type: "user", content: [{ type: "text", text }] }, agentId }),
      describeAgent: async () => {
        const info = agentId ? (await $.agent.list()).find(({ id }) => id === agentId) : undefined;
        // A plugin that was loaded in mid-session has missed the main agent's list.
        const tools = offered.get(agentId) ?? (agentId ? undefined : (await $.tool.list()).map(({ name }) => name));
        return {
          tools: tools && [...tools],
          permissionMode,
          subagent: agentId && (info?.type ?? "unknown type"),
          parentId: info?.parentId,
        };
      },
      fetchFacts: async (calls) => {
        const checks = await Promise.all(calls.map(({ name, input }) => $.tool.check({ tool: name, input })));
        const messages = await (agentId
          ? $.session.messages({ as: "api", agentId })
          : $.session.messages({ as: "api" }));
        if (!Array.isArray(messages)) throw new Error("the agent's context cannot be read");
        const context = messages.filter(({ role }) => role !== "assistant").flatMap(({ content }) => textsIn(content));
        return { permissions: checks.map(({ decision }) => decision), context };
      },
      requireApproval: (id, reason) => approvals.set(id, reason),
    };
    return yield* new Step(input, host, binary, sessions.get(sessionId)).run();
  });

  on("tool.offer", async (_, event, next) => {
    const answer = await next(event);
    if (event.for !== "list") return answer;
    const tools = offered.get(event.agentId) ?? new Set();
    offered.set(event.agentId, tools);
    if (answer.isOffered) tools.add(event.tool);
    else tools.delete(event.tool);
    return answer;
  });

  // The rules were asked without the agent's own mode and without other hooks, either of which may allow the call.
  on("tool.check", async (_, event, next) => {
    const answer = await next(event);
    const reason = approvals.get(event.tool_use_id);
    return reason && answer.decision !== "deny" ? { decision: "ask", reason } : answer;
  });

  on("classic.UserPromptSubmit", (_, event, next) => {
    permissionMode = event.permission_mode ?? "";
    return next(event);
  });

  on("classic.Stop", (_, event, next) =>
    answerStop(sessions.get(event.session_id).agent(undefined), event, (event) => next(event)),
  );

  on("classic.SubagentStop", (_, event, next) =>
    answerStop(sessions.get(event.session_id).agent(event.agent_id), event, (event) => next(event)),
  );

  // A failure that the shield brought about must not be answered with a wake.
  on("classic.StopFailure", (_, event, next) =>
    next(sessions.get(event.session_id).agent(event.agent_id).failing ? { ...event, ...JUDGED } : event),
  );
}

/**
 * Gives the verdict's answer to a Stop.
 * @template Event
 * @param {Agent} agent
 * @param {Event} event
 * @param {(event: Event) => Promise<object>} next
 */
async function answerStop(agent, event, next) {
  const ours = agent.atStop;
  agent.atStop = null;
  if (!ours) return next(event);
  // The turn goes on, so other Stop hooks wait for its real end. If any ran, the host would print the advice.
  if (ours.additionalContext) return ours;
  return { ...ours, ...(await next({ ...event, ...JUDGED })) };
}

/**
 * The text in a message's content, however deep. An image's or a PDF's data is left out for its size.
 * @param {unknown} content
 * @returns {string[]}
 */
function textsIn(content) {
  if (typeof content === "string") return [content];
  if (!content || typeof content !== "object" || ("type" in content && content.type === "base64")) return [];
  return Object.values(content).flatMap(textsIn);
}
