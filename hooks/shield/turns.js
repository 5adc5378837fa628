// Ties the shield to the host's turns, and gives each step its ways to ask the host.

import { Binary } from "../binary.js";
import { isAtLeast } from "../version.js";
import { isWebTool, PLUGIN } from "./calls.js";
import { endReply } from "./fates.js";
import { JudgedAgents } from "./judged.js";
import { Turn } from "./session.js";
import { Step } from "./step.js";

/** @import { EngineInterface, On, PluginOptions } from "claude-code" */
/** @import { Dialog } from "../verdict.js" */
/** @import { Agent, Sessions } from "./session.js" */

/** A terminal that nobody watches must not stall. */
const LONGEST_QUESTION_MS = 60_000;
/** Only a failed turn would show that a host retries once, so this cannot be counted. */
const RETRIES_TWICE_FROM = "2.1.308";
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
    sessions.hostRetries ??= await hostRetries($);
    let isPinned = false;
    /** @type {import("./step.js").Host} */
    const host = {
      request: (step) => next(step),
      isInterrupted: () => next.signal.aborted,
      sleep: (milliseconds) => $.clock.sleep(milliseconds).catch(() => {}),
      wait: (milliseconds) => wait($, milliseconds),
      stat: (path) => $.fs.stat(path),
      tell: (text) => tell($, text),
      pin: (text) => {
        // There is one such line, and only the main agent's text streams on the screen.
        if (!agentId && (text || isPinned)) pin($, text);
        isPinned = text !== undefined;
      },
      addNote: (text, agentId) => addNote($, text, agentId),
      findSubagent: async () => (agentId ? (await $.agent.list()).find(({ id }) => id === agentId) : undefined),
      listTools: () => listTools($, agent, agentId),
      readContext: () => readContext($, agentId),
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
    const { agentId, isAborted } = event;
    const agent = session.agent(agentId);
    if (agent.reply.lead) tell($, agent.reply.lead);
    await endReply(agent, () => readContext($, agentId), isAborted);
    const { hasOpenIncident, mustSettle, phase, interruptedLeak: held } = agent.turn;
    const described = session.describe(agentId);
    agent.turn = new Turn();
    // The host has ended the turn with no error that could carry these words, as it does at `--max-budget-usd`.
    if (phase.kind === "asking" && phase.ifTurnFails && !isAborted) tell($, phase.ifTurnFails);
    if (hasOpenIncident || mustSettle || held) {
      const binary = binaryFor($, options);
      const tools = held ? await listTools($, agent, agentId).catch(() => undefined) : undefined;
      try {
        const { notices, noteForParent } = await binary.settle(described, isAborted || held ? { held, tools } : null);
        for (const notice of notices) tell($, notice);
        if (noteForParent) await addNote($, noteForParent, agent.parentId);
      } catch (error) {
        tell($, binary.describe("notRecorded", error));
      }
    }
    return next(event);
  });

  // Only ending the call that shows our dialog takes it off the screen.
  on("tool.call", { tool: "AskUserQuestion" }, async ($, event, next) => {
    if (next.origin.plugin !== PLUGIN) return next(event);
    const timer = wait($, LONGEST_QUESTION_MS);
    return Promise.race([next(event), timer.over.then(() => ({ deny: WITHDRAWN }))]).finally(timer.cancel);
  });
}

/** @param {EngineInterface} $ */
async function hostRetries($) {
  const { version } = await $.session.version().catch(() => ({ version: "" }));
  return isAtLeast(version, RETRIES_TWICE_FROM) ? 2 : 1;
}

/**
 * @param {EngineInterface} $
 * @param {number} milliseconds
 */
function wait($, milliseconds) {
  /** @type {{ cancel: () => void } | undefined} */
  let timer;
  /** @type {Promise<undefined>} */
  const over = new Promise((resolve) => {
    timer = $.clock.after(milliseconds, () => resolve(undefined));
  });
  return { over, cancel: () => timer?.cancel() };
}

/**
 * @param {EngineInterface} $
 * @param {string | undefined} agentId
 */
function readContext($, agentId) {
  return (agentId ? $.session.messages({ as: "api", agentId }) : $.session.messages({ as: "api" })).then(
    (messages) => (Array.isArray(messages) ? messages : undefined),
    () => undefined,
  );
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
 * @param {string | undefined} text
 */
function pin($, text) {
  try {
    $.ui.status(text);
  } catch {
    // As above.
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
async function askPerson($, { header, question, choices, ifTyped }) {
  try {
    // Without a screen, a program would answer in the person's place.
    if ((await $.session.surfaces()).length === 0) return "absent";
    const answer = await $.ui.ask(question, { header, options: choices });
    const [textChoice, runChoice, alwaysChoice] = choices;
    if (answer === runChoice) return "saidRun";
    if (answer === alwaysChoice) return "saidAlways";
    if (answer !== textChoice && answer.trim()) {
      tell(
        $,
        ifTyped.replace("%s", () => answer),
      );
      // Not awaited, because the prompt waits for this turn to end.
      $.prompt.submit({ text: answer, asUser: true }).catch(() => $.prompt.fill({ text: answer }).catch(() => {}));
    }
    return "saidText";
  } catch (error) {
    if (`${error}`.includes(WITHDRAWN)) return "silent";
    return `${error}`.includes(DISMISSED) ? "saidText" : "absent";
  }
}
