// After an empty stream, or an error in the first block, the host asks again without streaming. That reply comes as the
// last of the host's own items, and only the step's result tells what is in it.

import { asChunks } from "./ending.js";

/** @import { TurnStepChunk as Chunk, TurnStepResult } from "claude-code" */
/** @import { Ending } from "./ending.js" */
/** @import { Reply } from "./session.js" */
/** @import { Host } from "./step.js" */
/** @import { ReplyStream } from "./stream.js" */
/** @import { Valve } from "./valve.js" */

/** The stream ends right after such a reply. Other items, such as the news of a retry, wait twice this long at most. */
export const LONGEST_HOLD_MS = 100;
/** The host stores a row as soon as it is passed on. This is for a hook that is not heard after all. */
const LONGEST_WAIT_FOR_ROW_MS = 1000;

/**
 * Passes `chunks` on, but until the reply's stop keeps each of the host's items in `last` while the next chunk is awaited.
 * What is left there at the end may be a reply that was not streamed.
 * @param {AsyncGenerator<Chunk, void>} chunks
 * @param {Chunk[]} last
 * @param {() => Promise<unknown>} pause
 * @returns {AsyncGenerator<Chunk, void>}
 */
export async function* holdingLastItem(chunks, last, pause) {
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
    yield* last.splice(0);
    if (value.kind === "engine") last.push(value);
    else yield value;
    if (value.kind === "stop") return yield* chunks;
  }
}

export class Unstreamed {
  /** @type {boolean | undefined} Known once the reply has been looked at, which uses it up. */
  hasThinking;
  #item;
  #stream;
  #result;
  #reply;
  #host;
  /** @type {Chunk[]} What a streamed reply with this result would have had, but for its thinking. */
  #chunks;

  /**
   * @param {Chunk} item
   * @param {ReplyStream} stream
   * @param {TurnStepResult} result
   * @param {Reply} reply
   * @param {Host} host
   */
  constructor(item, stream, result, reply, host) {
    this.#item = item;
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
    yield this.#item;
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
    const rest = this.hasThinking === undefined ? [this.#item] : this.#chunks;
    return { chunks: [...this.#stream.releaseDeferred(), ...rest], result: this.#result };
  }
}
