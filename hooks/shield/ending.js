// Rewrites the held end of a reply as the verdict says.

/** @import { TurnStepChunk as Chunk, TurnStepResult, TurnStepStopChunk } from "claude-code" */
/** @import { Block, Cut, Verdict } from "../binary.js" */

/** The host's own items that follow a call's arguments: the call as it will be stored, and the end of its block. */
const ITEMS_AFTER_CALL = 2;

/**
 * The chunks to pass on in place of `held`, and the step's result as it then stands.
 * @param {{ held: Chunk[], lastIndex: number }} valve
 * @param {Block[]} blocks
 * @param {Pick<Verdict, "cut" | "run" | "goOn" | "stopReason">} verdict
 * @param {TurnStepResult} result
 * @returns {{ chunks: Chunk[], result: TurnStepResult }}
 */
export function rewrite({ held, lastIndex }, blocks, { cut, run, goOn, stopReason }, result) {
  const stopAt = held.findIndex((chunk) => chunk.kind === "stop");
  const body = stopAt < 0 ? held : held.slice(0, stopAt);
  const [markerIndex, firstCallIndex] = [lastIndex + 1, lastIndex + 2];
  const added = goOn ? [goOn] : run;
  /** @type {Chunk[]} */
  const calls = added.flatMap(({ id, name, input }, at) => [
    { kind: "tool", index: firstCallIndex + at, id, name },
    { kind: "input", index: firstCallIndex + at, json: JSON.stringify(input) },
  ]);
  const texts = cut ? keptTexts(blocks, cut) : undefined;
  const kept = cut && texts ? withoutCut(body, blocks, texts, cut) : body;
  // After a call in a thinking block, no text is left for the marker to join.
  if (cut?.marker && !kept.some((chunk) => chunk.kind === "text"))
    kept.push({ kind: "text", index: markerIndex, text: cut.marker });
  const dropped =
    body.filter((chunk) => chunk.kind === "tool").length - kept.filter((chunk) => chunk.kind === "tool").length;
  const toolUses = [
    ...result.toolUses.slice(0, result.toolUses.length - dropped),
    ...added.map(({ name, input }) => ({ name, input })),
  ];
  /** @type {TurnStepStopChunk} */
  const stop = {
    usage: null,
    ...held[stopAt],
    kind: "stop",
    stopReason: stopReason ?? result.stopReason ?? "tool_use",
  };
  return {
    chunks: [...kept, ...calls, stop, ...(stopAt < 0 ? [] : held.slice(stopAt + 1))],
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
function keptTexts(blocks, { keep, marker }) {
  const texts = blocks.map((block, at) => block.text.slice(0, keep[at]));
  const last = texts.pop() ?? "";
  const gap = !marker || last === "" || last.endsWith("\n\n") ? "" : last.endsWith("\n") ? "\n" : "\n\n";
  return [...texts, last + gap + marker];
}

/**
 * The API rejects signed thinking after an edit, so that goes. So do the host's own items, which carry the signature;
 * the host makes new ones where they are missing. Those of a real call stay, since auto mode's verdict rides on them.
 * @param {Chunk[]} body
 * @param {Block[]} blocks
 * @param {string[]} texts
 * @param {Cut} cut
 * @returns {Chunk[]}
 */
function withoutCut(body, blocks, texts, { dropsCallsFrom }) {
  const rests = new Map(blocks.map((block, at) => [block.index, texts[at]?.slice(block.shown)]));
  let itemsToKeep = 0;
  return body.flatMap((/** @type {Chunk} */ chunk) => {
    if (chunk.kind === "engine") return /** @type {Chunk[]} */ (itemsToKeep-- > 0 ? [chunk] : []);
    const isKeptCall = (chunk.kind === "tool" || chunk.kind === "input") && chunk.index < (dropsCallsFrom ?? Infinity);
    itemsToKeep = isKeptCall ? ITEMS_AFTER_CALL : 0;
    if (isKeptCall) return [chunk];
    if (chunk.kind !== "text") return [];
    // A block's first chunk carries all that is left of it.
    const text = rests.get(chunk.index);
    rests.delete(chunk.index);
    return text ? [{ kind: "text", index: chunk.index, text }] : [];
  });
}
