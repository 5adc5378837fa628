// Asks the binary. `src/shield/protocol.rs` is the other side. Each question throws unless the answer makes sense.

import { failure } from "./messages.js";
import { askResident } from "./resident.js";

/** @import { ProcessRunInit, ProcessRunResult, TurnStopReason } from "claude-code" */
/** @import { Pipes } from "./resident.js" */

/**
 * @typedef {{ index: number, text: string, shown: number }} Block
 * @typedef {{ name: string, input: Record<string, unknown> }} Call
 * @typedef {Call & { clues: string[] }} Need
 * @typedef {{ tool?: string, isReadOnly?: boolean, asksPerson?: boolean }} HostCheck
 * @typedef {{ clear: number, hasFinding: boolean, isRunaway: boolean, runawayIn: number | null }} Outlook
 * @typedef {{ keep: number[], marker: string, dropsCallsFrom: number | null }} Cut
 *
 * @typedef {object} RepairedFields
 * @property {string} id
 * @property {string | null} approvalReason
 * @property {Record<string, string>} asWritten
 * @property {Record<string, string>} textOnly
 * @typedef {Call & RepairedFields} Repaired
 *
 * @typedef {object} Signs
 * @property {boolean} isOn
 * @property {string} alarm
 * @property {string} swallowedAlarm
 * @property {string} beforeLead
 * @property {number} lag
 * @property {number} settledAfter
 * @property {number} repeatProbe
 * @property {number} longestUnit
 * @property {number} shortestFlood In bytes.
 * @property {number} shortestRunaway
 * @property {string | null} learnedFile
 * @property {string | null} program The binary that the launcher chose.
 *
 * @typedef {object} Verdict
 * @property {Need[] | null} needs
 * @property {Verdict | null} unlessCopied
 * @property {Cut | null} cut
 * @property {Repaired[]} run
 * @property {TurnStopReason} stopReason
 * @property {string | null} note
 * @property {{ block?: string, additionalContext?: string[] }} atStop
 * @property {{ model: string, refusalNotice: string } | null} nextModel
 * @property {{ text: string, noteForParent: string, lastAnswer: string | null } | null} failure
 * @property {string[]} notices
 * @property {object | null} memory
 * @property {boolean | null} hasServerCalled
 */

/** Long enough for a cold start under a virus scanner. After that, the reply goes on as it came. */
const QUESTION_TIMEOUT_MS = 3000;
/** The most that the host allows. A scan may read gigabytes. */
const COMMAND_TIMEOUT_MS = 600_000;

/** @type {string | null} Known once the signs are. Starting it without the launcher saves a shell. */
let chosenProgram = null;

export class Binary {
  #run;
  #launcher;
  #options;
  #readSettings;
  #pipes;
  /** @type {Record<string, string>} */
  #environment;
  /** @type {unknown} The host's setting, once a process has needed it. */
  #hostLanguage;

  /**
   * @param {(argv: string[], init: ProcessRunInit) => Promise<ProcessRunResult>} run
   * @param {string} root The plugin's folder.
   * @param {Readonly<Record<string, unknown>>} options Passed on unread, as the host passes them to a hook.
   * @param {() => Promise<{ language?: unknown }>} readSettings
   * @param {Pipes} [pipes] Without them, each question starts a process.
   */
  constructor(run, root, options, readSettings, pipes) {
    this.#run = run;
    this.#launcher = `${root}/libexec/toolcall-recover`;
    this.#options = options;
    this.#readSettings = readSettings;
    this.#pipes = pipes;
    const variables = Object.entries(options).map(([name, value]) => [
      `CLAUDE_PLUGIN_OPTION_${name.toUpperCase()}`,
      `${value}`,
    ]);
    this.#environment = { ...Object.fromEntries(variables), CLAUDE_PLUGIN_ROOT: root };
  }

  /**
   * @param {string} session
   * @returns {Promise<Signs>}
   */
  async watch(session) {
    chosenProgram = null;
    const signs = await this.#ask({ ask: "watch", session });
    const sizes = [signs.lag, signs.settledAfter, signs.repeatProbe, signs.longestUnit, signs.shortestRunaway];
    expect(typeof signs.alarm === "string" && sizes.every((size) => size > 0));
    chosenProgram = signs.program ?? this.#launcher;
    return signs;
  }

  /**
   * How much of a block can be shown.
   * @param {Block} block
   * @param {boolean} isWhole
   * @param {object | null} memory
   * @returns {Promise<Outlook>}
   */
  async peek(block, isWhole, memory) {
    const outlook = await this.#ask({ ask: "peek", block, isWhole, memory });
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
    for (const { run, notices, cut } of [verdict, verdict.unlessCopied ?? verdict]) {
      expect(Array.isArray(run) && Array.isArray(notices));
      expect(cut === null || question.reply.blocks.every((block, at) => isWithin(cut.keep[at], block)));
    }
    return verdict;
  }

  /**
   * The words with which a real call is refused, if its arguments were swallowed.
   * @param {Record<string, unknown>} input
   * @returns {Promise<string | null>}
   */
  async refusal(input) {
    const { refusal } = await this.#ask({ ask: "call", input });
    expect(refusal === null || typeof refusal === "string");
    return refusal;
  }

  /**
   * Has what is still open at the end of a turn recorded, and gives the notices.
   * @param {object} agent
   * @returns {Promise<string[]>}
   */
  async settle(agent) {
    const { notices } = await this.#ask({ ask: "settle", agent });
    expect(Array.isArray(notices));
    return notices;
  }

  /**
   * What must go from the running session.
   * @param {{ role: string, text: string, hasTools: boolean, isAdvised: boolean }[]} messages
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
    const env = { TOOLCALL_RECOVER_WATCHED: `${session.watchedReplies}` };
    const init = { stdin: typed, env, timeoutMs: COMMAND_TIMEOUT_MS };
    const argv = [this.#launcher, "slash", name, `--session=${session.id}`];
    const { exitCode, stdout, stderr } = await this.#start(argv, init);
    return { text: (stderr + stdout).trimEnd(), exitCode };
  }

  /**
   * @param {Parameters<typeof failure>[0]} what
   * @param {unknown} cause
   */
  describe(what, cause) {
    return failure(what, cause, [this.#options.language, this.#hostLanguage]);
  }

  /** @param {object} question */
  async #ask(question, timeoutMs = QUESTION_TIMEOUT_MS) {
    // A lone surrogate becomes U+FFFD, which has the same length.
    const stdin = JSON.stringify(question, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
    const argv = [chosenProgram ?? this.#launcher, "shield"];
    const request = async () => ({ argv: [...argv, "--lines"], env: await this.#env() });
    // The question for the signs is a healthy session's only one, and keeps no process.
    const answer = chosenProgram && this.#pipes && (await askResident(this.#pipes, request, stdin, timeoutMs));
    if (answer) return answer;
    const { exitCode, stdout, stderr } = await this.#start(argv, { stdin, timeoutMs });
    if (exitCode !== 0) throw new Error(stderr.trim() || `exit status ${exitCode}`);
    return JSON.parse(stdout);
  }

  /**
   * @param {string[]} argv
   * @param {ProcessRunInit} init
   */
  async #start(argv, init) {
    return this.#run(argv, { ...init, env: { ...(await this.#env()), ...init.env } });
  }

  async #env() {
    this.#hostLanguage ??= (await this.#readSettings()).language ?? "";
    return { ...this.#environment, TOOLCALL_RECOVER_HOST_LANGUAGE: `${this.#hostLanguage}` };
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
