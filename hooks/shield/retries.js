// Keeps count of the host's retries. It answers a reply that claims a call and has none with a retry, and fails the turn
// once those are used up. The model's own slips, our asks and our warnings all draw on that one count.

/** @import { TurnStopReason } from "claude-code" */

export class Retries {
  /** The claims that the host has had since the last call that it took. */
  #claims = 0;
  /** How many of those we made, and have not yet made up for. */
  #borrowed = 0;

  /** @param {number} allowed How many claims in a row the host answers with a retry. */
  left(allowed) {
    return Math.max(0, allowed - this.#claims);
  }

  /**
   * Takes note of a step as the host got it.
   * @param {TurnStopReason} stopReason
   * @param {boolean} hasCalls
   * @param {boolean} isOurs Whether a claim in it is our ask or warning.
   */
  count(stopReason, hasCalls, isOurs) {
    if (hasCalls && stopReason !== "refusal") [this.#claims, this.#borrowed] = [0, 0];
    if (hasCalls || stopReason !== "tool_use") return;
    this.#claims++;
    if (isOurs) this.#borrowed++;
  }

  /** Says whether we owe the model a retry that it would have had with no plugin. The caller then makes that request. */
  repay() {
    if (this.#borrowed === 0) return false;
    this.#borrowed--;
    return true;
  }
}
