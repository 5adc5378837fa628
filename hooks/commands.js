// Answers the slash commands with no model and no shell. A host with no mods runs `commands/*.md` instead.

import { Binary } from "./binary.js";
import { textsIn } from "./content.js";
import { ADVICE_TAG } from "./messages.js";

/** @import { ApiMessage, On, PluginOptions, SessionMessage } from "claude-code" */
/** @import { Sessions } from "./shield/session.js" */

const PREFIX = "toolcall-recover:";
const COMMANDS = ["doctor", "scan", "report", "show", "sample", "status", "clean", "pause", "resume"];
/** A session can be rewritten only by compacting it. These instructions mark the compaction as ours. */
const CLEANING = "toolcall-recover:clean";

/**
 * @param {On} on
 * @param {PluginOptions} options
 * @param {Sessions} sessions
 */
export function registerCommands(on, options, sessions) {
  /** What the last cleaning removed, until that has been said. */
  let report = "";
  /** @type {(() => Promise<void>) | undefined} */
  let atNextRow;

  on("command.run", async ($, event, next) => {
    const name = COMMANDS.find((name) => event.command === PREFIX + name);
    if (!name) return next(event);
    if (name === "clean" && event.args.trim() === "") {
      const compact = () => $.command.run({ command: "compact", args: CLEANING });
      const isHeadless = (await $.session.surfaces()).length === 0;
      const clean = async () => {
        // `-p` prints only the last command's output, and of a compaction only why it was skipped. So a second
        // compaction follows, which is skipped and gives the report as its reason.
        await Promise.all([compact(), isHeadless && compact()]);
        if (report && !isHeadless) $.ui.log(report);
        report = "";
      };
      // The host refuses to start a command from within one. `-p` can exit before a timer fires, but it waits while
      // the command's row is stored. A terminal stores no such row.
      if (isHeadless) atNextRow = clean;
      else $.clock.after(0, clean);
      return {};
    }
    const binary = new Binary(
      (argv, init) => $.process.run(argv, init),
      $.plugin.root,
      options,
      () => $.settings.read(),
    );
    const session = sessions.get(await $.session.id());
    const output = await binary
      .command(name, event.args, session)
      .catch((error) => ({ text: binary.describe("commandFailed", error), exitCode: 3 }));
    session.watches.forget();
    return { ...output, isTextDisplayOnly: true };
  });

  on("session.append", { door: "command" }, (_, event, next) => {
    void atNextRow?.();
    atNextRow = undefined;
    return next(event);
  });

  on("session.compact", async ($, event, next) => {
    if (event.instructions !== CLEANING) return next(event);
    const binary = new Binary(
      (argv, init) => $.process.run(argv, init),
      $.plugin.root,
      options,
      () => $.settings.read(),
    );
    // An exception would let the host compact for real.
    const { edits, text } = await $.session
      .messages({ as: "api" })
      .then((context) => binary.clean(describe(event.messages, context)))
      .catch((error) => ({ edits: [], text: binary.describe("commandFailed", error) }));
    if (edits.length === 0) return { skip: report || text };
    report = text;
    const texts = new Map(edits.map(({ index, text }) => [index, text]));
    /** @type {(message: SessionMessage, index: number) => SessionMessage[]} */
    const edited = (message, index) => {
      const text = texts.get(index);
      if (text === undefined) return [message];
      // Without its handle, the host builds the message from what is given here.
      return text || hasTools(message) ? [{ ...message, handle: undefined, text }] : [];
    };
    return { messages: event.messages.flatMap(edited) };
  });
}

/** @param {SessionMessage} message */
function hasTools({ toolUses, toolResults }) {
  return toolUses.length + (toolResults?.length ?? 0) > 0;
}

/**
 * The messages as the binary wants them. The host lists none for our advice, which rides with the message before it,
 * so that message is looked up in `context`, where the advice does show.
 * @param {readonly SessionMessage[]} messages
 * @param {ApiMessage[]} context
 */
function describe(messages, context) {
  const listed = messages.flatMap(({ text, toolResults = [] }) => [text, ...toolResults.map(({ text }) => text)]);
  const quotations = listed.filter((text) => text.includes(ADVICE_TAG));
  /** @type {Set<unknown>} The texts and the ids of the tool results that advice follows. */
  const advised = new Set();
  let last;
  for (const { role, content } of context) {
    for (const block of content) {
      if (role === "assistant" || block.type === "tool_result") last = block.text ?? block.tool_use_id;
      // Advice that follows a tool result is folded into it.
      const isAdvice = (/** @type {string} */ text) =>
        text.includes(ADVICE_TAG) && !quotations.some((quotation) => text.includes(quotation));
      if (role !== "assistant" && textsIn(block).some(isAdvice)) advised.add(last);
    }
  }
  return messages.map((message) => {
    const { role, text, toolResults = [] } = message;
    const isAdvised = role === "assistant" ? advised.has(text) : toolResults.some((it) => advised.has(it.tool_use_id));
    return { role, text, hasTools: hasTools(message), isAdvised };
  });
}
