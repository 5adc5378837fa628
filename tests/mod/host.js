// Stands in for Claude Code around the whole mod. It keeps to what `docs/host.md` says of a turn.

import { register } from "../../hooks/register.js";
import { newHome, runBinary } from "./harness.js";

const ORDER = "Please retry the tool call now.";
const STOP_HOOK_CAP = 8;

const matches = (pattern, value) => {
  if (pattern instanceof RegExp) return pattern.test(value ?? "");
  if (typeof pattern !== "object") return pattern === value;
  return Object.entries(pattern).every(([key, part]) => matches(part, value?.[key]));
};

/** A call is invalid or denied if its arguments say so. */
const fateOf = (input) => JSON.stringify(input).match(/invalid|denied/)?.[0];

export class Host {
  /** What the next request would carry. */
  history = [];
  /** The calls that ran. */
  ran = [];
  notices = [];
  /** Each request's reply, each call that ran, and each time that the turn went on, in order. */
  events = [];
  home = newHome();
  #hooks = [];

  /**
   * `model` gives the reply to each request: its `text`, `thinking` and `calls`, and `stop` unless it is the usual
   * one. A reply that `fails` is an API error.
   */
  constructor(model, { version = "2.1.358", tools = ["Bash", "Read"], options = {}, ...quirks } = {}) {
    Object.assign(this, { model, retries: version === "2.1.358" ? 2 : 1, ...quirks });
    const on = (name, ...rest) => {
      const isSkipped = name === "session.append" && quirks.skipsRowHooks;
      if (!isSkipped) this.#hooks.push({ name, matcher: rest.length > 1 ? rest[0] : {}, hook: rest.at(-1) });
      return { catch() {} };
    };
    register(on, { language: "en", ...options });
    this.$ = {
      plugin: { root: "" },
      process: { run: async (argv, init) => runBinary(argv, init, this.home) },
      session: {
        id: () => new Promise((resolve) => setImmediate(resolve, "s")),
        version: async () => ({ version }),
        messages: async () => this.history,
        append: async ({ message }) => void this.history.push({ role: "user", content: message.content }),
        root: async () => "/",
        surfaces: async () => (quirks.answer ? ["terminal"] : []),
      },
      clock: { sleep: () => new Promise(() => {}), after: () => ({ cancel() {} }) },
      env: { set: async (_, list) => void (this.judged = list) },
      settings: { read: async () => ({}) },
      fs: { stat: async () => ({}) },
      ui: { invalidate() {}, status() {}, log: (text) => this.notices.push(text), ask: quirks.answer },
      agent: { list: async () => [] },
      tool: {
        list: async () => tools.map((name) => ({ name })),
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
    let [claims, nudges, blocks, answer] = [0, 0, 0, ""];
    for (;;) {
      const { text, calls, stop } = await this.step(agentId);
      if (!stop) return { status: 1 };
      if (stop === "tool_use" && calls.length === 0) {
        if (claims++ === this.retries) return { status: 1 };
        await this.#append("note", "user", ORDER, agentId);
        continue;
      }
      answer = text;
      const content = [...(text ? [{ type: "text", text }] : []), ...calls];
      if (content.length > 0) this.history.push({ role: "assistant", content });
      if (calls.length > 0) {
        [claims, nudges, blocks] = [0, 0, 0];
        const results = [];
        for (const call of calls) results.push(await this.#run(call, agentId));
        this.history.push({ role: "user", content: results });
      } else if (stop === "refusal" || !text) {
        if (nudges++ > 0) return { status: Number(stop === "refusal"), answer };
      } else if (this.hasStopHookThatBlocks && blocks++ < STOP_HOOK_CAP) {
        claims = 0;
      } else {
        return { status: 0, answer };
      }
    }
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
    this.events.push({ passed: reply });
    return reply;
  }

  #request() {
    const reply = this.model(this.history);
    const { text = "", thinking, calls = [], fails, stop = calls.length > 0 ? "tool_use" : "end_turn" } = reply;
    this.events.push({ reply });
    const item = { kind: "engine" };
    const blocks = [
      ...(thinking ? [[{ kind: "thinking", text: thinking }]] : []),
      ...(text ? [text.match(/[^]{1,50}/g).map((text) => ({ kind: "text", text }))] : []),
      ...calls.map(({ name, input }, at) => [
        { kind: "tool", name, id: `real${this.events.length}_${at}` },
        { kind: "input", json: JSON.stringify(input) },
      ]),
    ];
    const body = blocks.flatMap((block, index) => [item, ...block.map((it) => ({ ...it, index })), item, item]);
    const chunks = fails ? [item, item] : [item, ...body, { kind: "stop", stopReason: stop, usage: null }, item];
    const result = {
      answer: text,
      toolUses: calls,
      stopReason: fails || blocks.length === 0 ? null : stop,
      usage: null,
    };
    return Object.assign(
      chunks.map((chunk) => ({ ...chunk })),
      { result },
    );
  }

  async #run({ id, name: tool, input }, agentId) {
    const answer = await this.raise("tool.call", { tool, tool_use_id: id, agentId, ...input }, async () => {
      const isAllowed =
        fateOf(input) !== "invalid" && (await this.#check({ tool, input, tool_use_id: id })).decision === "allow";
      if (!isAllowed) return { isError: true, text: "Refused." };
      this.ran.push({ id, name: tool, input });
      this.events.push({ ran: this.ran.at(-1) });
      return { text: "Fine." };
    });
    const isError = Boolean(answer.isError || answer.deny);
    return { type: "tool_result", tool_use_id: id, is_error: isError, content: answer.deny ?? answer.text };
  }

  #check(call, plugin) {
    const decide = async ({ input }) => ({ decision: fateOf(input) === "denied" ? "deny" : "allow" });
    return this.raise("tool.check", call, decide, plugin);
  }

  #append(door, role, text, agentId) {
    const event = { door, agentId, origin: { kind: "engine" }, message: { content: [{ type: "text", text }] } };
    return this.raise("session.append", event, ({ message }) => this.history.push({ role, content: message.content }));
  }
}
