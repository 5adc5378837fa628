// Asks the binary. `src/shield/question.rs` is the other side. Each question throws unless the answer makes sense.

import { failure } from "./messages.js";
import { isWithin, makesSense } from "./verdict.js";

/** @import { ProcessRunInit, ProcessRunResult } from "claude-code" */
/** @import { Block, Closing, Verdict } from "./verdict.js" */

/**
 * @typedef {{ tool?: string, isReadOnly?: boolean, isSettled?: boolean, isDenied?: boolean }} HostCheck
 * @typedef {{ clear: number, leakAt: number | null, hasFinding: boolean, isRunaway: boolean, runawayIn: number | null }} Outlook
 *
 * @typedef {object} Alarms
 * @property {boolean} isOn
 * @property {string} alarm
 * @property {string} swallowedAlarm
 * @property {string} laterCallRefusal
 * @property {string} holdingLine With `%s` for the number of characters.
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
 * @typedef {object} Runner What the binary needs of the host.
 * @property {(argv: string[], init: ProcessRunInit) => Promise<ProcessRunResult>} run
 * @property {string} pluginFolder
 * @property {() => Promise<string>} projectFolder
 * @property {() => Promise<{ language?: unknown }>} readSettings
 */

/** Long enough for a cold start under a virus scanner. After that, the reply goes on as it came. */
const QUESTION_TIMEOUT_MS = 3000;
/** The most that the host allows. A scan may read gigabytes. */
const COMMAND_TIMEOUT_MS = 600_000;

/** @type {string | null} Known once the alarms are. Starting it without the launcher saves a shell. */
let chosenProgram = null;

export class Binary {
  #runner;
  #launcher;
  #options;
  /** @type {unknown} The host's setting, once a process has needed it. */
  #hostLanguage;

  /**
   * @param {Runner} runner
   * @param {Readonly<Record<string, unknown>>} options Passed on unread, as the host passes them to a hook.
   */
  constructor(runner, options) {
    this.#runner = runner;
    this.#launcher = `${runner.pluginFolder}/libexec/toolcall-recover`;
    this.#options = options;
  }

  /**
   * @param {string} session
   * @returns {Promise<Alarms>}
   */
  async watch(session) {
    chosenProgram = null;
    const alarms = await this.#ask({ ask: "watch", session });
    const sizes = [alarms.lag, alarms.settledAfter, alarms.repeatProbe, alarms.longestUnit, alarms.shortestRunaway];
    expect(typeof alarms.alarm === "string" && sizes.every((size) => size > 0));
    chosenProgram = alarms.program;
    return alarms;
  }

  /**
   * How much of a block can be shown.
   * @param {Block} block
   * @param {boolean} isWhole
   * @param {object} agent
   * @returns {Promise<Outlook>}
   */
  async peek(block, isWhole, agent) {
    const outlook = await this.#ask({ ask: "peek", block, isWhole, agent });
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
    expect(makesSense(verdict, question.reply.blocks));
    return verdict;
  }

  /**
   * The words with which a real call is refused, if its arguments were swallowed.
   * @param {string} tool
   * @param {Record<string, unknown>} input
   * @param {object} agent
   * @returns {Promise<string | null>}
   */
  async refusal(tool, input, agent) {
    const { refusal } = await this.#ask({ ask: "call", tool, input, agent });
    expect(refusal === null || typeof refusal === "string");
    return refusal;
  }

  /**
   * Has what is still open at the end of a turn recorded, and gives what the user and a subagent's parent are told.
   * @param {object} agent
   * @param {{ held: string | null, tools?: object } | null} interruption
   * @returns {Promise<Closing>}
   */
  async settle(agent, interruption) {
    const settled = await this.#ask({ ask: "settle", agent, interruption });
    expect(Array.isArray(settled.notices));
    return settled;
  }

  /**
   * Runs a slash command. What the user typed goes on stdin, so it stays text.
   * @param {string} name
   * @param {string} typed
   * @param {{ id: string, watchedReplies: number }} session
   * @param {{ isManaged: boolean, showsModel: boolean }} host Whether managed settings are in force, and whether the
   *   model will read the output.
   */
  async command(name, typed, session, { isManaged, showsModel }) {
    const env = {
      TOOLCALL_RECOVER_WATCHED: `${session.watchedReplies}`,
      TOOLCALL_RECOVER_MANAGED: `${isManaged}`,
    };
    const init = { stdin: typed, env, timeoutMs: COMMAND_TIMEOUT_MS };
    const argv = [this.#launcher, "slash", name, `--session=${session.id}`, ...(showsModel ? ["--for-model"] : [])];
    const { exitCode, stdout, stderr } = await this.#start(argv, init);
    return { output: stdout.trimEnd(), asides: stderr.trimEnd(), exitCode };
  }

  /**
   * @param {Parameters<typeof failure>[0]} what
   * @param {unknown} cause
   */
  describe(what, cause) {
    return failure(what, cause, [this.#options.language, this.#hostLanguage]);
  }

  /** @param {object} question */
  async #ask(question) {
    // A lone surrogate becomes U+FFFD, which has the same length.
    const stdin = JSON.stringify(question, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
    const argv = [chosenProgram ?? this.#launcher, "shield"];
    const { exitCode, stdout, stderr } = await this.#start(argv, { stdin, timeoutMs: QUESTION_TIMEOUT_MS });
    if (exitCode !== 0) throw new Error(stderr.trim() || `exit status ${exitCode}`);
    return JSON.parse(stdout);
  }

  /**
   * @param {string[]} argv
   * @param {ProcessRunInit} init
   */
  async #start(argv, init) {
    const runner = this.#runner;
    this.#hostLanguage ??= (await runner.readSettings()).language ?? "";
    const options = Object.entries(this.#options).map(([name, value]) => [
      `CLAUDE_PLUGIN_OPTION_${name.toUpperCase()}`,
      `${value}`,
    ]);
    const env = {
      ...Object.fromEntries(options),
      CLAUDE_PLUGIN_ROOT: runner.pluginFolder,
      CLAUDE_PROJECT_DIR: await runner.projectFolder(),
      TOOLCALL_RECOVER_HOST_LANGUAGE: `${this.#hostLanguage}`,
      ...init.env,
    };
    return runner.run(argv, { ...init, env });
  }
}

/** @param {boolean} isSound */
function expect(isSound) {
  if (!isSound) throw new Error("the binary's answer makes no sense");
}
