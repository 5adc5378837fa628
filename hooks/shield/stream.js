// Passes one reply through the valve as it arrives, and says so while text is held back.

import { holdingLastItems, LONGEST_HOLD_MS } from "./unstreamed.js";

/** @import { TurnStepChunk as Chunk, TurnStepResult, TurnStopReason } from "claude-code" */
/** @import { Host } from "./step.js" */
/** @import { Valve } from "./valve.js" */

/** A hold that lasts this long is announced, and the line is brought up to date as often. */
const BEAT_MS = 500;
const BEAT = Symbol("beat");

export class ReplyStream {
  /** @type {Valve | undefined} Absent if the shield is off. */
  valve;
  /** @type {TurnStopReason} As the stream gave it. */
  stopReason = null;
  /** @type {Chunk[]} The host's items that nothing has followed. They may be a reply that was not streamed. */
  #lastItems = [];
  /** @type {Chunk[] | null} What the valve has let by, for as long as the whole reply may yet be discarded. */
  #deferred;
  #deferredLength = 0;
  #host;

  /**
   * @param {Host} host
   * @param {boolean} mayBeDiscarded Then nothing goes on before the verdict.
   */
  constructor(host, mayBeDiscarded) {
    this.#host = host;
    this.#deferred = mayBeDiscarded ? [] : null;
  }

  /** Whether the host has had nothing of the reply. */
  get isUnseen() {
    return this.#deferred !== null;
  }

  /**
   * The chunks that may go on before the verdict.
   * @param {AsyncGenerator<Chunk, void>} chunks
   * @param {() => Promise<Valve | undefined>} makeValve
   * @returns {AsyncGenerator<Chunk, void>}
   */
  async *pass(chunks, makeValve) {
    const host = this.#host;
    const source = holdingLastItems(chunks, this.#lastItems, () => host.sleep(LONGEST_HOLD_MS));
    try {
      for await (const chunk of withBeats(source, () => this.#heldLength > 0, host.wait)) {
        this.valve ??= await makeValve();
        if (chunk === BEAT) {
          yield* this.#defer((await this.valve?.showProse()) ?? []);
          host.pin(this.valve?.holdingLine(this.#heldLength));
        } else {
          if (chunk.kind === "stop") this.stopReason = chunk.stopReason;
          yield* this.#defer(this.valve ? await this.valve.pass(chunk) : [chunk]);
        }
        // Leaving the loop ends the request, and with it the flood.
        if (this.valve?.state === "runaway") break;
      }
    } catch (error) {
      // The host would lose whatever we still held.
      yield* this.release();
      throw error;
    } finally {
      host.pin(undefined);
    }
  }

  /**
   * Deals with a stream that has ended with no stop. It gives the host's items for a reply that was not streamed.
   * @param {TurnStepResult} result
   * @returns {AsyncGenerator<Chunk, Chunk[] | undefined>}
   */
  async *finish(result) {
    const { valve } = this;
    if (!result.stopReason || this.#lastItems.length === 0) return undefined;
    const lastWhole = valve?.lastWholeBlock(result);
    if (valve && lastWhole !== undefined) {
      yield* this.#defer(await valve.breakOff(lastWhole));
      // The last item has the host go on with the reply, so it waits for the verdict.
      for (const item of this.#lastItems.splice(0, this.#lastItems.length - 1))
        yield* this.#defer(await valve.pass(item));
      return undefined;
    }
    // The host discards what came before, and its items take that off the screen.
    if (this.#deferred) [this.#deferred, this.#deferredLength] = [[], 0];
    else yield* (valve?.release() ?? []).filter(({ kind }) => kind === "engine");
    return this.#lastItems.splice(0);
  }

  /** Gives up what the valve has let by. From here on, the reply cannot be discarded. */
  releaseDeferred() {
    const chunks = this.#deferred ?? [];
    [this.#deferred, this.#deferredLength] = [null, 0];
    return chunks;
  }

  /** Gives up all that is held, as it came. */
  release() {
    return [...this.releaseDeferred(), ...(this.valve?.release() ?? []), ...this.#lastItems.splice(0)];
  }

  get #heldLength() {
    return this.#deferredLength + (this.valve?.heldLength ?? 0);
  }

  /** @param {Chunk[]} chunks */
  #defer(chunks) {
    if (!this.#deferred) return chunks;
    for (const chunk of chunks) {
      this.#deferred.push(chunk);
      this.#deferredLength += "text" in chunk ? chunk.text.length : "json" in chunk ? chunk.json.length : 0;
    }
    return [];
  }
}

/**
 * `chunks`, with a beat among them at intervals for as long as one `isWanted`, even if the stream stalls.
 * @param {AsyncGenerator<Chunk, void>} chunks
 * @param {() => boolean} isWanted
 * @param {Host["wait"]} wait
 * @returns {AsyncGenerator<Chunk | typeof BEAT, void>}
 */
async function* withBeats(chunks, isWanted, wait) {
  /** @type {ReturnType<Host["wait"]> | undefined} */
  let timer;
  try {
    for (let next = chunks.next(); ;) {
      if (isWanted()) timer ??= wait(BEAT_MS);
      const arrival = await (timer ? Promise.race([timer.over, next]) : next);
      if (arrival?.done) return;
      if (!arrival) timer = undefined;
      yield arrival ? arrival.value : BEAT;
      if (arrival) next = chunks.next();
    }
  } finally {
    timer?.cancel();
    // Not awaited, because a request that has stalled would never let it settle.
    chunks.return().catch(() => {});
  }
}
