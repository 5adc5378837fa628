// Decides, chunk by chunk, what of one reply is passed on now and what waits for the verdict.

import { isSameText } from "../content.js";
import { TextBlock } from "./block.js";

/** @import { TurnStepChunk as Chunk, TurnStepResult, TurnStopReason } from "claude-code" */
/** @import { Peek } from "./block.js" */
/** @import { Watch } from "./watch.js" */

/** The host's own items in a row that end a block. Fewer are citations within it. */
const ITEMS_BETWEEN_BLOCKS = 3;

/**
 * - streaming: chunks go on as soon as the text before them is clear.
 * - waiting: a whole block holds a leak, so all that follows waits for the verdict.
 * - runaway: as waiting, but the rest of the stream is not wanted.
 * - open: something failed, so everything goes on as it came.
 * @typedef {"streaming" | "waiting" | "runaway" | "open"} State
 */

export class Valve {
  /** @type {State} */
  state = "streaming";
  /** @type {Chunk[]} What has not been passed on, in order. */
  held = [];
  /** @type {TextBlock[]} */
  blocks = [];
  /** @type {{ name: string, index: number }[]} */
  calls = [];
  /** @type {string | undefined} The thinking blocks, joined. */
  thought;
  /** The index of the last block. */
  lastIndex = -1;

  /** @type {TurnStopReason} As the stream gave it. A step's result has none for a reply that is empty. */
  stopReason = null;
  /** The stream broke, and the host keeps the blocks that had ended. */
  isBrokenOff = false;

  #watch;
  #listener;
  #wantsVerdict;
  /** @type {TextBlock | undefined} */
  #openBlock;
  #itemsInARow = 0;

  /**
   * @param {Watch} watch
   * @param {boolean} wantsVerdict Even if the reply is clean.
   * @param {{ peek: Peek, onCall: (id: string) => void, onFault: (error: unknown) => boolean }} listener
   *   `onFault` says whether it is one. A question that an interruption has ended is not.
   */
  constructor(watch, wantsVerdict, listener) {
    this.#watch = watch;
    this.#wantsVerdict = wantsVerdict;
    this.#listener = listener;
  }

  /** How much text is held back, beyond the little by which the screen always follows the stream. */
  get heldLength() {
    const isHolding = this.state === "waiting" || (this.state === "streaming" && this.#openBlock?.isHeld);
    return isHolding ? this.blocks.reduce((sum, block) => sum + block.length - block.shown, 0) : 0;
  }

  /**
   * What the user is told while `length` characters are held. An alarm that comes to nothing is not worth a line.
   * @param {number} length
   */
  holdingLine(length) {
    const isBrief = length <= this.#watch.lag + 2 * this.#watch.settledAfter;
    if (isBrief && this.blocks.every(({ leakAt }) => leakAt === null)) return undefined;
    return this.#watch.holdingLine.replace("%s", `${length}`);
  }

  /** Whether the reply has come to its end, and what is held needs a verdict. */
  get awaitsVerdict() {
    const isAtEnd = (this.isBrokenOff && this.#wantsVerdict) || this.held.some((chunk) => chunk.kind === "stop");
    return this.state === "runaway" || (this.state !== "open" && isAtEnd);
  }

  /**
   * Takes one chunk and gives those that may go on. Never rejects: after any fault, all of them may.
   * @param {Chunk} chunk
   * @returns {Promise<Chunk[]>}
   */
  async pass(chunk) {
    const startsThought = chunk.kind === "thinking" && chunk.index !== this.lastIndex;
    const ofEarlierTry = this.#isRetry(chunk) ? this.#startOver() : [];
    if (chunk.kind === "thinking") this.thought = (this.thought ?? "") + (startsThought ? "\n\n" : "") + chunk.text;
    if (chunk.kind === "tool") this.#listener.onCall(chunk.id);
    if (chunk.kind === "stop") this.stopReason = chunk.stopReason;
    this.held.push(chunk);
    return ofEarlierTry.concat(await this.#clearedBy(() => this.#advance(chunk)));
  }

  /**
   * For a stream that broke: the index of the last block that had ended, if `result` is made of our blocks at all.
   * @param {TurnStepResult} result
   */
  lastWholeBlock({ answer, toolUses, stopReason }) {
    return [this.lastIndex, this.lastIndex - 1].find((last) => {
      const texts = this.blocks.filter(({ index }) => index <= last).map(({ content }) => content.text);
      const calls = this.calls.filter(({ index }) => index <= last).length;
      const hasItsStop = stopReason === (calls > 0 ? "tool_use" : "end_turn");
      return last >= 0 && hasItsStop && calls === toolUses.length && isSameText(texts.join(""), answer);
    });
  }

  /**
   * Ends the reply after the block at `last`, and gives the chunks that may go on. The block after it goes on unjudged,
   * since the host discards it unless the turn fails. Never rejects.
   * @param {number} last
   */
  breakOff(last) {
    this.isBrokenOff = true;
    this.lastIndex = last;
    this.blocks = this.blocks.filter(({ index }) => index <= last);
    this.calls = this.calls.filter(({ index }) => index <= last);
    if (this.#openBlock && this.#openBlock.index > last) this.#openBlock = undefined;
    return this.#clearedBy(() => this.#closeBlock());
  }

  /** For a hold that lasts: gives the words before a leak, which need not wait for it. Never rejects. */
  showProse() {
    return this.#clearedBy(async () => (this.state === "streaming" ? this.#openBlock?.clearProse() : undefined));
  }

  /** Drops what is held from the first known leak on, and then gives the reply's whole text. */
  dropLeak() {
    const block = this.blocks.find(({ leakAt }) => leakAt !== null);
    if (!block || this.state === "open") return null;
    const { index, text } = block.content;
    const prose = text.slice(block.shown, block.leakAt ?? 0);
    const first = this.held.findIndex((chunk) => "index" in chunk && chunk.index >= index);
    this.held = this.held.flatMap((chunk, at) => {
      if (at === first && prose) return [{ kind: "text", index, text: prose }];
      return "index" in chunk && chunk.index >= index ? [] : [chunk];
    });
    return this.blocks.map(({ content }) => content.text).join("\n\n");
  }

  /** From here on, everything waits for the verdict. */
  holdAll() {
    this.state = "waiting";
    this.#wantsVerdict = true;
  }

  /** Gives up all that is held, as it came. */
  release() {
    return this.held.splice(0);
  }

  /** @param {() => Promise<unknown>} judging */
  async #clearedBy(judging) {
    try {
      if (this.state !== "open") await judging();
    } catch (error) {
      if (this.#listener.onFault(error)) this.state = "open";
    }
    return this.state === "open" ? this.release() : this.#takeCleared();
  }

  /**
   * When a stream breaks, the host sends the request again within the same step, and blocks count from 0.
   * @param {Chunk} chunk
   */
  #isRetry(chunk) {
    if (!("index" in chunk)) return false;
    const last = this.lastIndex;
    this.lastIndex = chunk.index;
    const wasText = this.blocks.at(-1)?.index === last;
    const goesOn = chunk.kind === "text" ? this.#openBlock !== undefined : !wasText;
    return chunk.index < last || (chunk.index === last && !goesOn);
  }

  #startOver() {
    if (this.state === "waiting") this.state = "streaming";
    this.blocks = [];
    this.calls = [];
    this.thought = undefined;
    this.#openBlock = undefined;
    return this.release();
  }

  /** @param {Chunk} chunk */
  async #advance(chunk) {
    this.#itemsInARow = chunk.kind === "engine" ? this.#itemsInARow + 1 : 0;
    if (chunk.kind === "text") return this.#addText(chunk.index, chunk.text);
    if (chunk.kind === "tool") this.calls.push({ name: chunk.name, index: chunk.index });
    if (chunk.kind === "stop") {
      // The verdict is next in any case, so it is asked for in place of a look at the last block.
      const isSilent = () => this.calls.length === 0 && this.blocks.every(({ content }) => !content.text.trim());
      if (this.#openBlock?.isDoubtful || (this.thought && isSilent())) this.holdAll();
    }
    if (chunk.kind !== "engine" || this.#itemsInARow >= ITEMS_BETWEEN_BLOCKS) await this.#closeBlock();
  }

  /**
   * @param {number} index
   * @param {string} text
   */
  async #addText(index, text) {
    if (this.#openBlock?.index !== index) await this.#closeBlock();
    if (!this.#openBlock) this.blocks.push((this.#openBlock = new TextBlock(index, this.#watch, this.#listener.peek)));
    if (this.state === "waiting") return this.#openBlock.keep(text);
    await this.#openBlock.add(text);
    if (this.#openBlock.state === "runaway") this.state = "runaway";
  }

  async #closeBlock() {
    const block = this.#openBlock;
    this.#openBlock = undefined;
    if (!block || this.state === "waiting") return;
    const { hasFinding, isWhole } = await block.close();
    this.#wantsVerdict ||= hasFinding;
    if (!isWhole) this.holdAll();
  }

  /** Takes the chunks up to the first text that is not clear, splitting the chunk that holds it. */
  #takeCleared() {
    let count = 0;
    for (const chunk of this.held) {
      if (chunk.kind === "stop" && this.#wantsVerdict) break;
      const block = chunk.kind === "text" && this.blocks.findLast(({ index }) => index === chunk.index);
      if (block) {
        const room = block.clear - block.shown;
        block.shown += Math.min(room, chunk.text.length);
        if (room < chunk.text.length) {
          const taken = this.held.splice(0, count);
          if (room === 0) return taken;
          this.held[0] = { ...chunk, text: chunk.text.slice(room) };
          return taken.concat({ kind: "text", index: chunk.index, text: chunk.text.slice(0, room) });
        }
      }
      count++;
    }
    return this.held.splice(0, count);
  }
}
