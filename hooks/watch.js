// Where text must be held back. This only finds places to ask about; it never decides that one is a leak.

/** @import { Binary, Signs } from "./binary.js" */

/** How far back any piece of a lead can start. */
const LOOK_BACK = 160;
const UNFINISHED_TAG = /<(?: ?\/?[\w:|｜▁-]*|[^\s<>]+ [^<>\n]*)$/;
const TAG = /<[^<>\n]+>\s*$/;
/** The stray word varies, and some dialects put the tool's name first. */
const FIRST_WORD_OF_LINE = /(?<=\n[ \t]*)(?:[!-~]+|[一-鿿])\s*$/;
/** Replies to let by before a binary that failed is asked again. */
const REPLIES_BETWEEN_TRIES = 20;

/** @param {string[]} literals */
const anyOf = (literals) => literals.map((literal) => literal.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");

export class Watch {
  #needle;
  #strayWord;
  #strayWords;
  /** @type {Set<string>} */
  #beginnings = new Set();

  /** @param {Signs} signs */
  constructor(signs) {
    this.signs = signs;
    this.#needle = new RegExp(anyOf(signs.needles));
    this.#strayWord = new RegExp(`(?<!\\w)(?:${anyOf(signs.strayWords)})\\s*$`);
    this.#strayWords = new Set(signs.strayWords);
    for (const literal of [...signs.needles, ...signs.strayWords]) {
      for (let length = 1; length < literal.length; length++) this.#beginnings.add(literal.slice(0, length));
    }
  }

  /**
   * Where the first needle starts, or -1.
   * @param {string} text
   */
  findNeedle(text) {
    return text.search(this.#needle);
  }

  /** @param {string} text */
  isFlood(text) {
    return text.split(/\s+/).filter((word) => this.#strayWords.has(word)).length >= this.signs.runawayRepeats;
  }

  /**
   * Where a leak would start if its needle came at the end of `text`, or has begun to.
   * @param {string} text
   * @param {string} context What was shown just before.
   */
  leadStart(text, context) {
    const whole = context + text;
    let start = Math.max(context.length, whole.length - LOOK_BACK);
    while (start < whole.length && !this.#beginnings.has(whole.slice(start))) start++;
    /** @param {RegExp} piece */
    const stepBackOver = (piece) => {
      const found = piece.exec(whole.slice(Math.max(0, start - LOOK_BACK), start));
      start -= found?.[0].length ?? 0;
      return found !== null;
    };
    // A wrapper, then a misspelt opener, can both come before the needle.
    [UNFINISHED_TAG, TAG, TAG].forEach(stepBackOver);
    if (!stepBackOver(this.#strayWord)) stepBackOver(FIRST_WORD_OF_LINE);
    while (stepBackOver(this.#strayWord));
    return Math.max(0, start - context.length);
  }
}

/** Asks the binary once, and again only when the user has taught it something. */
export class WatchCache {
  /** @type {Watch | undefined} */
  #watch;
  #stamp = "";
  #repliesToSkip = 0;

  /**
   * Never rejects: with no watch, a reply passes untouched.
   * @param {Binary} binary
   * @param {(path: string) => Promise<{ size: number, mtimeMs: number }>} stat
   * @param {(text: string) => Promise<void>} tell
   * @returns {Promise<Watch | undefined>}
   */
  async current(binary, stat, tell) {
    /** @param {Watch} watch */
    const stampOf = (watch) =>
      stat(watch.signs.learnedFile).then(
        (file) => `${file.size} ${file.mtimeMs}`,
        () => "",
      );
    if (this.#repliesToSkip-- > 0) return this.#watch;
    try {
      if (this.#watch && (await stampOf(this.#watch)) === this.#stamp) return this.#watch;
      const watch = new Watch(await binary.watch());
      this.#stamp = await stampOf(watch);
      this.#watch = watch;
    } catch (error) {
      this.#repliesToSkip = REPLIES_BETWEEN_TRIES;
      await tell(`the shield is off for now: ${error}`);
    }
    return this.#watch;
  }
}
