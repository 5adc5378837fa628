// After an empty or broken stream, the host asks again without streaming. That reply comes as the host's own items
// alone, and only the step's result tells what is in it.

/** @import { TurnStepChunk as Chunk, TurnStepResult } from "claude-code" */

/** The items of such a reply come all at once. Others, such as the news of a retry, must not wait longer than this. */
export const LONGEST_HOLD_MS = 50;
/** An empty block comes as such items too, with an index that we cannot see. The host ignores text added to it. */
const FREE_INDEX = 100;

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

/**
 * The chunks that a streamed reply with this result would have had. The result holds no ids, so its calls get new ones.
 * @param {TurnStepResult} result
 * @returns {Chunk[]}
 */
export function asChunks({ answer, toolUses, stopReason, usage }) {
  /** @type {Chunk[]} */
  const calls = toolUses.flatMap(({ name, input }, at) => [
    {
      kind: "tool",
      index: FREE_INDEX + 1 + at,
      id: globalThis.crypto.randomUUID().replaceAll("-", "").slice(0, 9),
      name,
    },
    { kind: "input", index: FREE_INDEX + 1 + at, json: JSON.stringify(input) },
  ]);
  return [{ kind: "text", index: FREE_INDEX, text: answer }, ...calls, { kind: "stop", stopReason, usage }];
}
