// Rewords rows as the host adds them to a conversation: its words at a retry, its error, and a reply that was not streamed.

/** @import { ApiContentBlock, On, SessionAppendInput } from "claude-code" */
/** @import { Sessions } from "./session.js" */

/**
 * @param {On} on
 * @param {Sessions} sessions
 */
export function registerRows(on, sessions) {
  // A turn starts with one of these rows, so by its first reply we know whether a policy skips this hook. Hooking a
  // tool's result as well would have the host mark each one.
  on("session.append", { door: /^(?:prompt|command|delivery|note)$/ }, (_, event, next) => {
    sessions.canAdvise = true;
    const { reply } = sessions.current.agent(event.agentId);
    const text = reply.retryWords;
    if (!text || event.door !== "note" || event.origin.kind !== "engine") return next(event);
    reply.retryWords = null;
    return next(withContent(event, [{ type: "text", text }]));
  });

  on("session.append", { door: "response" }, (_, event, next) => {
    const { reply, turn } = sessions.current.agent(event.agentId);
    const { content } = event.message;
    const isHostsError = "model" in event.origin && event.origin.model === "<synthetic>" && content[0]?.type === "text";
    // That error is all that `-p` prints of a failed turn, so our reason and the model's last answer join it.
    if (turn.failing && isHostsError)
      return next(withContent(event, [{ type: "text", text: `${content[0]?.text}\n\n${turn.failing.explanation}` }]));
    const { editRow } = reply;
    reply.editRow = null;
    return next(editRow ? withContent(event, editRow(content)) : event);
  });
}

/**
 * @param {SessionAppendInput} event
 * @param {ApiContentBlock[]} content
 */
const withContent = (event, content) => ({ ...event, message: { ...event.message, content } });
