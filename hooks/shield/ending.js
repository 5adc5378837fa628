// Makes the chunks that end a reply as the verdict says.

/** @import { TurnStepChunk as Chunk, TurnStepResult, TurnStepStopChunk, TurnStopReason } from "claude-code" */
/** @import { Block, Cut, Repaired } from "../verdict.js" */

/**
 * @typedef {{ cut: Cut | null, calls: Repaired[], stopReason: TurnStopReason }} Change What is cut, added and restated.
 * @typedef {{ chunks: Chunk[], result: TurnStepResult }} Ending The rest of a reply, and the step's result after it.
 */

/** The host's own items that end a block: the block as it will be stored, and the end of its stream. */
const ITEMS_AFTER_BLOCK = 2;

/**
 * A reply of our own making, in place of one that the host has not seen.
 * @param {TurnStepResult} replaced
 * @param {string[]} texts
 * @param {"end_turn" | "tool_use"} stopReason
 * @returns {Generator<Chunk, TurnStepResult>}
 */
export function* inPlaceOf(replaced, texts, stopReason) {
  const result = { ...replaced, answer: texts.join("\n"), toolUses: [], stopReason };
  yield* asChunks(texts, result, 0);
  return result;
}

/**
 * The chunks of a whole reply. A result holds no ids, so its calls get new ones.
 * @param {string[]} texts
 * @param {TurnStepResult} result
 * @param {number} firstIndex
 * @returns {Chunk[]}
 */
export function asChunks(texts, { toolUses, stopReason, usage }, firstIndex) {
  const newId = () => globalThis.crypto.randomUUID().replaceAll("-", "").slice(0, 9);
  const calls = toolUses.map((call) => ({ ...call, id: newId() }));
  return [
    ...texts.map((text, at) => /** @type {Chunk} */ ({ kind: "text", index: firstIndex + at, text })),
    ...callChunks(calls, firstIndex + texts.length),
    { kind: "stop", stopReason, usage },
  ];
}

/**
 * @param {{ id: string, name: string, input: unknown }[]} calls
 * @param {number} firstIndex
 * @returns {Chunk[]}
 */
function callChunks(calls, firstIndex) {
  return calls.flatMap(({ id, name, input }, at) => [
    { kind: "tool", index: firstIndex + at, id, name },
    { kind: "input", index: firstIndex + at, json: JSON.stringify(input) },
  ]);
}

/**
 * The chunks to pass on in place of `held`, and the step's result as it then stands.
 * @param {{ held: Chunk[], lastIndex: number }} valve
 * @param {Block[]} blocks
 * @param {Change} change
 * @param {TurnStepResult} result
 * @returns {Ending}
 */
export function rewrite({ held, lastIndex }, blocks, { cut, calls, stopReason }, result) {
  const stopAt = held.findIndex((chunk) => chunk.kind === "stop");
  // A block after the last is one that a break has left unfinished.
  const body = stopAt < 0 ? held.filter((it) => !("index" in it) || it.index <= lastIndex) : held.slice(0, stopAt);
  const texts = cut ? keptTexts(blocks, cut) : undefined;
  // A reply that is out of tokens ends in an item with which the host would have it continued.
  const keepsEnds = result.stopReason !== "max_tokens";
  const { kept, lastKept = lastIndex } =
    cut && texts ? withoutCut(body, blocks, texts, cut, keepsEnds) : { kept: body };
  // After a call in a thinking block, no text is left for the marker to join.
  if (cut?.marker && !kept.some((chunk) => chunk.kind === "text"))
    kept.push({ kind: "text", index: lastIndex + 1, text: cut.marker });
  const dropped =
    body.filter((chunk) => chunk.kind === "tool").length - kept.filter((chunk) => chunk.kind === "tool").length;
  const toolUses = [
    ...result.toolUses.slice(0, result.toolUses.length - dropped),
    ...calls.map(({ name, input }) => ({ name, input })),
  ];
  /** @type {TurnStepStopChunk} */
  const stop = {
    usage: null,
    ...held[stopAt],
    kind: "stop",
    stopReason: stopReason ?? result.stopReason ?? "tool_use",
  };
  return {
    chunks: [...kept, ...callChunks(calls, lastKept + 1), stop, ...(stopAt < 0 ? [] : held.slice(stopAt + 1))],
    result: {
      ...result,
      answer: texts?.filter(Boolean).join("\n") ?? result.answer,
      toolUses,
      stopReason: stop.stopReason,
    },
  };
}

/**
 * Each block's text once it is cut. The marker ends the last one, which is the one that a Stop hook is shown.
 * @param {Block[]} blocks
 * @param {Cut} cut
 */
export function keptTexts(blocks, { keep, marker }) {
  const texts = blocks.map((block, at) => block.text.slice(0, keep[at]));
  const last = texts.pop() ?? "";
  const gap = !marker || last === "" || last.endsWith("\n\n") ? "" : last.endsWith("\n") ? "\n" : "\n\n";
  return [...texts, last + gap + marker];
}

/**
 * Drops each block of which nothing is left, with the host's own items around it. The API rejects signed thinking after
 * an edit, so that goes too. The other blocks keep their items, since auto mode's verdict rides on those of a call, and
 * a reader of the stream needs each block ended before the next begins.
 * @param {Chunk[]} body
 * @param {Block[]} blocks
 * @param {string[]} texts
 * @param {Cut} cut
 * @param {boolean} keepsEnds Whether a text block keeps the items that end it.
 * @returns {{ kept: Chunk[], lastKept?: number }} With the index of the last block that stays.
 */
function withoutCut(body, blocks, texts, { dropsCallsFrom }, keepsEnds) {
  const rests = new Map(blocks.map((block, at) => [block.index, texts[at]?.slice(block.shown)]));
  /** @type {Chunk[]} */
  const kept = [];
  /** @type {number | undefined} */
  let lastKept;
  /** @type {number | undefined} */
  let current;
  let itemsToKeep = 0;
  for (const [at, chunk] of body.entries()) {
    if (chunk.kind === "engine" || chunk.kind === "stop") {
      if (itemsToKeep-- > 0) kept.push(chunk);
      continue;
    }
    const isCall = chunk.kind === "tool" || chunk.kind === "input";
    const text = chunk.kind === "text" ? rests.get(chunk.index) : "";
    // The host has had the start of the first block, so that one must be ended even if it is empty.
    const isOpen = chunk.index === (current === undefined ? chunk.index : lastKept);
    const stays = isCall
      ? chunk.index < (dropsCallsFrom ?? Infinity)
      : chunk.kind === "text" && (isOpen || Boolean(text));
    const start = body[at - 1];
    if (stays && current !== chunk.index && start?.kind === "engine" && start !== kept.at(-1)) kept.push(start);
    current = chunk.index;
    itemsToKeep = stays && (isCall || keepsEnds) ? ITEMS_AFTER_BLOCK : 0;
    if (!stays) continue;
    lastKept = chunk.index;
    // A block's first chunk carries all that is left of it.
    rests.delete(chunk.index);
    if (isCall) kept.push(chunk);
    else if (text) kept.push({ kind: "text", index: chunk.index, text });
  }
  return { kept, lastKept };
}
