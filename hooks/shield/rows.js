// Edits rows as the host adds them to a conversation: its words at a retry, its error, and a reply's text.

/** @import { ApiContentBlock, On, SessionAppendInput } from "claude-code" */
/** @import { Reply, Sessions, Turn } from "./session.js" */

/**
 * @param {On} on
 * @param {Sessions} sessions
 */
export function registerRows(on, sessions) {
  // A turn starts with one of these rows, so by its first reply we know whether a policy skips this hook. A matcher that
  // may take a tool's result, as a pattern may, has the host mark each result, and managed settings print a warning.
  on("session.append", { door: ["prompt", "command", "delivery", "note"] }, (_, event, next) => {
    sessions.hearRow(event);
    const { reply } = sessions.current.agent(event.agentId);
    const text = reply.retryWords;
    if (!text || event.door !== "note" || event.origin.kind !== "engine") return next(event);
    reply.retryWords = null;
    return next(withContent(event, [{ type: "text", text }]));
  });

  on("session.append", { door: "response" }, (_, event, next) => {
    sessions.hearRow(event);
    const { reply, turn } = sessions.current.agent(event.agentId);
    const { content } = event.message;
    const isHostsError = "model" in event.origin && event.origin.model === "<synthetic>" && content[0]?.type === "text";
    const edited = isHostsError ? explained(content, turn) : asReplyWants(content, reply);
    return next(edited === content ? event : withContent(event, edited));
  });
}

/**
 * The host's error is all that `-p` prints of a failed turn, so our reason and the words that we hold join it.
 * @param {ApiContentBlock[]} content
 * @param {Turn} turn
 * @returns {ApiContentBlock[]}
 */
function explained(content, { phase }) {
  const words = phase.kind === "failing" ? phase.failure.explanation : phase.kind === "asking" && phase.ifTurnFails;
  if (!words) return content;
  if (phase.kind === "asking") phase.ifTurnFails = "";
  return [{ type: "text", text: `${content[0]?.text}\n\n${words}` }];
}

/**
 * @param {ApiContentBlock[]} content
 * @param {Reply} reply
 * @returns {ApiContentBlock[]}
 */
function asReplyWants(content, reply) {
  if (reply.isWithdrawn) return content.map((block) => (block.type === "text" ? { type: "text", text: " " } : block));
  const edited = reply.editRow?.(content) ?? content;
  reply.editRow = null;
  const at = edited.findIndex(({ type }) => !type.endsWith("thinking"));
  const first = edited[at];
  if (!reply.lead || !first) return edited;
  const { lead } = reply;
  reply.lead = "";
  // One block, because `-p` joins two with nothing between them.
  const own = first.type === "text" ? `${first.text}` : undefined;
  const text = own?.trim() ? `${lead}\n\n${own}` : lead;
  return edited.toSpliced(at, own === undefined ? 0 : 1, { type: "text", text });
}

/**
 * @param {SessionAppendInput} event
 * @param {ApiContentBlock[]} content
 */
const withContent = (event, content) => ({ ...event, message: { ...event.message, content } });
