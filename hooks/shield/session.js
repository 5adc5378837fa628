// What the mod keeps between replies.

import { HostChecks } from "./checks.js";
import { WatchCache } from "./watch.js";

/** @import { Failure, Repaired, Verdict } from "../binary.js" */

/**
 * A call that we made, and what the host has done with it so far.
 * @typedef {Repaired & { agentId?: string, hasStarted?: boolean, isAllowed?: boolean, hasFailed?: boolean, lacksVerdict?: boolean }} Repair
 */

export class Agent {
  /** @type {Verdict["memory"]} The binary's, unread. */
  memory = null;
  /** @type {string[]} The tools whose next calls the binary must see. */
  awaitedTools = [];
  /** @type {string[]} The tools refused for swallowed arguments in this reply, whose calls can start before its verdict. */
  swallowedNow = [];
  /** @type {string[]} The same for earlier replies, until the binary has been told. */
  swallowed = [];
  /** A call of this reply was refused, and its later calls may build on that one. */
  isRefusingReply = false;
  /** @type {string | undefined} The last reply, if we cut it and asked the model about it. */
  questionedText;
  /** Nobody answered a question of ours in this turn, so none is asked again. */
  isUnattended = false;
  /** The binary may have stored open incidents, which it must close when the turn ends. */
  mustSettle = false;
  /** @type {Verdict["nextModel"]} */
  nextModel = null;
  /** @type {Failure & { turn: string, stepsLeft: number } | undefined} */
  failing;
  /** @type {Set<string>} Every offer is kept, since the host makes them while `turn.start` is still running. */
  offered = new Set();
  /** Only then are a subagent's `offered` tools all that it has. */
  isHeardFromStart = false;
  /** @type {string | undefined} The model that last answered. */
  model;
  /** @type {string | undefined} A subagent's type. */
  type;

  /** Whether the binary has something to record, so that even a clean reply needs a verdict. */
  get hasOpenIncident() {
    return this.memory !== null || this.swallowed.length > 0;
  }

  /** Call this between replies, when every call of the last one is over. */
  endReply() {
    this.swallowed.push(...this.swallowedNow.splice(0));
    this.isRefusingReply = false;
  }
}

export class Session {
  watches = new WatchCache();
  watchedReplies = 0;
  isFallbackRefused = false;
  /** @type {Map<string | undefined, Repair>} By id, until the binary has been told how they fared. */
  repaired = new Map();
  /** @type {Map<string | undefined, string[]>} By model, the dialects in which the person lets calls run. */
  granted = new Map();
  /** @type {Set<string>} The `callKey` of each call that was refused for swallowed arguments. */
  refused = new Set();
  /** @type {Map<string | undefined, Agent>} */
  #agents = new Map();

  /** @param {string} id */
  constructor(id) {
    this.id = id;
  }

  /** @param {string | undefined} id Absent for the main agent. */
  agent(id) {
    const agent = this.#agents.get(id) ?? new Agent();
    this.#agents.set(id, agent);
    return agent;
  }

  /**
   * An agent as the binary wants it.
   * @param {string | undefined} id
   * @param {boolean} [isInterrupted]
   */
  describe(id, isInterrupted = false) {
    const { type, model, memory, swallowed } = this.agent(id);
    const calls = [...this.repaired.values()].filter((call) => call.agentId === id);
    const repairs = {
      areUnseen: isInterrupted && !calls.some((call) => call.hasStarted),
      failed: calls.filter((call) => call.hasFailed).length,
      lackVerdict: calls.some((call) => call.lacksVerdict),
    };
    return { session: this.id, id, subagent: id && (type ?? "unknown type"), model, memory, repairs, swallowed };
  }

  /**
   * Keeps the binary's memory of an agent, now that it has taken in all that `describe` told it.
   * @param {string | undefined} id
   * @param {Pick<Verdict, "memory" | "awaitedTools">} verdict
   */
  remember(id, { memory, awaitedTools }) {
    Object.assign(this.agent(id), { memory, awaitedTools, swallowed: [] });
    for (const [callId, call] of this.repaired) if (call.agentId === id) this.repaired.delete(callId);
  }
}

/**
 * The same for two calls that are the same.
 * @param {string} tool
 * @param {unknown} input
 */
export const callKey = (tool, input) =>
  JSON.stringify([tool, Object.entries(input ?? {}).sort(([one], [other]) => (one < other ? -1 : 1))]);

/** `/clear` and `/resume` change the session under a running mod. */
export class Sessions {
  current = new Session("");
  checks = new HostChecks();

  /** @param {string} id */
  get(id) {
    if (this.current.id !== id) this.current = new Session(id);
    return this.current;
  }
}
