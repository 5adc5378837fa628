// Reads the content of the host's messages.

/**
 * The text in a message's content, however deep. An image's or a PDF's data is left out for its size.
 * @param {unknown} content
 * @returns {string[]}
 */
export function textsIn(content) {
  if (typeof content === "string") return [content];
  if (!content || typeof content !== "object" || ("type" in content && content.type === "base64")) return [];
  return Object.values(content).flatMap(textsIn);
}
