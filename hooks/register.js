// The mod: the shield and the slash commands. It moves chunks and asks the host; every decision is the binary's.

import { registerCommands } from "./commands.js";
import { registerShield } from "./shield/hooks.js";
import { Sessions } from "./shield/session.js";

/**
 * @param {import("claude-code").On} on
 * @param {import("claude-code").PluginOptions} options
 */
export const register = (on, options) => {
  const sessions = new Sessions();
  registerShield(on, options, sessions);
  registerCommands(on, options, sessions);
};
