// Ties the shield to the host's turns, and gives each step its ways to ask the host.

import { Binary } from "../binary.js";
import { readCheck } from "./calls.js";
import { Step } from "./step.js";

/** @import { EngineInterface, On, PluginOptions } from "claude-code" */
/** @import { Sessions } from "./session.js" */

/**
 * @param {On} on
 * @param {PluginOptions} options
 * @param {Sessions} sessions
 */
export function registerTurns(on, options, sessions) {
  on("prompt.submit", async ($, event, next) => {
    const isTyped = !event.isMeta && event.origin.kind !== "task-notification";
    if (isTyped) sessions.get(await $.session.id()).agent(undefined).typed = event.text;
    return next(event);
  });

  on("turn.start", async ($, event, next) => {
    if (!event.agentId) return next(event);
    const agent = sessions.get(await $.session.id()).agent(event.agentId);
    if (event.text && !event.text.startsWith("<task-notification>")) agent.typed = event.text;
    if (!agent.isHeardFromStart) {
      agent.isHeardFromStart = true;
      // Otherwise a fork is offered no tools, and an agent from before a reload only those that join later.
      $.ui.invalidate("tool.offer", { agentId: event.agentId });
    }
    return next(event);
  });

  // Naming `tool.offer` would make the hosts that lack it refuse the whole mod.
  on("tool.*", { for: "list" }, async (_, event, next) => {
    const answer = await next(event);
    const { offered } = sessions.current.agent(event.agentId);
    if ("isOffered" in answer && answer.isOffered) offered.add(event.tool);
    else offered.delete(event.tool);
    return answer;
  });

  on("turn.step", async function* ($, input, next) {
    const { agentId } = input;
    const session = sessions.get(await $.session.id());
    const agent = session.agent(agentId);
    /** @type {import("./step.js").Host} */
    const host = {
      request: (step) => next(step),
      isInterrupted: () => next.signal.aborted,
      sleep: (milliseconds) => $.clock.sleep(milliseconds).catch(() => {}),
      stat: (path) => $.fs.stat(path),
      tell: (text) => tell($, text),
      addNote: (text, agentId) =>
        $.session.append({ message: { type: "user", content: [{ type: "text", text }] }, agentId }),
      findSubagent: async () => (agentId ? (await $.agent.list()).find(({ id }) => id === agentId) : undefined),
      // Old hosts offer no tools. Then the session's are the best guess for a subagent's.
      listTools: async () =>
        agent.isHeardFromStart && agent.offered.size > 0
          ? { names: [...agent.offered], isWhole: true }
          : { names: (await $.tool.list()).map(({ name }) => name), isWhole: !agentId },
      readContext: () =>
        (agentId ? $.session.messages({ as: "api", agentId }) : $.session.messages({ as: "api" })).then(
          (messages) => (Array.isArray(messages) ? messages : undefined),
          () => undefined,
        ),
      lastPrompt: () => lastPrompt($, agentId),
      // The host rejects a check on a tool that it does not have.
      check: ({ name, input }) => $.tool.check({ tool: name, input }).then(readCheck, () => ({})),
    };
    return yield* new Step(input, host, binaryFor($, options), session).run();
  });

  on("turn.complete", async ($, event, next) => {
    const session = sessions.current;
    const agent = session.agent(event.agentId);
    agent.collectAftermath();
    session.dropRepaired(event.agentId);
    if (agent.hasOpenIncident) {
      const binary = binaryFor($, options);
      const notices = binary.settle(session.describe(event.agentId));
      agent.remember(null);
      for (const notice of await notices.catch((error) => [binary.describe("notRecorded", error)])) tell($, notice);
    }
    return next(event);
  });

  // The host's own error is all that `-p` prints of a failed turn, so the model's last answer joins it.
  on("session.append", { door: "response", origin: { model: "<synthetic>" } }, (_, event, next) => {
    const { failing } = sessions.current.agent(event.agentId);
    const [error] = event.message.content;
    if (!failing?.lastAnswer || error?.type !== "text") return next(event);
    const content = [{ type: "text", text: `${error.text}\n\n${failing.lastAnswer}` }];
    return next({ ...event, message: { ...event.message, content } });
  });
}

/**
 * @param {EngineInterface} $
 * @param {PluginOptions} options
 */
function binaryFor($, options) {
  return new Binary(
    (argv, init) => $.process.run(argv, init),
    $.plugin.root,
    options,
    () => $.settings.read(),
    {
      open: (request) => $.process.open(request),
      send: (piece) => $.process.send(piece),
      read: (child) => $.process.read(child),
      close: (child) => $.process.close(child),
      every: (milliseconds, tick) => $.clock.every(milliseconds, tick),
    },
  );
}

/**
 * @param {EngineInterface} $
 * @param {string} text
 */
function tell($, text) {
  try {
    $.ui.log(text);
  } catch {
    // Logging can fail. Ignore that, because an exception here would lose the text that we hold.
  }
}

/**
 * For a prompt that the mod did not hear: a subagent's on an old host, or one from before the mod was loaded.
 * @param {EngineInterface} $
 * @param {string | undefined} agentId
 */
async function lastPrompt($, agentId) {
  const rows = await $.session.messages(agentId ? { agentId } : {});
  return (Array.isArray(rows) && rows.findLast(({ role, text }) => role === "user" && text)?.text) || "";
}
