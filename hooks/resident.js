// Keeps the binary running between questions, since starting it costs more than an answer does.

/** @import { Child, ChildOpenArgs, EngineInterface } from "claude-code" */

/**
 * @typedef {Pick<EngineInterface["process"], "open" | "send" | "read" | "close">} Children
 * @typedef {Children & Pick<EngineInterface["clock"], "every">} Pipes
 */

/** One clock for the life of a process is cheaper than a timer for each question. */
const TICK_MS = 500;
const LONGEST_IDLE_MS = 60_000;

/** @type {Set<Resident>} Agents that ask at the same time each get a process, so that none waits for another. */
const idle = new Set();

/**
 * The answer of an idle process, or of a new one. It throws if the time runs out. After any other fault it gives
 * nothing, as on an old host that cannot keep a process, or for a question that is too long to send.
 * @param {Pipes} pipes
 * @param {() => Promise<ChildOpenArgs>} request
 * @param {string} question One line of JSON.
 * @param {number} timeoutMs
 * @returns {Promise<any>}
 */
export async function askResident(pipes, request, question, timeoutMs) {
  let [resident] = idle;
  try {
    if (resident) idle.delete(resident);
    else resident = new Resident(pipes, (await pipes.open(await request())).token);
    const answer = await resident.ask(pipes, question, timeoutMs);
    idle.add(resident);
    return answer;
  } catch {
    // It is not used again, or its late answer could be taken for that of another question.
    resident?.end();
    if (resident?.isOutOfTime) throw new Error(`no answer in ${timeoutMs} ms`);
    return undefined;
  }
}

class Resident {
  #token;
  #close;
  #clock;
  #timeLeftMs = LONGEST_IDLE_MS;

  /**
   * @param {Pipes} pipes
   * @param {Child} token
   */
  constructor(pipes, token) {
    this.#token = token;
    this.#close = pipes.close;
    this.#clock = pipes.every(TICK_MS, () => {
      this.#timeLeftMs -= TICK_MS;
      if (this.isOutOfTime) this.end();
    });
  }

  get isOutOfTime() {
    return this.#timeLeftMs < 0;
  }

  /**
   * @param {Pipes} pipes Those of the hook that asks, which may be another than the one that opened it.
   * @param {string} question
   * @param {number} timeoutMs
   * @returns {Promise<unknown>}
   */
  async ask(pipes, question, timeoutMs) {
    this.#timeLeftMs = timeoutMs;
    const [line] = await Promise.all([
      this.#readLine(pipes),
      pipes.send({ token: this.#token, text: `${question}\n` }),
    ]);
    this.#timeLeftMs = LONGEST_IDLE_MS;
    return JSON.parse(line);
  }

  end() {
    idle.delete(this);
    this.#clock.cancel();
    // It fails if the process is gone already.
    this.#close({ token: this.#token }).catch(() => {});
  }

  /** @param {Pipes} pipes */
  async #readLine(pipes) {
    let line = "";
    while (!line.endsWith("\n")) {
      const piece = await pipes.read({ token: this.#token });
      if ("exit" in piece) throw new Error("the process has ended");
      if ("text" in piece && piece.stream === "stdout") line += piece.text;
    }
    return line;
  }
}
