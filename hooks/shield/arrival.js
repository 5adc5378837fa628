// A reply whose request is over, and the ways in which the rest of it can reach the host.

import { inPlaceOf, keptTexts, rewrite } from "./ending.js";

/** @import { TurnStepChunk as Chunk, TurnStepResult as Result } from "claude-code" */
/** @import { Action } from "../verdict.js" */
/** @import { Change, Ending } from "./ending.js" */
/** @import { Reply } from "./session.js" */
/** @import { ReplyStream } from "./stream.js" */
/** @import { Unstreamed } from "./unstreamed.js" */
/** @import { Valve } from "./valve.js" */

export class Arrival {
  #stream;
  #reply;
  #canEditRows;

  /**
   * @param {ReplyStream} stream
   * @param {Valve | undefined} valve Absent if the shield is off.
   * @param {Result} result
   * @param {Unstreamed | undefined} unstreamed
   * @param {Reply} reply
   * @param {boolean} canEditRows
   */
  constructor(stream, valve, result, unstreamed, reply, canEditRows) {
    this.#stream = stream;
    this.valve = valve;
    this.result = result;
    this.unstreamed = unstreamed;
    this.#reply = reply;
    this.#canEditRows = canEditRows;
  }

  /** Whether the host has had nothing of it, so that another reply can take its place. */
  get isUnseen() {
    return this.#stream.isUnseen;
  }

  /** Whether the request ended before the reply did, and not by our doing. */
  get hasFailed() {
    return !this.result.stopReason && !this.valve?.awaitsVerdict;
  }

  /** The result has none for a reply with no block. */
  get stopReason() {
    return this.result.stopReason ?? this.#stream.stopReason;
  }

  /** Whether it claims a call and has none. */
  get isBareClaim() {
    return this.stopReason === "tool_use" && this.result.toolUses.length === 0;
  }

  /** @param {string} [lead] Withdrawn words to go before it. */
  asItCame(lead = "") {
    return this.#led(lead, this.#unchanged());
  }

  /**
   * @param {Action} action
   * @returns {Generator<Chunk, Result>}
   */
  asJudged(action) {
    switch (action.kind) {
      case "wait":
        return this.asItCame();
      case "giveBack":
        return action.texts.length > 0 ? inPlaceOf(this.result, action.texts, "end_turn") : this.asItCame();
      case "ask":
      case "lose":
        // The host heeds no claim after thinking that it has stored, unless some text comes with it.
        if (this.unstreamed?.hasThinking) return inPlaceOf(this.result, ["…"], "tool_use");
        if (this.isUnseen) return inPlaceOf(this.result, [], "tool_use");
        this.#reply.isWithdrawn = action.kind === "ask";
        return this.#led("", this.#changed({ cut: action.cut, calls: [], stopReason: "tool_use" }));
      case "repair":
        return this.#led(action.lead, this.#changed({ cut: action.cut, calls: action.calls, stopReason: "tool_use" }));
      default: {
        const stopReason = action.kind === "pass" && action.endsTurn ? "end_turn" : null;
        return this.#led(action.lead, this.#changed({ cut: action.cut, calls: [], stopReason }));
      }
    }
  }

  /** @returns {Ending} */
  #unchanged() {
    const { valve, result, unstreamed } = this;
    if (unstreamed) return unstreamed.asItCame();
    const chunks = this.#stream.release();
    if (valve?.state !== "runaway") return { chunks, result };
    // A request that we ended has no stop of its own.
    const stopReason = valve.calls.length > 0 ? "tool_use" : "end_turn";
    return { chunks: [...chunks, { kind: "stop", stopReason, usage: null }], result: { ...result, stopReason } };
  }

  /**
   * @param {Change} change
   * @returns {Ending}
   */
  #changed(change) {
    const { valve, result, unstreamed } = this;
    const { cut, stopReason } = change;
    if (!valve || (!cut && !stopReason)) return this.#unchanged();
    const blocks = valve.blocks.map((block) => block.content);
    if (unstreamed && this.#canEditRows && cut?.dropsCallsFrom === null && !stopReason)
      return unstreamed.withText(keptTexts(blocks, cut).join("\n"));
    const rest = rewrite(valve, blocks, change, result);
    return { ...rest, chunks: [...this.#stream.releaseDeferred(), ...rest.chunks] };
  }

  /**
   * Passes an ending on, and has `rows.js` put `lead` before it. That waits for the last thinking, since the API rejects
   * signed thinking after an edit.
   * @param {string} lead
   * @param {Ending} ending
   * @returns {Generator<Chunk, Result>}
   */
  *#led(lead, { chunks, result }) {
    const afterThinking = chunks.findLastIndex(({ kind }) => kind === "thinking") + 1;
    yield* chunks.slice(0, afterThinking);
    this.#reply.lead = lead;
    yield* chunks.slice(afterThinking);
    return lead ? { ...result, answer: `${lead}\n\n${result.answer}`.trimEnd() } : result;
  }
}
