// One text block as it streams: how much of it may be shown, and when the binary must be asked.

/** @import { Outlook } from "../binary.js" */
/** @import { Block } from "../verdict.js" */
/** @import { Watch } from "./watch.js" */

/** @typedef {(block: Block, isWhole: boolean) => Promise<Outlook>} Peek */

/** Text is judged at every multiple of this length, so the way it was split into chunks makes no difference. */
const STEP = 32;
/** How often a slow hold is looked at out of turn. By then the binary's regular questions have begun. */
const EARLY_LOOKS = 4;

/**
 * - flowing: it is shown, a little behind the stream.
 * - holding: an alarm matched, and the binary is asked when more text has come.
 * - runaway: it ends in a flood that is not worth waiting for.
 * @typedef {"flowing" | "holding" | "runaway"} State
 */

export class TextBlock {
  /** @type {State} */
  state = "flowing";
  /** How much may be shown. */
  clear = 0;
  /** How much has been. */
  shown = 0;
  /** @type {number | null} Where a leak starts, if the binary has found one so far. */
  leakAt = null;

  #watch;
  #peek;
  /** @type {string[]} The text that has been judged. It is kept in pieces, since joining it for every chunk is quadratic. */
  #judged = [];
  #length = 0;
  #unjudged = "";
  /** The end of the judged text. The alarm takes a newline for the start of a line. */
  #tail = "\n";
  #askAt = 0;
  /** Each question sends the whole block, so this doubles with each. */
  #gap;
  /** When to ask about the repeats that the text ends in; 0 if it ends in none. */
  #askAboutRepeatsAt = 0;
  #looksLeft = 0;

  /**
   * @param {number} index
   * @param {Watch} watch
   * @param {Peek} peek
   */
  constructor(index, watch, peek) {
    this.index = index;
    this.#watch = watch;
    this.#peek = peek;
    this.#gap = watch.settledAfter;
  }

  /** @returns {Block} */
  get content() {
    return { index: this.index, text: this.#judged.join("") + this.#unjudged, shown: this.clear };
  }

  get length() {
    return this.#length + this.#unjudged.length;
  }

  get isHeld() {
    return this.state === "holding" || (this.#askAboutRepeatsAt > 0 && this.#length - this.clear > 2 * this.#watch.lag);
  }

  /**
   * Adds text without judging it.
   * @param {string} text
   */
  keep(text) {
    this.#unjudged += text;
  }

  /** @param {string} text */
  async add(text) {
    let rest = this.#unjudged + text;
    this.#unjudged = "";
    while (rest.length >= STEP && this.state !== "runaway") {
      this.#take(rest.slice(0, STEP));
      rest = rest.slice(STEP);
      if (this.#isQuestionDue()) await this.#ask();
    }
    if (this.state !== "runaway") this.#unjudged = rest;
  }

  /** Clears the words before a leak, with the end of their line: a terminal draws only whole lines as they stream. */
  async clearProse() {
    if (this.state !== "holding") return;
    if (this.leakAt === null && this.#looksLeft-- > 0) this.leakAt = (await this.#peek(this.content, false)).leakAt;
    if (!this.leakAt || this.clear > this.leakAt) return;
    const endOfLine = this.content.text.slice(this.leakAt).match(/^[ \t\r]*\n/)?.[0] ?? "";
    this.clear = this.leakAt + endOfLine.length;
  }

  /** Whether the binary has to see the block, now that it has ended, before the rest of it may be shown. */
  get isDoubtful() {
    const mayBeFlood =
      this.#askAboutRepeatsAt > 0 && new TextEncoder().encode(this.content.text).length >= this.#watch.shortestFlood;
    const isAlarming = this.#watch.alarm.test(`${this.#unclearedTail()}${this.#unjudged}\n`);
    return isAlarming || this.state === "holding" || mayBeFlood;
  }

  /** Ends the block, and says whether the binary found anything in it, and whether all of it may go on. */
  async close() {
    const { length } = this;
    const outlook = this.isDoubtful ? await this.#peek(this.content, true) : { clear: length, hasFinding: false };
    const isWhole = outlook.clear === length;
    // The verdict may yet let a suspect pass, or cut from an earlier place, so nothing more is shown before it.
    if (isWhole) this.clear = length;
    this.leakAt = isWhole ? null : outlook.clear;
    return { hasFinding: outlook.hasFinding, isWhole };
  }

  /** @param {string} piece */
  #take(piece) {
    const { lag, repeatProbe, longestUnit, shortestRunaway } = this.#watch;
    this.#judged.push(piece);
    this.#length += piece.length;
    this.#tail = (this.#tail + piece).slice(-longestUnit - repeatProbe);
    const isRepeating = this.#tail.indexOf(this.#tail.slice(-repeatProbe)) < this.#tail.length - repeatProbe;
    // The wait grows with the text, so that a long reply with many short runs asks few questions.
    const firstWait = Math.max(shortestRunaway, this.#length / 16);
    this.#askAboutRepeatsAt = isRepeating ? this.#askAboutRepeatsAt || this.#length + firstWait : 0;
    if (this.state === "flowing") this.#holdAtAlarm();
    if (this.state === "flowing" && !isRepeating) this.#clearUpTo(this.#length - lag);
  }

  #holdAtAlarm() {
    const tail = this.#unclearedTail();
    const at = tail.search(this.#watch.alarm);
    if (at < 0) return;
    this.state = "holding";
    this.#askAt = this.#length + this.#gap;
    this.#looksLeft = EARLY_LOOKS;
    // A long call takes minutes to arrive, and the words before it need not wait.
    const prose = tail.slice(0, at + 1).match(this.#watch.beforeLead)?.[0];
    if (prose && this.#askAboutRepeatsAt === 0) this.#clearUpTo(this.#length - tail.length + prose.length);
  }

  /** The last text that is not cleared, with the character before it. */
  #unclearedTail() {
    return this.#tail.slice(-1 - Math.min(this.#length - this.clear, this.#watch.lag + STEP));
  }

  #isQuestionDue() {
    const areRepeatsDue = this.#askAboutRepeatsAt > 0 && this.#length >= this.#askAboutRepeatsAt;
    return areRepeatsDue || (this.state === "holding" && this.#length >= this.#askAt);
  }

  async #ask() {
    const { clear, leakAt, isRunaway, runawayIn } = await this.#peek(this.content, false);
    this.leakAt = leakAt;
    const lagging = this.#length - this.#watch.lag;
    this.#clearUpTo(Math.min(clear, lagging));
    this.state = isRunaway ? "runaway" : clear < lagging ? "holding" : "flowing";
    this.#gap *= 2;
    this.#askAt = this.#length + this.#gap;
    if (this.#askAboutRepeatsAt > 0)
      this.#askAboutRepeatsAt = this.#length + (runawayIn ?? Math.max(this.#gap, this.#length));
  }

  /** @param {number} offset */
  #clearUpTo(offset) {
    const splitsPair = /[\ud800-\udbff]/.test(this.#tail.at(offset - 1 - this.#length) ?? "");
    this.clear = Math.max(this.clear, splitsPair ? offset - 1 : offset);
  }
}
