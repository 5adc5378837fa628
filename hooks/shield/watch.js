// Keeps the binary's alarms, which say where text must be held back.

/** @import { Binary, Alarms } from "../binary.js" */

/** @typedef {Omit<Alarms, "alarm" | "swallowedAlarm" | "beforeLead"> & { alarm: RegExp, swallowedAlarm: RegExp, beforeLead: RegExp }} Watch */

/** Replies to let by before a binary that failed is asked again. */
const REPLIES_BETWEEN_TRIES = 20;

/**
 * @param {Alarms} alarms
 * @returns {Watch}
 */
export const compile = (alarms) => ({
  ...alarms,
  alarm: new RegExp(alarms.alarm),
  swallowedAlarm: new RegExp(alarms.swallowedAlarm),
  beforeLead: new RegExp(alarms.beforeLead),
});

/** Asks the binary once, and again only when the user has taught it something or run a command. */
export class WatchCache {
  /** @type {Watch | undefined} */
  #watch;
  #stamp = "";
  #repliesToSkip = 0;

  /** The alarms that the last reply was watched with, unless the shield is off. */
  get last() {
    return this.#watch?.isOn ? this.#watch : undefined;
  }

  forget() {
    this.#watch = undefined;
    this.#repliesToSkip = 0;
  }

  /**
   * Never rejects. It gives nothing if the shield is off, and then a reply passes untouched.
   * @param {Binary} binary
   * @param {string} session
   * @param {(path: string) => Promise<{ size: number, mtimeMs: number }>} stat
   * @param {(text: string) => void} tell
   * @returns {Promise<Watch | undefined>}
   */
  async current(binary, session, stat, tell) {
    /** @param {Watch} watch */
    const stampOf = (watch) =>
      stat(watch.learnedFile ?? "").then(
        (file) => `${file.size} ${file.mtimeMs}`,
        () => "",
      );
    try {
      const isFresh = this.#repliesToSkip-- > 0 || (this.#watch && (await stampOf(this.#watch)) === this.#stamp);
      if (!isFresh) {
        this.#watch = compile(await binary.watch(session));
        this.#stamp = await stampOf(this.#watch);
      }
    } catch (error) {
      this.#repliesToSkip = REPLIES_BETWEEN_TRIES;
      tell(binary.describe("shieldIsOff", error));
    }
    return this.last;
  }
}
