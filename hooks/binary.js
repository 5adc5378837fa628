// The three questions that the binary answers. Each throws unless the answer makes sense.

/**
 * @typedef {{ text: string, shown: number }} Block
 * @typedef {{ needles: string[], strayWords: string[], settledAfter: number, runawayRepeats: number, learnedFile: string }} Signs
 * @typedef {{ keep: number[], marker: string, notice: string }} Cut
 * @typedef {{ model: string, session: string, subagent: string | undefined }} Origin
 * @typedef {(stdin: string) => Promise<{ exitCode: number, stdout: string, stderr: string }>} Run
 */

export class Binary {
  #run;
  #origin;

  /**
   * @param {Run} run
   * @param {() => Promise<Origin>} origin Whose reply this is, for the note.
   */
  constructor(run, origin) {
    this.#run = run;
    this.#origin = origin;
  }

  /** @returns {Promise<Signs>} */
  async watch() {
    const signs = await this.#ask({ ask: "watch" });
    expect([signs.needles, signs.strayWords].every((list) => list.length > 0 && list.every(isText)));
    expect(signs.settledAfter > 0 && signs.runawayRepeats > 0 && isText(signs.learnedFile));
    return signs;
  }

  /**
   * How much of a block can be shown.
   * @param {Block} block
   * @param {boolean} isWhole
   * @returns {Promise<{ clear: number, isRunaway: boolean }>}
   */
  async peek(block, isWhole) {
    const outlook = await this.#ask({ ask: "peek", block: wellFormed(block), isWhole });
    expect(isWithin(outlook.clear, block) && typeof outlook.isRunaway === "boolean");
    return outlook;
  }

  /**
   * What to keep of a reply, or null for all of it.
   * @param {Block[]} blocks
   * @param {boolean} hasCall
   * @returns {Promise<Cut | null>}
   */
  async filter(blocks, hasCall) {
    const reply = { blocks: blocks.map(wellFormed), hasCall, ...(await this.#origin()) };
    const { cut } = await this.#ask({ ask: "filter", reply });
    if (cut === null) return null;
    expect(isText(cut.marker) && isText(cut.notice) && blocks.every((block, at) => isWithin(cut.keep[at], block)));
    return cut;
  }

  /** @param {object} question */
  async #ask(question) {
    const { exitCode, stdout, stderr } = await this.#run(JSON.stringify(question));
    if (exitCode !== 0) throw new Error(stderr.trim() || `the binary exited with ${exitCode}`);
    return JSON.parse(stdout);
  }
}

/** @param {boolean} isSound */
function expect(isSound) {
  if (!isSound) throw new Error("the binary's answer makes no sense");
}

/** @param {unknown} value */
function isText(value) {
  return typeof value === "string" && value !== "";
}

/**
 * @param {number} offset
 * @param {Block} block
 */
function isWithin(offset, { text, shown }) {
  return Number.isInteger(offset) && shown <= offset && offset <= text.length;
}

/**
 * A lone surrogate becomes U+FFFD, which has the same length.
 * @param {Block} block
 * @returns {Block}
 */
function wellFormed({ text, shown }) {
  return { text: text.toWellFormed(), shown };
}
