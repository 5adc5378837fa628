// The mod: the shield and the slash commands. It moves chunks and asks the host; every decision is the binary's.
//
// The host allows `$` to be used only in the file that receives it, so each file registers its own hooks.

import { registerCommands } from "./commands.js";
import { registerCalls } from "./shield/calls.js";
import { Sessions } from "./shield/session.js";
import { registerStops } from "./shield/stops.js";
import { registerTurns } from "./shield/turns.js";

/**
 * @param {import("claude-code").On} on
 * @param {import("claude-code").PluginOptions} options
 */
export const register = (on, options) => {
  const sessions = new Sessions();
  registerTurns(on, options, sessions);
  registerCalls(on, options, sessions);
  registerStops(on, sessions);
  registerCommands(on, options, sessions);
};
