// Gives the verdict's answer to a Stop, and keeps our blocks from affecting the user's other Stop hooks.

import { ADVICE_TAG } from "../messages.js";

/** @import { On } from "claude-code" */
/** @import { Agent, Sessions } from "./session.js" */

/** @typedef {{ block?: string, additionalContext?: string[] }} StopAnswer */

/** Tells the command hook that the shield has dealt with the reply. */
const JUDGED = { toolcall_recover_judged: true };
/** Most Stop hooks stand aside once `stop_hook_active` is set, and the host leaves it set for the rest of the turn. */
const AS_FIRST_STOP = { stop_hook_active: false, toolcall_recover_continued: true };

/**
 * @param {On} on
 * @param {Sessions} sessions
 */
export function registerStops(on, sessions) {
  on("classic.Stop", (_, event, next) =>
    answerStop(sessions.get(event.session_id).agent(undefined), event, (event) => next(event)),
  );

  on("classic.SubagentStop", (_, event, next) =>
    answerStop(sessions.get(event.session_id).agent(event.agent_id), event, (event) => next(event)),
  );

  on("classic.StopFailure", (_, event, next) => {
    const agent = sessions.get(event.session_id).agent(event.agent_id);
    // A wake starts a turn with `stop_hook_active` set.
    agent.continuedBy = "us";
    // A failure that the shield brought about must not be answered with a wake.
    return next(agent.failing ? { ...event, ...JUDGED } : event);
  });
}

/**
 * @template {{ stop_hook_active: boolean }} Event
 * @param {Agent} agent
 * @param {Event} event
 * @param {(event: Event) => Promise<StopAnswer>} next
 * @returns {Promise<StopAnswer>}
 */
async function answerStop(agent, event, next) {
  const ours = agent.atStop;
  agent.atStop = null;
  if (!event.stop_hook_active) agent.continuedBy = undefined;
  // The turn goes on, so other Stop hooks wait for its real end. If any ran, the host would print the added context.
  const rest = ours?.additionalContext
    ? {}
    : await next({ ...event, ...(ours && JUDGED), ...(agent.continuedBy === "us" && AS_FIRST_STOP) });
  const block = [ours?.block, rest.block].filter(Boolean).join("\n");
  if (rest.additionalContext?.length || (rest.block && !rest.block.startsWith(ADVICE_TAG)))
    agent.continuedBy = "others";
  else if (block || ours?.additionalContext) agent.continuedBy ??= "us";
  return ours ? { ...ours, ...rest, ...(block && { block }) } : rest;
}
