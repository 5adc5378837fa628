// Decides, chunk by chunk, what of one reply is passed on now and what waits for the binary.

import { Held, TextBlock } from "./held.js";

/** @import { TurnStepChunk as Chunk, TurnStepResult, TurnStepStopChunk } from "claude-code" */
/** @import { Binary } from "./binary.js" */
/** @import { Watch } from "./watch.js" */

export class Gate {
  /** A flood was cut, and the rest of the stream is not wanted. */
  hasCutShort = false;

  #binary;
  #watch;
  #tell;
  #held = new Held();
  /** @type {Chunk[]} */
  #ready = [];
  /** @type {TextBlock | undefined} */
  #open;
  /** The length that the open block must reach before the binary is asked; 0 if no needle is held. */
  #askAt = 0;
  /** A whole block holds a leak, so all that follows waits for the end of the reply. */
  #hasLeak = false;
  #hasCall = false;
  #hasFailed = false;
  #last = { index: -1, isText: false };
  /** @type {Partial<TurnStepResult>} */
  #amendment = {};

  /**
   * @param {Binary} binary
   * @param {Promise<Watch | undefined>} watch
   * @param {(text: string) => Promise<void>} tell
   */
  constructor(binary, watch, tell) {
    this.#binary = binary;
    this.#watch = watch;
    this.#tell = tell;
  }

  /**
   * Takes one chunk and gives those that may go on. Never rejects: after any fault, all of them may.
   * @param {Chunk} chunk
   * @returns {Promise<Chunk[]>}
   */
  async pass(chunk) {
    if (this.#isRetry(chunk)) this.#startOver();
    this.#held.chunks.push(chunk);
    try {
      if (!this.#hasFailed) await this.#advance(chunk);
    } catch (error) {
      this.#hasFailed = true;
      await this.#tell(`the shield let this reply through unchecked: ${error}`);
    }
    return this.#hasFailed ? this.release() : this.#ready.splice(0);
  }

  /**
   * Gives up all that is held, as it came.
   * @returns {Chunk[]}
   */
  release() {
    return this.#ready.splice(0).concat(this.#held.takeAll());
  }

  /**
   * @param {TurnStepResult} result
   * @returns {TurnStepResult}
   */
  amend(result) {
    return { ...result, ...this.#amendment };
  }

  /**
   * When a stream breaks, the host sends the request again within the same step, and blocks count from 0.
   * @param {Chunk} chunk
   */
  #isRetry(chunk) {
    if (!("index" in chunk)) return false;
    const last = this.#last;
    this.#last = { index: chunk.index, isText: chunk.kind === "text" };
    const reopens = chunk.index === last.index && !this.#open && (last.isText || chunk.kind === "text");
    return chunk.index < last.index || reopens;
  }

  #startOver() {
    this.#ready = this.release();
    this.#held = new Held();
    this.#open = undefined;
    this.#askAt = 0;
    this.#hasLeak = this.#hasCall = false;
  }

  /** @param {Chunk} chunk */
  async #advance(chunk) {
    if (chunk.kind === "text") return this.#addText(chunk.index, chunk.text);
    this.#hasCall ||= chunk.kind === "tool";
    await this.#closeBlock();
    if (chunk.kind === "stop" && this.#hasLeak) await this.#finish(chunk);
    if (!this.#hasLeak) this.#ready = this.release();
  }

  /**
   * @param {number} index
   * @param {string} text
   */
  async #addText(index, text) {
    if (this.#open?.index !== index) await this.#closeBlock();
    if (!this.#open) this.#held.blocks.push((this.#open = new TextBlock(index)));
    const block = this.#open;
    block.text += text;
    block.held += text;
    const watch = await this.#watch;
    this.#hasFailed = !watch;
    if (!watch || this.#hasLeak) return;
    if (this.#askAt === 0) this.#showUpToNeedle(block, watch);
    if (this.#askAt === 0 ? watch.isFlood(block.held) : block.text.length >= this.#askAt)
      await this.#peek(block, watch);
  }

  /**
   * @param {TextBlock} block
   * @param {Watch} watch
   */
  #showUpToNeedle(block, watch) {
    const needle = watch.findNeedle(block.held);
    this.#show(block, watch.leadStart(needle < 0 ? block.held : block.held.slice(0, needle), block.context));
    // Each question takes a process, so the gaps between them grow with what is held.
    this.#askAt = needle < 0 ? 0 : block.text.length + Math.max(watch.signs.settledAfter, block.held.length / 4);
  }

  /**
   * @param {TextBlock} block
   * @param {Watch} watch
   */
  async #peek(block, watch) {
    const { clear, isRunaway } = await this.#binary.peek(block, false);
    if (isRunaway) return this.#cutShort();
    // A flood that is no runaway is quoted, and its words lead into nothing.
    const length = clear - block.shown;
    this.#show(block, this.#askAt === 0 ? length : watch.leadStart(block.held.slice(0, length), block.context));
    this.#showUpToNeedle(block, watch);
  }

  /**
   * @param {TextBlock} block
   * @param {number} length
   */
  #show(block, length) {
    this.#ready = this.#ready.concat(this.#held.takeText(block, length));
  }

  async #closeBlock() {
    const block = this.#open;
    const holdsNeedle = this.#askAt > 0;
    this.#open = undefined;
    this.#askAt = 0;
    if (!block || this.#hasLeak) return;
    this.#hasLeak = holdsNeedle && (await this.#binary.peek(block, true)).clear < block.text.length;
    if (!this.#hasLeak) this.#show(block, block.held.length);
  }

  async #cutShort() {
    /** @type {TurnStepStopChunk} */
    const stop = { kind: "stop", stopReason: this.#hasCall ? "tool_use" : "end_turn", usage: null };
    this.hasCutShort = await this.#finish(undefined);
    if (!this.hasCutShort) throw new Error("the binary's answers disagree");
    this.#ready.push(stop);
    this.#amendment.stopReason = stop.stopReason;
  }

  /**
   * Applies the binary's verdict on the whole reply, and says whether anything was cut.
   * @param {TurnStepStopChunk | undefined} stop
   */
  async #finish(stop) {
    const cut = await this.#binary.filter(this.#held.blocks, this.#hasCall);
    this.#hasLeak = false;
    if (!cut) return false;
    const { chunks, answer } = this.#held.takeCut(cut);
    this.#amendment = { answer };
    // The host would retry a reply that claims a call and has none, and then give up with no Stop.
    if (stop?.stopReason === "tool_use" && !this.#hasCall) {
      chunks[chunks.length - 1] = { ...stop, stopReason: "end_turn" };
      this.#amendment.stopReason = "end_turn";
    }
    this.#ready = this.#ready.concat(chunks);
    await this.#tell(cut.notice);
    return true;
  }
}
