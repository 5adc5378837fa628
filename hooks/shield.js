// The shield: keeps a leak off the screen and out of the model's history.
// This file ties the gate to the host. Every verdict comes from the binary.

import { Binary } from "./binary.js";
import { Gate } from "./gate.js";
import { WatchCache } from "./watch.js";

/** Long enough for a cold start under a virus scanner; after that the reply goes on unshielded. */
const TIMEOUT_MS = 3000;

/** @type {import("claude-code").Register} */
export const register = (on, options) => {
  if (options.shield === false || options.mode === "observe") return;
  const watches = new WatchCache();

  on("turn.step", async function* ($, step, next) {
    /** @param {string} text */
    const tell = async (text) => {
      try {
        await $.ui.log(text);
      } catch {
        // A notice is not worth a reply.
      }
    };
    const binary = new Binary(
      (stdin) =>
        $.process.run([`${$.plugin.root}/libexec/toolcall-recover`, "shield"], { stdin, timeoutMs: TIMEOUT_MS }),
      async () => ({
        model: step.model,
        session: await $.session.id(),
        subagent:
          step.agentId && ((await $.agent.list()).find((agent) => agent.id === step.agentId)?.type ?? "unknown type"),
      }),
    );
    // Not awaited: it is ready long before the model's first word.
    const watch = watches.current(binary, (path) => $.fs.stat(path), tell);
    const gate = new Gate(binary, watch, tell);
    const stream = next(step);
    try {
      for await (const chunk of stream) {
        yield* await gate.pass(chunk);
        // Leaving the loop ends the request, and with it the flood.
        if (gate.hasCutShort) return gate.amend({ ...EMPTY_RESULT, turnId: step.turnId, index: step.index });
      }
    } catch (error) {
      // The host would lose whatever we still held.
      yield* gate.release();
      throw error;
    }
    yield* gate.release();
    return gate.amend(await stream.result);
  });
};

const EMPTY_RESULT = { answer: "", toolUses: [], stopReason: null, usage: null };
