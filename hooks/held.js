// The chunks of one reply that have not been passed on yet.

/** @import { TurnStepChunk as Chunk } from "claude-code" */
/** @import { Cut } from "./binary.js" */

/** Enough of what was shown to tell whether a word opens its line. */
const CONTEXT = 16;

export class TextBlock {
  text = "";
  /** The end of `text` that has not been shown. */
  held = "";
  context = "\n";

  /** @param {number} index */
  constructor(index) {
    this.index = index;
  }

  get shown() {
    return this.text.length - this.held.length;
  }
}

export class Held {
  /** @type {Chunk[]} */
  chunks = [];
  /** @type {TextBlock[]} */
  blocks = [];

  /**
   * Takes the first `length` characters of `block`, whose chunks must be first in line.
   * @param {TextBlock} block
   * @param {number} length
   * @returns {Chunk[]}
   */
  takeText(block, length) {
    block.context = (block.context + block.held.slice(0, length)).slice(-CONTEXT);
    block.held = block.held.slice(length);
    let whole = 0;
    for (const chunk of this.chunks) {
      if (chunk.kind !== "text" || chunk.text.length > length) break;
      length -= chunk.text.length;
      whole++;
    }
    const taken = this.chunks.splice(0, whole);
    const [partial] = this.chunks;
    if (length > 0 && partial?.kind === "text") {
      taken.push({ kind: "text", index: partial.index, text: partial.text.slice(0, length) });
      this.chunks[0] = { ...partial, text: partial.text.slice(length) };
    }
    return taken;
  }

  /** @returns {Chunk[]} */
  takeAll() {
    for (const block of this.blocks) block.held = "";
    return this.chunks.splice(0);
  }

  /**
   * Takes everything but the text that `cut` removes, and gives the reply's text as it now stands.
   * The marker ends the last text block, since that is the only one that the Stop hook is shown.
   * @param {Cut} cut
   * @returns {{ chunks: Chunk[], answer: string }}
   */
  takeCut({ keep, marker }) {
    const kept = this.blocks.map((block, at) => block.text.slice(0, keep[at]));
    const last = kept.at(-1) ?? "";
    const ending = (last === "" || last.endsWith("\n\n") ? "" : last.endsWith("\n") ? "\n" : "\n\n") + marker;
    const rests = new Map(this.blocks.map((block, at) => [block.index, kept[at]?.slice(block.shown) ?? ""]));
    const lastIndex = this.blocks.at(-1)?.index;
    const chunks = this.chunks.flatMap((/** @type {Chunk} */ chunk) => {
      if (chunk.kind !== "text") return /** @type {Chunk[]} */ ([chunk]);
      // A block's first chunk carries all that is left of it.
      const rest = rests.get(chunk.index);
      rests.delete(chunk.index);
      const text = rest !== undefined && chunk.index === lastIndex ? rest + ending : rest;
      return text ? [{ ...chunk, text }] : [];
    });
    this.takeAll();
    return { chunks, answer: kept.join("") + ending };
  }
}
