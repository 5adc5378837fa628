// Stands in for Claude Code around the whole mod, for what the real host cannot show quickly: the dialog, agents that act
// at the same moment, and a binary that fails in mid-turn.

import { register } from "../../hooks/register.js";
import { newHome, runBinary } from "./harness.js";

const ORDER = "Please retry the tool call now.";
const RETRIES = 2;

const matches = (pattern, value) => {
  if (pattern instanceof RegExp) return pattern.test(value ?? "");
  if (Array.isArray(pattern)) return pattern.includes(value);
  if (typeof pattern !== "object") return pattern === value;
  return Object.entries(pattern).every(([key, part]) => matches(part, value?.[key]));
};

export class Host {
  /** What the next request would carry. */
  history = [];
  /** The calls that ran. */
  ran = [];
  notices = [];
  requests = 0;
  home = newHome();
  #hooks = [];

  /** `model` gives the `text` and the `calls` of the reply to each request, and `answer` plays the person. */
  constructor(model, { options = {}, answer } = {}) {
    this.model = model;
    const on = (name, ...rest) => {
      this.#hooks.push({ name, matcher: rest.length > 1 ? rest[0] : {}, hook: rest.at(-1) });
      return { catch() {} };
    };
    register(on, { language: "en", ...options });
    this.$ = {
      plugin: { root: "" },
      process: { run: async (argv, init) => runBinary(argv, init, this.home) },
      session: {
        id: () => new Promise((resolve) => setImmediate(resolve, "s")),
        version: async () => ({ version: "2.1.358" }),
        messages: async () => this.history,
        append: async ({ message }) => void this.history.push({ role: "user", content: message.content }),
        root: async () => "/",
        surfaces: async () => (answer ? ["terminal"] : []),
      },
      clock: { sleep: () => new Promise(() => {}), after: () => ({ cancel() {} }) },
      env: { set: async () => {} },
      settings: { read: async () => ({}) },
      fs: { stat: async () => ({}) },
      ui: { invalidate() {}, status() {}, log: (text) => this.notices.push(text), ask: answer },
      agent: { list: async () => [] },
      tool: {
        list: async () => ["Bash", "Read"].map((name) => ({ name })),
        check: (call) => this.#check(call, "toolcall-recover"),
      },
    };
  }

  /** Puts an event through the mod's hooks, down to `bottom`. */
  raise(name, event, bottom = () => ({}), plugin = "engine") {
    const hears = (hook) => hook.name === name || (hook.name === "tool.*" && name.startsWith("tool."));
    const hooks = this.#hooks.filter((hook) => hears(hook) && matches(hook.matcher, event));
    const extras = { origin: { plugin }, signal: { aborted: false }, is: (other) => other === name };
    const from = (at) => (event) =>
      at === hooks.length ? bottom(event) : hooks[at].hook(this.$, event, Object.assign(from(at + 1), extras));
    return from(0)(event);
  }

  /** Runs one turn, and gives its exit status and the last reply that stayed. */
  async turn(prompt, agentId) {
    await this.#append("prompt", "user", prompt, agentId);
    const outcome = await this.#loop(agentId);
    await this.raise("turn.complete", { agentId, isAborted: false });
    return outcome;
  }

  async #loop(agentId) {
    for (let claims = 0; claims <= RETRIES;) {
      const { text, calls, stop } = await this.step(agentId);
      if (stop === "tool_use" && calls.length === 0) {
        claims++;
        await this.#append("note", "user", ORDER, agentId);
        continue;
      }
      this.history.push({ role: "assistant", content: [...(text ? [{ type: "text", text }] : []), ...calls] });
      if (calls.length === 0) return { status: 0, answer: text };
      claims = 0;
      const results = [];
      for (const call of calls) results.push(await this.#run(call, agentId));
      this.history.push({ role: "user", content: results });
    }
    return { status: 1 };
  }

  /** What the mod makes of one step. */
  async step(agentId) {
    const reply = { text: "", calls: [], stop: null };
    for await (const chunk of this.raise("turn.step", { agentId, model: "m" }, () => this.#request())) {
      if (chunk.kind === "text") reply.text += chunk.text;
      if (chunk.kind === "tool") reply.calls.push({ type: "tool_use", id: chunk.id, name: chunk.name });
      if (chunk.kind === "input") reply.calls.at(-1).input = JSON.parse(chunk.json);
      if (chunk.kind === "stop") reply.stop = chunk.stopReason;
    }
    return reply;
  }

  #request() {
    const { text = "", calls = [] } = this.model(this.history);
    const stop = calls.length > 0 ? "tool_use" : "end_turn";
    this.requests++;
    const item = { kind: "engine" };
    const blocks = [
      ...(text ? [text.match(/[^]{1,50}/g).map((text) => ({ kind: "text", text }))] : []),
      ...calls.map(({ name, input }, at) => [
        { kind: "tool", name, id: `real${this.requests}_${at}` },
        { kind: "input", json: JSON.stringify(input) },
      ]),
    ];
    const body = blocks.flatMap((block, index) => [item, ...block.map((it) => ({ ...it, index })), item, item]);
    const chunks = [item, ...body, { kind: "stop", stopReason: stop, usage: null }, item];
    const result = {
      answer: text,
      toolUses: calls,
      stopReason: stop,
      usage: null,
    };
    return Object.assign(
      chunks.map((chunk) => ({ ...chunk })),
      { result },
    );
  }

  async #run({ id, name: tool, input }, agentId) {
    const answer = await this.raise("tool.call", { tool, tool_use_id: id, agentId, ...input }, async () => {
      await this.#check({ tool, input, tool_use_id: id });
      this.ran.push({ id, name: tool, input });
      return { text: "Fine." };
    });
    const isError = Boolean(answer.isError || answer.deny);
    return { type: "tool_result", tool_use_id: id, is_error: isError, content: answer.deny ?? answer.text };
  }

  #check(call, plugin) {
    return this.raise("tool.check", call, async () => ({ decision: "allow" }), plugin);
  }

  #append(door, role, text, agentId) {
    const event = { door, agentId, origin: { kind: "engine" }, message: { content: [{ type: "text", text }] } };
    return this.raise("session.append", event, ({ message }) => this.history.push({ role, content: message.content }));
  }
}
