// The mod: the shield and the slash commands. It holds text back, moves chunks and asks the host. What becomes of a
// reply is the binary's decision.
//
// It uses no `classic.*` hook, since managed settings keep those from a user's mod. The host allows `$` to be used only
// in the file that receives it, so each file registers its own hooks.

import { registerCommands } from "./commands.js";
import { registerCalls } from "./shield/calls.js";
import { registerRows } from "./shield/rows.js";
import { Sessions } from "./shield/session.js";
import { registerTurns } from "./shield/turns.js";

/**
 * @param {import("claude-code").On} on
 * @param {import("claude-code").PluginOptions} options
 */
export const register = (on, options) => {
  const sessions = new Sessions();
  registerTurns(on, options, sessions);
  registerCalls(on, options, sessions);
  registerRows(on, sessions);
  registerCommands(on, options, sessions);
};
