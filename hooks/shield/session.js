// What the mod keeps between replies.

import { WatchCache } from "./watch.js";

/** @import { Verdict } from "../binary.js" */

export class Agent {
  /** @type {Verdict["agentMemory"]} The binary's, unread. While it is set, every reply gets a verdict. */
  memory = null;
  /** @type {Verdict["atStop"]} */
  atStop = null;
  /** @type {Verdict["nextModel"]} */
  nextModel = null;
  /** @type {{ turn: string, text: string, stepsLeft: number } | undefined} The turn is being ended as a failure. */
  failing;
}

export class Session {
  watches = new WatchCache();
  watchedReplies = 0;
  /** @type {Verdict["sessionMemory"]} The binary's, unread. */
  memory = {};
  hasCalled = false;
  isFallbackRefused = false;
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
}

/** `/clear` and `/resume` change the session under a running mod. */
export class Sessions {
  #current = new Session("");

  /** @param {string} id */
  get(id) {
    if (this.#current.id !== id) this.#current = new Session(id);
    return this.#current;
  }
}
