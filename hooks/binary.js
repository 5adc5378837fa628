// Asks the binary. `src/shield/protocol.rs` is the other side. Each question throws unless the answer makes sense.

import { failure } from "./messages.js";

/** @import { ProcessRunInit, ProcessRunResult, TurnStopReason } from "claude-code" */

/**
 * @typedef {{ index: number, text: string, shown: number }} Block
 * @typedef {{ name: string, input: Record<string, unknown> }} Call
 * @typedef {{ clear: number, hasFinding: boolean, isRunaway: boolean, runawayIn: number | null }} Outlook
 * @typedef {{ keep: number[], marker: string, dropsCallsFrom: number | null }} Cut
 *
 * @typedef {object} Signs
 * @property {boolean} isOn
 * @property {string} alarm
 * @property {string} beforeLead
 * @property {number} lag
 * @property {number} settledAfter
 * @property {number} repeatProbe
 * @property {number} longestUnit
 * @property {number} shortestFlood In bytes.
 * @property {number} shortestRunaway
 * @property {string | null} learnedFile
 *
 * @typedef {object} Verdict
 * @property {Call[] | null} needs
 * @property {Cut | null} cut
 * @property {(Call & { id: string, approvalReason: string | null })[]} run
 * @property {TurnStopReason} stopReason
 * @property {string | null} note
 * @property {{ block?: string, additionalContext?: string[] } | null} atStop
 * @property {{ model: string, refusalNotice: string } | null} nextModel
 * @property {{ text: string, noteForParent: string } | null} failure
 * @property {string[]} notices
 * @property {object | null} agentMemory
 * @property {object} sessionMemory
 */

/** Long enough for a cold start under a virus scanner. After that, the reply goes on as it came. */
const QUESTION_TIMEOUT_MS = 3000;
/** The most that the host allows. A scan may read gigabytes. */
const COMMAND_TIMEOUT_MS = 600_000;

export class Binary {
  #run;
  #program;
  #environment;
  #languages;

  /**
   * @param {(argv: string[], init: ProcessRunInit) => Promise<ProcessRunResult>} run
   * @param {string} root The plugin's folder.
   * @param {Readonly<Record<string, unknown>>} options Passed on unread, as the host passes them to a hook.
   * @param {unknown} hostLanguage
   */
  constructor(run, root, options, hostLanguage) {
    this.#run = run;
    this.#program = `${root}/libexec/toolcall-recover`;
    this.#languages = [options.language, hostLanguage];
    const variables = Object.entries(options).map(([name, value]) => [
      `CLAUDE_PLUGIN_OPTION_${name.toUpperCase()}`,
      `${value}`,
    ]);
    this.#environment = {
      ...Object.fromEntries(variables),
      CLAUDE_PLUGIN_ROOT: root,
      TOOLCALL_RECOVER_HOST_LANGUAGE: `${hostLanguage ?? ""}`,
    };
  }

  /**
   * @param {string} session
   * @returns {Promise<Signs>}
   */
  async watch(session) {
    const signs = await this.#ask({ ask: "watch", session });
    const sizes = [signs.lag, signs.settledAfter, signs.repeatProbe, signs.longestUnit, signs.shortestRunaway];
    expect(typeof signs.alarm === "string" && sizes.every((size) => size > 0));
    return signs;
  }

  /**
   * How much of a block can be shown.
   * @param {Block} block
   * @param {boolean} isWhole
   * @returns {Promise<Outlook>}
   */
  async peek(block, isWhole) {
    const outlook = await this.#ask({ ask: "peek", block, isWhole });
    expect(isWithin(outlook.clear, block) && typeof outlook.isRunaway === "boolean");
    return outlook;
  }

  /**
   * What becomes of a whole reply.
   * @param {{ reply: { blocks: Block[] }, [more: string]: unknown }} question
   * @returns {Promise<Verdict>}
   */
  async filter(question) {
    const verdict = await this.#ask({ ask: "filter", ...question });
    expect(Array.isArray(verdict.run) && Array.isArray(verdict.notices));
    expect(verdict.cut === null || question.reply.blocks.every((block, at) => isWithin(verdict.cut.keep[at], block)));
    return verdict;
  }

  /**
   * What must go from the running session.
   * @param {{ role: string, text: string, hasTools: boolean }[]} messages
   * @returns {Promise<{ edits: { index: number, text: string }[], text: string }>}
   */
  async clean(messages) {
    const cleaning = await this.#ask({ ask: "clean", messages }, COMMAND_TIMEOUT_MS);
    expect(Array.isArray(cleaning.edits));
    return cleaning;
  }

  /**
   * Runs a slash command. What the user typed goes on stdin, so it stays text.
   * @param {string} name
   * @param {string} typed
   * @param {{ id: string, watchedReplies: number }} session
   */
  async command(name, typed, session) {
    const env = { ...this.#environment, TOOLCALL_RECOVER_WATCHED: `${session.watchedReplies}` };
    const argv = [this.#program, "slash", name, `--session=${session.id}`];
    const { exitCode, stdout, stderr } = await this.#run(argv, { stdin: typed, env, timeoutMs: COMMAND_TIMEOUT_MS });
    return { text: (stderr + stdout).trimEnd(), exitCode };
  }

  /**
   * @param {Parameters<typeof failure>[0]} what
   * @param {unknown} cause
   */
  describe(what, cause) {
    return failure(what, cause, this.#languages);
  }

  /** @param {object} question */
  async #ask(question, timeoutMs = QUESTION_TIMEOUT_MS) {
    // A lone surrogate becomes U+FFFD, which has the same length.
    const stdin = JSON.stringify(question, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
    const { exitCode, stdout, stderr } = await this.#run([this.#program, "shield"], {
      stdin,
      env: this.#environment,
      timeoutMs,
    });
    if (exitCode !== 0) throw new Error(stderr.trim() || `exit status ${exitCode}`);
    return JSON.parse(stdout);
  }
}

/** @param {boolean} isSound */
function expect(isSound) {
  if (!isSound) throw new Error("the binary's answer makes no sense");
}

/**
 * @param {number} offset
 * @param {Block} block
 */
function isWithin(offset, { text, shown }) {
  return Number.isInteger(offset) && shown <= offset && offset <= text.length;
}
