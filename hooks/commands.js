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
        // `-p` prints only the last command's output, and of a compaction only why it was skipped. The second one is.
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
    const { language } = await $.settings.read();
    const binary = new Binary((argv, init) => $.process.run(argv, init), $.plugin.root, options, language);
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
    const { language } = await $.settings.read();
    const binary = new Binary((argv, init) => $.process.run(argv, init), $.plugin.root, options, language);
    // An exception would let the host compact for real.
    const { edits, text } = await binary
      .clean(event.messages.map(describe))
      .catch((error) => ({ edits: [], text: binary.describe("commandFailed", error) }));
    if (edits.length === 0) return { skip: report || text };
    report = text;
    const texts = new Map(edits.map(({ index, text }) => [index, text]));
    /** @type {(message: SessionMessage, index: number) => SessionMessage[]} */
    const edited = (message, index) => {
      const text = texts.get(index);
      if (text === undefined) return [message];
      // Without its handle, the host builds the message from what is given here.
      return text || describe(message).hasTools ? [{ ...message, handle: undefined, text }] : [];
    };
    return { messages: event.messages.flatMap(edited) };
  });
}

/** @param {SessionMessage} message */
function describe({ role, text, toolUses, toolResults }) {
  return { role, text, hasTools: toolUses.length + (toolResults?.length ?? 0) > 0 };
}
