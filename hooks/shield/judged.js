// Tells our Stop hook which replies the shield has had the last word on. `src/host/payload.rs` is the other side.
//
// The list travels in the environment. Managed settings keep a mod away from the Stop event, and a disk can be full.

export class JudgedAgents {
  /** @type {Set<string>} */
  #agents = new Set();
  /** @type {string | undefined} Not known after a reload, so the first change is always written. */
  #written;

  /**
   * Never rejects. If the list cannot be written, the Stop hook judges the reply too, which costs a request.
   * @param {string} sessionId
   * @param {string | undefined} agentId
   * @param {boolean} isJudged
   * @param {(list: string | undefined) => Promise<unknown>} write
   */
  async set(sessionId, agentId, isJudged, write) {
    const entry = `${sessionId}/${agentId ?? ""}`;
    if (isJudged) this.#agents.add(entry);
    else this.#agents.delete(entry);
    const list = [...this.#agents].join(" ");
    if (list === this.#written) return;
    this.#written = list;
    await write(list || undefined).catch(() => {});
  }
}
