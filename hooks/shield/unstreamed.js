// After an empty or broken stream, the host asks again without streaming. That reply comes as the host's own items
// alone, and only the step's result tells what is in it.

import { asChunks } from "./ending.js";

/** @import { TurnStepChunk as Chunk, TurnStepResult } from "claude-code" */
/** @import { Reply } from "./session.js" */
/** @import { Host } from "./step.js" */
/** @import { ReplyStream } from "./stream.js" */
/** @import { Valve } from "./valve.js" */

/** The items of such a reply come all at once. Others, such as the news of a retry, must not wait longer than this. */
export const LONGEST_HOLD_MS = 50;
/** The host stores a row as soon as it is passed on. This is for a hook that is not heard after all. */
const LONGEST_WAIT_FOR_ROW_MS = 1000;

/**
 * Passes `chunks` on, but keeps the host's items in `opening` until content follows or `pause` is over. What is left
 * there at the end may be a reply that was not streamed.
 * @param {AsyncGenerator<Chunk, void>} chunks
 * @param {Chunk[]} opening
 * @param {() => Promise<unknown>} pause
 * @returns {AsyncGenerator<Chunk, void>}
 */
export async function* holdingOpening(chunks, opening, pause) {
  /** @type {Promise<unknown> | undefined} */
  let paused;
  for (;;) {
    const next = chunks.next();
    if (paused && (await Promise.race([next, paused.then(() => "over")])) === "over") {
      paused = undefined;
      yield* opening.splice(0);
    }
    const { done, value } = await next;
    if (done) return;
    opening.push(value);
    if (value.kind !== "engine") break;
    paused ??= pause();
  }
  yield* opening.splice(0);
  yield* chunks;
}

export class Unstreamed {
  /** @type {boolean | undefined} Known once the reply has been looked at, which uses it up. */
  hasThinking;
  #stream;
  #result;
  #reply;
  #host;
  /** @type {Chunk[]} What a streamed reply with this result would have had, but for its thinking. */
  #chunks;

  /**
   * @param {ReplyStream} stream
   * @param {TurnStepResult} result
   * @param {Reply} reply
   * @param {Host} host
   */
  constructor(stream, result, reply, host) {
    this.#stream = stream;
    this.#result = result;
    this.#reply = reply;
    this.#host = host;
    this.#chunks = asChunks([result.answer], result, (stream.valve?.lastIndex ?? -1) + 1);
  }

  /**
   * Has a new valve hold the reply for its verdict.
   * @param {Valve | undefined} valve
   */
  async feed(valve) {
    valve?.holdAll();
    for (const chunk of this.#chunks) await valve?.pass(chunk);
    return valve;
  }

  /**
   * Only the row that the host stores shows the reply's thinking. So the reply is passed on with its text blanked,
   * which leaves nothing in the history unless it has some.
   * @returns {AsyncGenerator<Chunk, boolean>}
   */
  async *lookForThinking() {
    /** @type {Promise<boolean>} */
    const seen = new Promise((resolve) => {
      this.#reply.editRow = (content) => {
        resolve(content.some(({ type }) => type !== "text"));
        return [{ type: "text", text: " " }];
      };
    });
    yield* this.#stream.opening.splice(0);
    const timer = this.#host.wait(LONGEST_WAIT_FOR_ROW_MS);
    this.hasThinking = (await Promise.race([seen, timer.over])) ?? true;
    timer.cancel();
    return this.hasThinking;
  }

  /**
   * Passes the reply on with its thinking and its calls, and `text` in place of its own.
   * @param {string} text
   * @returns {Generator<Chunk, TurnStepResult>}
   */
  *passWithText(text) {
    this.#reply.editRow = (content) => [
      ...(text ? [{ type: "text", text }] : []),
      ...content.filter(({ type }) => type !== "text"),
    ];
    return { ...(yield* this.passAsItCame()), answer: text };
  }

  /** @returns {Generator<Chunk, TurnStepResult>} */
  *passAsItCame() {
    // The result holds no ids, so these calls cannot be followed.
    if (this.#result.toolUses.length > 0) this.#reply.calls.set("", { hasRun: true });
    yield* [
      ...this.#stream.releaseDeferred(),
      ...(this.hasThinking === undefined ? this.#stream.opening : this.#chunks),
    ];
    return this.#result;
  }
}
