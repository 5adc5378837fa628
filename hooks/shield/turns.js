// Ties the shield to the host's turns, and gives each step its ways to ask the host.

import { Binary } from "../binary.js";
import { isWebTool, PLUGIN } from "./calls.js";
import { JudgedAgents } from "./judged.js";
import { Step } from "./step.js";

/** @import { EngineInterface, On, PluginOptions } from "claude-code" */
/** @import { Dialog } from "../binary.js" */
/** @import { Agent, Sessions } from "./session.js" */

/** A terminal that nobody watches must not stall. */
const LONGEST_QUESTION_MS = 60_000;
const WITHDRAWN = "The question was withdrawn.";
/** The host's words when the person closes the dialog. */
const DISMISSED = "The user doesn't want to proceed";

/**
 * @param {On} on
 * @param {PluginOptions} options
 * @param {Sessions} sessions
 */
export function registerTurns(on, options, sessions) {
  const judged = new JudgedAgents();

  on("turn.start", async ($, event, next) => {
    if (!event.agentId) return next(event);
    const agent = sessions.get(await $.session.id()).agent(event.agentId);
    if (!agent.isHeardFromStart) {
      agent.isHeardFromStart = true;
      // Otherwise a fork is offered no tools, and an agent from before a reload only those that join later.
      $.ui.invalidate("tool.offer", { agentId: event.agentId });
    }
    return next(event);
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
      addNote: (text, agentId) => addNote($, text, agentId),
      findSubagent: async () => (agentId ? (await $.agent.list()).find(({ id }) => id === agentId) : undefined),
      listTools: () => listTools($, agent, agentId),
      readContext: () =>
        (agentId ? $.session.messages({ as: "api", agentId }) : $.session.messages({ as: "api" })).then(
          (messages) => (Array.isArray(messages) ? messages : undefined),
          () => undefined,
        ),
      projectFolder: () => $.session.root(),
      askPerson: (dialog) => askPerson($, dialog),
      setJudged: (isJudged) =>
        judged.set(session.id, agentId, isJudged, (list) => $.env.set("TOOLCALL_RECOVER_JUDGED", list)),
      check: ({ name, input }) => sessions.checks.ask(() => $.tool.check({ tool: name, input })),
    };
    return yield* new Step(input, host, binaryFor($, options), session).run();
  });

  on("turn.complete", async ($, event, next) => {
    const session = sessions.current;
    const agent = session.agent(event.agentId);
    agent.endReply();
    if (agent.hasOpenIncident || agent.mustSettle) {
      const binary = binaryFor($, options);
      const notices = binary.settle(session.describe(event.agentId, event.isAborted));
      session.remember(event.agentId, { memory: null, awaitedTools: [] });
      for (const notice of await notices.catch((error) => [binary.describe("notRecorded", error)])) tell($, notice);
    }
    Object.assign(agent, { mustSettle: false, isUnattended: false, questionedText: undefined, nextModel: null });
    return next(event);
  });

  // Only ending the call that shows our dialog takes it off the screen.
  on("tool.call", { tool: "AskUserQuestion" }, async ($, event, next) => {
    if (next.origin.plugin !== PLUGIN) return next(event);
    /** @type {{ cancel: () => void } | undefined} */
    let timer;
    /** @type {Promise<{ deny: string }>} */
    const withdrawal = new Promise((resolve) => {
      timer = $.clock.after(LONGEST_QUESTION_MS, () => resolve({ deny: WITHDRAWN }));
    });
    return Promise.race([next(event), withdrawal]).finally(() => timer?.cancel());
  });

  // The host would draw an error under the call with which we go on with a turn. The user has had a line of ours.
  on("ui.render", { component: "ToolResult", props: { tool: PLUGIN } }, ($, event) => $.ui.resolve(event).Box({}));

  // The host's own error is all that `-p` prints of a failed turn, so our reason and the model's last answer join it.
  on("session.append", { door: "response", origin: { model: "<synthetic>" } }, (_, event, next) => {
    const { failing } = sessions.current.agent(event.agentId);
    const [error] = event.message.content;
    if (!failing || error?.type !== "text") return next(event);
    const content = [{ type: "text", text: `${error.text}\n\n${failing.explanation}` }];
    return next({ ...event, message: { ...event.message, content } });
  });
}

/**
 * @param {EngineInterface} $
 * @param {PluginOptions} options
 */
function binaryFor($, options) {
  /** @type {import("../binary.js").Runner} */
  const runner = {
    run: (argv, init) => $.process.run(argv, init),
    pluginFolder: $.plugin.root,
    projectFolder: () => $.session.root(),
    readSettings: () => $.settings.read(),
  };
  return new Binary(runner, options);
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
 * @param {EngineInterface} $
 * @param {string} text
 * @param {string | undefined} agentId
 */
async function addNote($, text, agentId) {
  const answer = await $.session.append({ message: { type: "user", content: [{ type: "text", text }] }, agentId });
  if (answer?.deny) throw new Error(answer.deny);
}

/**
 * @param {EngineInterface} $
 * @param {Agent} agent
 * @param {string | undefined} agentId
 */
async function listTools($, agent, agentId) {
  const ofSession = (await $.tool.list()).map(({ name }) => name);
  // Old hosts offer no tools. Then the session's are the best guess for a subagent's.
  if (!agent.isHeardFromStart || agent.offered.size === 0) return { names: ofSession, isWhole: !agentId };
  // We do not listen for the web tools, so a subagent is taken to have those that the session has.
  return { names: [...agent.offered, ...ofSession.filter(isWebTool)], isWhole: true };
}

/**
 * @param {EngineInterface} $
 * @param {Dialog} dialog
 * @returns {Promise<import("./step.js").Answer>}
 */
async function askPerson($, { header, question, choices }) {
  try {
    // Without a screen, a program would answer in the person's place.
    if ((await $.session.surfaces()).length === 0) return "absent";
    const answer = await $.ui.ask(question, { header, options: choices });
    const [, runChoice, alwaysChoice] = choices;
    if (answer === runChoice) return "saidRun";
    return answer === alwaysChoice ? "saidAlways" : "saidText";
  } catch (error) {
    if (`${error}`.includes(WITHDRAWN)) return "silent";
    return `${error}`.includes(DISMISSED) ? "saidText" : "absent";
  }
}
