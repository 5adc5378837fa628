// One request to the model: send it, pass the reply through the gate, and carry out the verdict.

import { rewrite } from "./ending.js";
import { Gate } from "./gate.js";

/** @import { TurnStepChunk as Chunk, TurnStepInput, TurnStepResult } from "claude-code" */
/** @import { Binary, Call, Verdict } from "../binary.js" */
/** @import { Session } from "./session.js" */

/**
 * What a step needs of the host.
 * @typedef {object} Host
 * @property {(step: TurnStepInput) => AsyncIterable<Chunk> & { result: Promise<TurnStepResult> }} request
 * @property {() => boolean} isInterrupted
 * @property {(path: string) => Promise<{ size: number, mtimeMs: number }>} stat
 * @property {(text: string) => void} tell Shows the user a line. It never throws.
 * @property {(text: string, agentId: string | undefined) => Promise<unknown>} addNote For an agent's next request.
 * @property {() => Promise<{ tools?: string[], permissionMode: string, subagent?: string, parentId?: string }>} describeAgent
 * @property {(calls: Call[]) => Promise<{ permissions: string[], context: string[] }>} fetchFacts
 * @property {(id: string, reason: string) => void} requireApproval
 */

/** The host retries a reply that claims a call and has none twice. One more is a margin. */
const STEPS_TO_FAIL = 3;

export class Step {
  #input;
  #host;
  #binary;
  #session;
  #agent;
  #model;

  /**
   * @param {TurnStepInput} input
   * @param {Host} host
   * @param {Binary} binary
   * @param {Session} session
   */
  constructor(input, host, binary, session) {
    this.#input = input;
    this.#host = host;
    this.#binary = binary;
    this.#session = session;
    this.#agent = session.agent(input.agentId);
    this.#model = input.model;
  }

  /** @returns {AsyncGenerator<Chunk, TurnStepResult>} */
  async *run() {
    const { failing } = this.#agent;
    if (failing?.turn === this.#input.turnId && failing.stepsLeft-- > 0) return yield* this.#fail(failing.text);
    this.#agent.failing = undefined;
    this.#agent.atStop = null;
    // Not awaited yet: it is ready long before the model's first word.
    const watching = this.#session.watches.current(this.#binary, this.#session.id, this.#host.stat, this.#host.tell);
    let result = this.#emptyResult();
    const stream = this.#request((given) => (result = given));
    /** @type {Gate | undefined} */
    let gate;
    try {
      for await (const chunk of stream) {
        const watch = gate ? undefined : await watching;
        if (watch) gate = new Gate(watch, this.#binary, this.#agent.memory !== null, (error) => this.#report(error));
        if (gate) yield* await gate.pass(chunk);
        else yield chunk;
        // Leaving the loop ends the request, and with it the flood.
        if (gate?.state === "runaway") break;
      }
    } catch (error) {
      // The host would lose whatever we still held.
      yield* gate?.release() ?? [];
      throw error;
    }
    if (!gate) return result;
    this.#session.watchedReplies++;
    this.#session.hasCalled ||= gate.calls.length > 0;
    const ending = gate.awaitsVerdict ? await this.#judge(gate, result) : { chunks: gate.release(), result };
    yield* ending.chunks;
    return ending.result;
  }

  /**
   * The reply's chunks: the fallback model's if it is its turn and it answers, or else those of the session's model.
   * @param {(result: TurnStepResult) => void} onResult
   */
  async *#request(onResult) {
    const fallback = this.#agent.nextModel;
    this.#agent.nextModel = null;
    if (fallback) {
      const stream = this.#host.request({ ...this.#input, model: fallback.model });
      /** @type {Chunk[]} A refusal comes as the host's own items alone, and must not end the turn. */
      const opening = [];
      for await (const chunk of stream) {
        opening.push(chunk);
        if (chunk.kind !== "engine") this.#model = fallback.model;
        if (this.#model === fallback.model) yield* opening.splice(0);
      }
      if ((opening.length === 0 && this.#model === fallback.model) || this.#host.isInterrupted())
        return onResult(await stream.result);
      this.#session.isFallbackRefused = true;
      this.#host.tell(fallback.refusalNotice);
    }
    const stream = this.#host.request(this.#input);
    for await (const chunk of stream) yield chunk;
    onResult(await stream.result);
  }

  /**
   * Never rejects: after any fault the held chunks go on as they came, and nothing runs.
   * @param {Gate} gate
   * @param {TurnStepResult} result
   */
  async #judge(gate, result) {
    const blocks = gate.blocks.map((block) => block.content);
    try {
      const { tools, parentId, ...agent } = await this.#host.describeAgent();
      const reply = {
        ...agent,
        blocks,
        calls: gate.calls,
        hasThinking: gate.hasThinking,
        stopReason: result.stopReason,
        isIntact: isSameText(blocks.map(({ text }) => text).join(""), result.answer),
        model: this.#model,
        session: this.#session.id,
        turn: this.#input.turnId,
        agent: this.#input.agentId,
        hasSessionCalled: this.#session.hasCalled,
        isFallbackRefused: this.#session.isFallbackRefused,
      };
      const question = { reply, tools, agentMemory: this.#agent.memory ?? {}, sessionMemory: this.#session.memory };
      let verdict = await this.#binary.filter(question);
      if (verdict.needs)
        verdict = await this.#binary.filter({ ...question, facts: await this.#host.fetchFacts(verdict.needs) });
      if (verdict.needs) throw new Error("the binary's answers disagree");
      await this.#carryOut(verdict, parentId);
      return rewrite(gate.held, blocks, verdict, result);
    } catch (error) {
      this.#report(error);
      // A request that we ended has no stop of its own.
      const stopReason = result.stopReason ?? (gate.calls.length > 0 ? "tool_use" : "end_turn");
      /** @type {Chunk[]} */
      const stop = result.stopReason ? [] : [{ kind: "stop", stopReason, usage: null }];
      return { chunks: gate.release().concat(stop), result: { ...result, stopReason } };
    }
  }

  /**
   * @param {Verdict} verdict
   * @param {string | undefined} parentId
   */
  async #carryOut({ run, note, atStop, nextModel, failure, notices, agentMemory, sessionMemory }, parentId) {
    const { agentId, turnId } = this.#input;
    if (note) await this.#host.addNote(note, agentId);
    if (failure && agentId) await this.#host.addNote(failure.noteForParent, parentId);
    for (const { id, approvalReason } of run) if (approvalReason) this.#host.requireApproval(id, approvalReason);
    Object.assign(this.#agent, { memory: agentMemory, atStop, nextModel });
    this.#agent.failing = failure ? { turn: turnId, text: failure.text, stepsLeft: STEPS_TO_FAIL } : undefined;
    this.#session.memory = sessionMemory;
    notices.forEach(this.#host.tell);
  }

  /**
   * The host fails a run only after replies that claim a call and have none. These cost no request.
   * @param {string} text
   * @returns {Generator<Chunk, TurnStepResult>}
   */
  *#fail(text) {
    yield { kind: "text", index: 0, text };
    yield { kind: "stop", stopReason: "tool_use", usage: null };
    return { ...this.#emptyResult(), answer: text, stopReason: "tool_use" };
  }

  /** @returns {TurnStepResult} */
  #emptyResult() {
    return {
      turnId: this.#input.turnId,
      index: this.#input.index,
      answer: "",
      toolUses: [],
      stopReason: null,
      usage: null,
    };
  }

  /** @param {unknown} error */
  #report(error) {
    this.#host.tell(this.#binary.describe("replyIsUnchecked", error));
  }
}

/**
 * The host puts white space of its own between blocks.
 * @param {string} ours
 * @param {string} hosts
 */
function isSameText(ours, hosts) {
  return ours.replace(/\s+/g, "") === hosts.replace(/\s+/g, "");
}
