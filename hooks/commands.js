// Answers the slash commands with no model and no shell. A host with no mods runs `commands/*.md` instead.

import { Binary } from "./binary.js";

/** @import { On, PluginOptions, SessionMessage } from "claude-code" */
/** @import { Sessions } from "./shield/session.js" */

const PREFIX = "toolcall-recover:";
const COMMANDS = ["doctor", "scan", "report", "show", "status", "clean", "pause", "resume"];
/** A session can be rewritten only by compacting it. These instructions mark the compaction as ours. */
const CLEANING = "toolcall-recover:clean";

/**
 * @param {On} on
 * @param {PluginOptions} options
 * @param {Sessions} sessions
 */
export function registerCommands(on, options, sessions) {
  /** What the last cleaning said it removed. */
  let report = "";

  on("command.run", async ($, event, next) => {
    // Under `-p`, only the last command's output is printed.
    if (event.command === "compact" && event.args === CLEANING) {
      await next(event);
      return { text: report, isTextDisplayOnly: true };
    }
    const name = COMMANDS.find((name) => event.command === PREFIX + name);
    if (!name) return next(event);
    const binary = new Binary(
      (argv, init) => $.process.run(argv, init),
      $.plugin.root,
      options,
      (await $.settings.read()).language,
    );
    const session = sessions.get(await $.session.id());
    try {
      if (name !== "clean" || event.args.trim() !== "") {
        const output = await binary.command(name, event.args, session);
        session.watches.forget();
        return { ...output, isTextDisplayOnly: true };
      }
      const messages = await $.session.messages();
      const { edits, text } = await binary.clean(messages.map(describe));
      if (edits.length === 0) return { text, isTextDisplayOnly: true };
      report = text;
      session.edits = new Map(edits.map(({ index, text }) => [index, { text, was: messages[index]?.text }]));
      // The host refuses to start a command from within one.
      $.clock.after(0, () => $.command.run({ command: "compact", args: CLEANING }));
      return {};
    } catch (error) {
      return { text: binary.describe("commandFailed", error), exitCode: 3, isTextDisplayOnly: true };
    }
  });

  on("session.compact", async ($, event, next) => {
    if (event.instructions !== CLEANING) return next(event);
    const { edits } = sessions.get(await $.session.id());
    /** @type {(message: SessionMessage, index: number) => SessionMessage[]} */
    const edited = (message, index) => {
      const edit = edits.get(index);
      if (!edit || edit.was !== message.text) return [message];
      // Without its handle, the host builds the message from what is given here.
      return edit.text || describe(message).hasTools ? [{ ...message, handle: undefined, text: edit.text }] : [];
    };
    return { messages: event.messages.flatMap(edited) };
  });
}

/** @param {SessionMessage} message */
function describe({ role, text, toolUses, toolResults }) {
  return { role, text, hasTools: toolUses.length + (toolResults?.length ?? 0) > 0 };
}
