// Reads the content of the host's messages.

/** @import { ApiMessage } from "claude-code" */

/**
 * Every text in a conversation but the model's thinking, each with where it stands.
 * @param {ApiMessage[]} messages
 */
export function spokenTexts(messages) {
  return messages.flatMap(({ role, content }) =>
    content.flatMap((block) => {
      if (block.type.endsWith("thinking")) return [];
      const isHosts = `${block.text}`.startsWith("<system-reminder>");
      const ofUser = block.type === "tool_result" ? "result" : isHosts ? "instructions" : "prompt";
      return textsIn(block).map((text) => ({ speaker: role === "assistant" ? "model" : ofUser, text }));
    }),
  );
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

/**
 * The parts of `text` that lie within `reach` of the first of `clues`, and hold all the others as words in any
 * letter case. Managed settings refuse a process whose input names certain files, so no more than that is sent.
 * @param {string} text
 * @param {string[]} clues In lower case. All but the first are letters and digits.
 * @param {number} reach
 */
export function excerpts(text, clues, reach) {
  const [anchor, ...others] = clues;
  // Most texts end here, before they are copied. A dot in a tool's name only lets more of them by.
  if (!anchor || !new RegExp(anchor, "i").test(text)) return [];
  // Lowering only ASCII keeps every offset.
  const lowered = text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  // An escape, which ends in a letter, may stand hard against a word.
  const words = others.map(
    (clue) => new RegExp(String.raw`(?:(?<![a-z])|(?<=\\[nrt]|\\u[0-9a-f]{4}))${clue}(?![a-z])`),
  );
  /** @type {{ start: number, end: number }[]} */
  const parts = [];
  for (let at = lowered.indexOf(anchor); at >= 0; at = lowered.indexOf(anchor, at + 1)) {
    const last = parts.at(-1);
    if (last && last.end >= at - reach) last.end = at + reach;
    else parts.push({ start: Math.max(0, at - reach), end: at + reach });
  }
  return parts
    .filter(({ start, end }) => words.every((word) => word.test(lowered.slice(start, end))))
    .map(({ start, end }) => text.slice(start, end));
}

/**
 * Those of `passages` that stand in one of `texts`, however its lines are broken. `invented::stands_in` does the same.
 * @param {string[]} passages With single blanks.
 * @param {string[]} texts
 */
export function quoted(passages, texts) {
  if (passages.length === 0) return [];
  const plain = texts.map((text) => text.replace(/\s+/g, " "));
  const standsIn = (/** @type {string} */ passage, /** @type {string} */ text) =>
    text.split(passage).some((after, at) => at > 0 && !/^[a-z0-9]/i.test(after));
  return passages.filter((passage) => plain.some((text) => standsIn(passage, text)));
}

/**
 * The host puts white space of its own between blocks.
 * @param {string} ours
 * @param {string} hosts
 */
export function isSameText(ours, hosts) {
  return ours.replace(/\s+/g, "") === hosts.replace(/\s+/g, "");
}
