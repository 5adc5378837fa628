// Asks the host what it would make of a call, without running it.

/** @import { ToolCheckResult } from "claude-code" */
/** @import { HostCheck } from "../binary.js" */

/** Some facts reach only a `tool.check` hook, which cannot tell our questions apart. So they are asked one at a time. */
export class HostChecks {
  /** @type {HostCheck} */
  #heard = {};
  /** @type {Promise<HostCheck>} */
  #last = Promise.resolve({});

  /** @param {HostCheck} facts */
  hear({ tool, isReadOnly }) {
    this.#heard = { tool, isReadOnly };
  }

  /**
   * Never rejects. Of a tool that it does not have, the host says nothing.
   * @param {() => Promise<ToolCheckResult>} askHost
   */
  ask(askHost) {
    const inTurn = async () => {
      this.#heard = {};
      const { decision, rule } = await askHost();
      return { ...this.#heard, isSettled: decision !== "ask" || rule !== undefined, isDenied: decision === "deny" };
    };
    this.#last = this.#last.then(inTurn).catch(() => ({}));
    return this.#last;
  }
}
