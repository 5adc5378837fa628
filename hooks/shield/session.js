// What the mod keeps, grouped by how long it lives. A group is replaced whole when its time is over.

import { HostChecks } from "./checks.js";
import { Retries } from "./retries.js";
import { WatchCache } from "./watch.js";

/** @import { ApiContentBlock } from "claude-code" */
/** @import { Failure, Fallback, Held, Repaired, Verdict } from "../verdict.js" */

/**
 * A call that the host has been given, and what it has done with it so far.
 * @typedef {object} TrackedCall
 * @property {Repaired} [repair] Set if we made the call.
 * @property {boolean} [hasStarted]
 * @property {boolean} [isAllowed]
 * @property {boolean} [hasRun] Absent until that is known.
 * @property {boolean} [lacksVerdict]
 */

/**
 * Where a turn stands between two requests.
 * - flowing: the model's next reply is its own business.
 * - asking: a reply was withdrawn, and its words are held until another stays.
 * - warning: our advice is to follow the results of the last reply's calls.
 * - failing: the turn is lost, and we use up the host's retries so that it fails.
 * @typedef {{ kind: "flowing" }
 *   | { kind: "asking", held: Held, ifTurnFails: string, nextModel: Fallback | null }
 *   | { kind: "warning", advice: string }
 *   | { kind: "failing", failure: Failure, stepsLeft: number }
 * } Phase
 */

/** Not every row reaches the transcript, and the last may not have yet. */
const MOST_RECENT_ROWS = 8;

/** One reply and its calls, until the agent's next step. */
export class Reply {
  /** @type {Map<string | undefined, TrackedCall>} By id. */
  calls = new Map();
  /** @type {string[]} The tools of the calls that we refused for swallowed arguments. */
  swallowed = [];
  /** A call was refused, and the later ones may build on it. */
  isRefusing = false;
  /** @type {string | null} To put in place of the host's words, when it retries this reply. */
  retryWords = null;
  /** @type {((content: ApiContentBlock[]) => ApiContentBlock[]) | null} For the next row of it that the host stores. */
  editRow = null;
  /** Its text is left out of the rows, since a reader of the stream may not heed that the host retracts them. */
  isWithdrawn = false;
  /** Withdrawn words, to go before the next text or call of it that the host stores. */
  lead = "";
}

/** What has become of an agent's calls since the last verdict. */
export class News {
  hasCallRun = false;
  repairs = { areUnseen: false, failed: 0, lackVerdict: false };
  /** @type {string[]} */
  swallowed = [];
}

export class Turn {
  /** @type {Verdict["memory"]} The binary's, unread. */
  memory = null;
  news = new News();
  /** @type {string[]} The tools whose next calls the binary must see. */
  awaitedTools = [];
  /** @type {Phase} */
  phase = { kind: "flowing" };
  retries = new Retries();
  /** Nobody answered our dialog, so it is not shown again. */
  isUnattended = false;
  /** The binary may have stored open incidents, which it must close when the turn ends. */
  mustSettle = false;
  /** @type {string | null} The text of a leaking reply that the user interrupted. */
  interruptedLeak = null;

  /** The words that an open ask has withdrawn. */
  get held() {
    return this.phase.kind === "asking" ? this.phase.held : undefined;
  }

  /** Whether the binary has something to record, so that even a clean reply needs a verdict. */
  get hasOpenIncident() {
    return this.memory !== null || this.news.swallowed.length > 0;
  }
}

/** Its own fields last as long as the session. */
export class Agent {
  reply = new Reply();
  turn = new Turn();
  /** @type {Set<string>} Every offer is kept, since the host makes them while `turn.start` is still running. */
  offered = new Set();
  /** Only then are a subagent's `offered` tools all that it has. */
  isHeardFromStart = false;
  /** @type {Set<string>} The `callKey` of each call that was refused for swallowed arguments. */
  refused = new Set();
  /** @type {string | undefined} The model that last answered. */
  model;
  /** @type {string | undefined} A subagent's type. */
  type;
  /** @type {string | undefined} Absent for the main agent and its own subagents. */
  parentId;
}

export class Session {
  watches = new WatchCache();
  watchedReplies = 0;
  isFallbackRefused = false;
  /** @type {Map<string | undefined, string[]>} By model, the dialects in which the person lets calls run. */
  granted = new Map();
  /** @type {Map<string | undefined, Agent>} */
  #agents = new Map();

  /**
   * @param {string} id
   * @param {Sessions} mod
   */
  constructor(id, mod) {
    this.id = id;
    this.mod = mod;
  }

  /** @param {string | undefined} id Absent for the main agent. */
  agent(id) {
    const agent = this.#agents.get(id) ?? new Agent();
    this.#agents.set(id, agent);
    return agent;
  }

  /**
   * The call with this id, if it is of an agent's last reply, and that reply.
   * @param {string | undefined} id
   */
  findCall(id) {
    for (const { reply } of this.#agents.values()) {
      const call = reply.calls.get(id);
      if (call) return { call, reply };
    }
    return undefined;
  }

  /**
   * An agent as the binary wants it.
   * @param {string | undefined} id
   */
  describe(id) {
    const { type, model, turn } = this.agent(id);
    const { canAdvise, hostRetries = 0, recentRows } = this.mod;
    const subagent = id && (type ?? "unknown type");
    const ofTurn = { memory: turn.memory, ...turn.news, retriesLeft: turn.retries.left(hostRetries) };
    return { session: this.id, recentRows, id, subagent, model, ...ofTurn, canAdvise };
  }
}

/**
 * The same for two calls that are the same.
 * @param {string} tool
 * @param {unknown} input
 */
export const callKey = (tool, input) =>
  JSON.stringify([tool, Object.entries(input ?? {}).sort(([one], [other]) => (one < other ? -1 : 1))]);

/** What lasts as long as the mod. `/clear` and `/resume` change the session under it. */
export class Sessions {
  /** @type {Session} */
  current = new Session("", this);
  checks = new HostChecks();
  /** Our hook on the conversation's rows has been heard, so no policy skips it. */
  canEditRows = false;
  /** The host has retried a reply without giving us its words to replace. */
  hasMissedAdvice = false;
  /** @type {string[]} The ids of the main agent's last rows. If the host keeps the session, they reach its transcript. */
  recentRows = [];
  /** @type {number | undefined} How often in a row the host retries a reply that claims a call and has none. */
  hostRetries;
  /** It starts from the time, so that a session that is resumed gets no id a second time. */
  #serial = Date.now();

  get canAdvise() {
    return this.canEditRows && !this.hasMissedAdvice;
  }

  /** @param {{ uuid: string, agentId?: string }} row */
  hearRow({ uuid, agentId }) {
    this.canEditRows = true;
    if (uuid && !agentId) this.recentRows = [...this.recentRows, uuid].slice(-MOST_RECENT_ROWS);
  }

  /** @param {string} id */
  get(id) {
    if (this.current.id !== id) this.current = new Session(id, this);
    return this.current;
  }

  /**
   * Sets numbers aside for the ids of calls, and gives the first.
   * @param {number} count
   */
  takeSerials(count) {
    this.#serial += count;
    return this.#serial - count;
  }
}
