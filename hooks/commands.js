// Answers the slash commands with no model and no shell. A host with no mods runs `commands/*.md` instead.

import { Binary } from "./binary.js";
import { isAtLeast } from "./version.js";

/** @import { EngineInterface, On, PluginOptions } from "claude-code" */
/** @import { Sessions } from "./shield/session.js" */

const PREFIX = "toolcall-recover:";
const COMMANDS = ["doctor", "scan", "report", "notes", "show", "sample", "status", "clean", "pause", "resume"];
/** The last line that `clean` prints. */
const RESUME = /^claude --resume ([0-9a-f-]+)$/;
/** Earlier hosts ignore `isTextDisplayOnly`, and send a command's output with the next prompt. */
const KEEPS_OUTPUT_FROM_MODEL = "2.1.328";
const TRIES_TO_MOVE = 20;
const PAUSE_MS = 50;

/**
 * @param {On} on
 * @param {PluginOptions} options
 * @param {Sessions} sessions
 */
export function registerCommands(on, options, sessions) {
  on("command.run", async ($, event, next) => {
    const name = COMMANDS.find((name) => event.command === PREFIX + name);
    if (!name) return next(event);
    const binary = binaryFor($, options);
    const session = sessions.get(await $.session.id());
    const { version } = await $.session.version().catch(() => ({ version: undefined }));
    const host = { isManaged: await isManaged($), showsModel: !isAtLeast(version, KEEPS_OUTPUT_FROM_MODEL) };
    const { output, asides, exitCode } = await binary
      .command(name, event.args, session, host)
      .catch((error) => ({ output: "", asides: binary.describe("commandFailed", error), exitCode: 3 }));
    session.watches.forget();
    const text = [asides, output].filter(Boolean).join("\n");
    const isDrawn = (await $.session.surfaces()).length > 0;
    if (name === "clean" && event.args.trim() === "" && isDrawn) moveIntoCopy($, output);
    // The host puts the plugin's name in front, so the output starts on a line of its own.
    return { text: `\n${isDrawn ? fenced(text) : text}`, exitCode, isTextDisplayOnly: true };
  });
}

/**
 * The host draws a command's output as Markdown, which would eat underscores and backslashes.
 * @param {string} text
 */
function fenced(text) {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `${fence}text\n${text}\n${fence}`;
}

/**
 * @param {EngineInterface} $
 * @param {string} output What `clean` printed.
 */
function moveIntoCopy($, output) {
  const lines = output.split("\n");
  const id = lines.at(-1)?.match(RESUME)?.[1];
  if (!id) return;
  // The host refuses to load a session until the command is over, and its rows have passed every hook.
  const move = (/** @type {number} */ triesLeft) =>
    $.clock.after(PAUSE_MS, async () => {
      // Only a terminal can be moved. Elsewhere the command to resume stays on screen.
      const loaded = await $.session.load({ id }).catch(() => undefined);
      if (loaded?.id) $.ui.log(lines[0] ?? "");
      else if (triesLeft > 1) move(triesLeft - 1);
    });
  move(TRIES_TO_MOVE);
}

/**
 * Whether there are managed settings. Those that would limit the plugin have kept this mod from loading.
 * @param {EngineInterface} $
 */
async function isManaged($) {
  const policy = await $.settings.read({ source: "policy" }).catch(() => undefined);
  return Object.keys(policy ?? {}).length > 0;
}

/**
 * @param {EngineInterface} $
 * @param {PluginOptions} options
 */
function binaryFor($, options) {
  /** @type {import("./binary.js").Runner} */
  const runner = {
    run: (argv, init) => $.process.run(argv, init),
    pluginFolder: $.plugin.root,
    projectFolder: () => $.session.root(),
    readSettings: () => $.settings.read(),
  };
  return new Binary(runner, options);
}
