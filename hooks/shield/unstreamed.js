// After an empty stream, or an error in the first block, the host asks again without streaming. That reply comes among
// the host's own items at the end, and only the step's result tells what is in it.

import { asChunks } from "./ending.js";

/** @import { TurnStepChunk as Chunk, TurnStepResult } from "claude-code" */
/** @import { Ending } from "./ending.js" */
/** @import { Reply } from "./session.js" */
/** @import { Host } from "./step.js" */
/** @import { ReplyStream } from "./stream.js" */
/** @import { Valve } from "./valve.js" */

/** The items of such a reply come all at once. Others, such as the news of a retry, wait twice this long at most. */
export const LONGEST_HOLD_MS = 100;
/** The host stores a row as soon as it is passed on. This is for a hook that is not heard after all. */
const LONGEST_WAIT_FOR_ROW_MS = 1000;

/**
 * Passes `chunks` on, but until the reply's stop keeps the host's items in `last` until content follows or they pause.
 * What is left there at the end may be a reply that was not streamed.
 * @param {AsyncGenerator<Chunk, void>} chunks
 * @param {Chunk[]} last
 * @param {() => Promise<unknown>} pause
 * @returns {AsyncGenerator<Chunk, void>}
 */
export async function* holdingLastItems(chunks, last, pause) {
  /** @type {Promise<"over"> | undefined} Items share one, because each costs a question to the host. */
  let timer;
  for (;;) {
    const next = chunks.next();
    while (last.length > 0) {
      const isOwnTimer = timer === undefined;
      timer ??= pause().then(() => "over");
      if ((await Promise.race([next, timer])) !== "over") break;
      timer = undefined;
      if (isOwnTimer) yield* last.splice(0);
    }
    const { done, value } = await next;
    if (done) return;
    last.push(value);
    if (value.kind !== "engine") yield* last.splice(0);
    if (value.kind === "stop") return yield* chunks;
  }
}

export class Unstreamed {
  /** @type {boolean | undefined} Known once the reply has been looked at, which uses it up. */
  hasThinking;
  #items;
  #stream;
  #result;
  #reply;
  #host;
  /** @type {Chunk[]} What a streamed reply with this result would have had, but for its thinking. */
  #chunks;

  /**
   * @param {Chunk[]} items
   * @param {ReplyStream} stream
   * @param {TurnStepResult} result
   * @param {Reply} reply
   * @param {Host} host
   */
  constructor(items, stream, result, reply, host) {
    this.#items = items;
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
    yield* this.#items;
    const timer = this.#host.wait(LONGEST_WAIT_FOR_ROW_MS);
    this.hasThinking = (await Promise.race([seen, timer.over])) ?? true;
    timer.cancel();
    return this.hasThinking;
  }

  /**
   * The reply with its thinking and its calls, and `text` in place of its own.
   * @param {string} text
   * @returns {Ending}
   */
  withText(text) {
    this.#reply.editRow = (content) => [
      ...(text ? [{ type: "text", text }] : []),
      ...content.filter(({ type }) => type !== "text"),
    ];
    return { ...this.asItCame(), result: { ...this.#result, answer: text } };
  }

  /** @returns {Ending} */
  asItCame() {
    // The result holds no ids, so these calls cannot be followed.
    if (this.#result.toolUses.length > 0) this.#reply.calls.set("", { hasRun: true });
    const rest = this.hasThinking === undefined ? this.#items : this.#chunks;
    return { chunks: [...this.#stream.releaseDeferred(), ...rest], result: this.#result };
  }
}
