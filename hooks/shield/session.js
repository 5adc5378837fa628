// What the mod keeps between replies.

import { WatchCache } from "./watch.js";

/** @import { Repaired, Verdict } from "../binary.js" */

/** What the host did with an agent's calls. `Aftermath` in `src/repair/streak.rs` is the other side. */
const noAftermath = () => ({ repairsTaken: 0, repairsFailed: 0, swallowed: /** @type {string[]} */ ([]) });

export class Agent {
  /** @type {Verdict["memory"]} The binary's, unread. */
  memory = null;
  /** Of the calls that are running now. They can start before their own reply has had its verdict. */
  running = noAftermath();
  /** Of the calls of earlier replies, for the next verdict. */
  aftermath = noAftermath();
  /** @type {Verdict["atStop"] | null} */
  atStop = null;
  /** @type {Verdict["nextModel"]} */
  nextModel = null;
  /** @type {NonNullable<Verdict["failure"]> & { turn: string, stepsLeft: number } | undefined} */
  failing;
  /** @type {"us" | "others" | undefined} Whose Stop hooks have kept this turn going. */
  continuedBy;
  /** @type {string | undefined} What the person last typed, or a subagent's task. */
  typed;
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
    return this.memory !== null || this.aftermath.swallowed.length > 0;
  }

  /** Call this between replies, when every call of the last one is over. */
  collectAftermath() {
    this.aftermath.repairsTaken += this.running.repairsTaken;
    this.aftermath.repairsFailed += this.running.repairsFailed;
    this.aftermath.swallowed.push(...this.running.swallowed);
    this.running = noAftermath();
  }

  /** @param {Verdict["memory"]} memory The binary's, now that it has taken in the aftermath. */
  remember(memory) {
    this.memory = memory;
    this.aftermath = noAftermath();
  }
}

export class Session {
  watches = new WatchCache();
  watchedReplies = 0;
  /** @type {boolean | null} Whether the server has sent a real call, unless that has not mattered yet. */
  hasServerCalled = null;
  isFallbackRefused = false;
  /** @type {Map<string | undefined, Repaired & { agentId?: string, hasRun?: boolean }>} Those in flight, by id. */
  repaired = new Map();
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
   * Forgets an agent's repaired calls that never reached the host, as after an interrupt.
   * @param {string | undefined} agentId
   */
  dropRepaired(agentId) {
    for (const [id, call] of this.repaired) if (call.agentId === agentId) this.repaired.delete(id);
  }

  /**
   * An agent as the binary wants it.
   * @param {string | undefined} id
   */
  describe(id) {
    const { type, model, memory, aftermath } = this.agent(id);
    return { session: this.id, id, subagent: id && (type ?? "unknown type"), model, memory, aftermath };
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

  /** @param {string} id */
  get(id) {
    if (this.current.id !== id) this.current = new Session(id);
    return this.current;
  }
}
