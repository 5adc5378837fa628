// A reply whose request is over, and the ways in which the rest of it can reach the host.

import { inPlaceOf, keptTexts, rewrite } from "./ending.js";

/** @import { TurnStepChunk as Chunk, TurnStepResult as Result } from "claude-code" */
/** @import { Verdict } from "../binary.js" */
/** @import { ReplyStream } from "./stream.js" */
/** @import { Unstreamed } from "./unstreamed.js" */
/** @import { Valve } from "./valve.js" */

export class Arrival {
  #stream;

  /**
   * @param {ReplyStream} stream
   * @param {Valve | undefined} valve Absent if the shield is off.
   * @param {Result} result
   * @param {Unstreamed | undefined} unstreamed
   */
  constructor(stream, valve, result, unstreamed) {
    this.#stream = stream;
    this.valve = valve;
    this.result = result;
    this.unstreamed = unstreamed;
  }

  /** Whether the host has had nothing of it, so that another reply can take its place. */
  get isUnseen() {
    return this.#stream.isUnseen;
  }

  /** Whether the request ended before the reply did, and not by our doing. */
  get hasFailed() {
    return !this.result.stopReason && !this.valve?.awaitsVerdict;
  }

  get blocks() {
    return this.valve?.blocks.map((block) => block.content) ?? [];
  }

  /** @returns {Generator<Chunk, Result>} */
  *asItCame() {
    const { valve, result, unstreamed } = this;
    if (unstreamed) return yield* unstreamed.passAsItCame();
    yield* this.#stream.release();
    if (valve?.state !== "runaway") return result;
    // A request that we ended has no stop of its own.
    const stopReason = valve.calls.length > 0 ? "tool_use" : "end_turn";
    yield { kind: "stop", stopReason, usage: null };
    return { ...result, stopReason };
  }

  /**
   * @param {Verdict} verdict
   * @param {boolean} canEditRows
   * @returns {Generator<Chunk, Result>}
   */
  *asJudged(verdict, canEditRows) {
    const { valve, result, unstreamed, blocks } = this;
    const { cut, stopReason, asks, failure } = verdict;
    // The host heeds no claim after thinking that it has stored, unless some text comes with it.
    if ((asks || failure) && unstreamed?.hasThinking) return yield* inPlaceOf(result, ["…"], "tool_use");
    if (asks && this.isUnseen) return yield* inPlaceOf(result, [], "tool_use");
    if (!valve || (!cut && !stopReason)) return yield* this.asItCame();
    if (unstreamed && canEditRows && cut?.dropsCallsFrom === null && !stopReason)
      return yield* unstreamed.passWithText(keptTexts(blocks, cut).join("\n"));
    const changed = rewrite(valve, blocks, verdict, result);
    yield* [...this.#stream.releaseDeferred(), ...changed.chunks];
    return changed.result;
  }
}
