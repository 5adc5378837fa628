// One request to the model: send it, pass the reply through the valve, and carry out the verdict.

import { rewrite } from "./ending.js";
import { askVerdict, describeReply } from "./question.js";
import { asChunks, holdingOpening, LONGEST_HOLD_MS } from "./unstreamed.js";
import { Valve } from "./valve.js";

/** @import { ApiMessage, TurnStepChunk as Chunk, TurnStepInput, TurnStepResult } from "claude-code" */
/** @import { Binary, Call, Dialog, HostCheck, Verdict } from "../binary.js" */
/** @import { Session } from "./session.js" */

/** @typedef {"absent" | "silent" | "saidText" | "saidRun" | "saidAlways"} Answer */

/**
 * What a step needs of the host.
 * @typedef {object} Host
 * @property {(step: TurnStepInput) => AsyncIterable<Chunk> & { result: Promise<TurnStepResult> }} request
 * @property {() => boolean} isInterrupted
 * @property {(milliseconds: number) => Promise<unknown>} sleep It never rejects.
 * @property {(path: string) => Promise<{ size: number, mtimeMs: number }>} stat
 * @property {(text: string) => void} tell Shows the user a line. It never throws.
 * @property {(text: string, agentId: string | undefined) => Promise<unknown>} addNote For an agent's next request.
 * @property {() => Promise<{ type?: string, parentId?: string } | undefined>} findSubagent
 * @property {() => Promise<{ names: string[], isWhole: boolean }>} listTools
 * @property {() => Promise<ApiMessage[] | undefined>} readContext It never rejects.
 * @property {() => Promise<string>} projectFolder
 * @property {(dialog: Dialog) => Promise<Answer>} askPerson It never rejects.
 * @property {(isJudged: boolean) => Promise<void>} setJudged Tells our Stop hook whether to leave the reply alone.
 * @property {(call: Call) => Promise<HostCheck>} check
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
    this.#agent.endReply();
    await this.#host.setJudged(false);
    // Not awaited yet: it is ready long before the model's first word.
    const watching = this.#session.watches.current(this.#binary, this.#session.id, this.#host.stat, this.#host.tell);
    let result = this.#emptyResult();
    /** @type {Chunk[]} */
    const opening = [];
    const stream = this.#request((given) => (result = given));
    /** @type {Valve | undefined} */
    let valve;
    try {
      for await (const chunk of holdingOpening(stream, opening, () => this.#host.sleep(LONGEST_HOLD_MS))) {
        valve ??= this.#valve(await watching);
        if (valve) yield* await valve.pass(chunk);
        else yield chunk;
        // Leaving the loop ends the request, and with it the flood.
        if (valve?.state === "runaway") break;
      }
    } catch (error) {
      // The host would lose whatever we still held.
      yield* [...(valve?.release() ?? []), ...opening];
      throw error;
    }
    const replayed = this.#inPlaceOfSilence(result, valve);
    const isUnstreamed = opening.length > 0 && result.stopReason !== null;
    result = replayed ?? result;
    if (isUnstreamed || replayed) {
      valve = this.#valve(await watching);
      valve?.holdAll();
      for (const chunk of asChunks(result)) await valve?.pass(chunk);
    }
    if (valve) this.#session.watchedReplies++;
    const changed = valve?.awaitsVerdict ? await this.#judge(valve, result, replayed !== undefined) : undefined;
    if (changed) yield* changed.chunks;
    else if (replayed) yield* asChunks(replayed);
    else yield* isUnstreamed ? opening : [...(valve?.release() ?? []), ...opening];
    return changed?.result ?? result;
  }

  /**
   * If the model answers our question with nothing, the text that we cut would be lost. It then counts as given again.
   * @param {TurnStepResult} result
   * @param {Valve | undefined} valve
   * @returns {TurnStepResult | undefined}
   */
  #inPlaceOfSilence(result, valve) {
    const answer = this.#agent.questionedText;
    this.#agent.questionedText = undefined;
    const isSilent = result.answer.trim() === "" && result.toolUses.length === 0 && !valve?.thought;
    return answer && isSilent && result.stopReason === "end_turn" ? { ...result, answer } : undefined;
  }

  /** @param {import("./watch.js").Watch | undefined} watch Absent if the shield is off. */
  #valve(watch) {
    /** @type {import("./block.js").Peek} */
    const peek = (block, isWhole) => this.#binary.peek(block, isWhole, this.#agent.memory);
    return watch && new Valve(watch, peek, this.#agent.hasOpenIncident, (error) => this.#report(error));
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
   * The end of the reply as the verdict wants it, or nothing if it stays as it came. Never rejects: after any fault,
   * no text is lost and none runs.
   * @param {Valve} valve
   * @param {TurnStepResult} result
   * @param {boolean} isReplayed
   */
  async #judge(valve, result, isReplayed) {
    const blocks = valve.blocks.map((block) => block.content);
    try {
      const subagent = await this.#host.findSubagent();
      Object.assign(this.#agent, { type: subagent?.type, model: result.usage?.model ?? this.#model });
      const reply = describeReply(valve, result, this.#session, this.#agent, isReplayed);
      const verdict = await askVerdict(reply, this.#host, this.#binary, this.#session, this.#input.agentId);
      await this.#carryOut(verdict, subagent?.parentId);
      if (verdict.goOn && verdict.cut) this.#agent.questionedText = blocks.map(({ text }) => text).join("\n\n");
      const isChanged = verdict.cut || verdict.stopReason || !result.stopReason;
      return isChanged ? rewrite(valve, blocks, verdict, result) : undefined;
    } catch (error) {
      this.#report(error);
      if (result.stopReason) return undefined;
      // A request that we ended has no stop of its own.
      const stopReason = valve.calls.length > 0 ? "tool_use" : "end_turn";
      return rewrite(valve, blocks, { cut: null, run: [], goOn: null, stopReason }, result);
    }
  }

  /**
   * @param {Verdict} verdict
   * @param {string | undefined} parentId
   */
  async #carryOut(verdict, parentId) {
    const { run, note, nextModel, failure, notices } = verdict;
    const { agentId, turnId } = this.#input;
    this.#agent.mustSettle = verdict.memory !== null;
    // These can be refused, so they come first: a leak is hidden only once we know that we can act on it.
    if (note) await this.#host.addNote(note, agentId);
    if (failure && agentId) await this.#host.addNote(failure.noteForParent, parentId);
    await this.#host.setJudged(true);
    this.#session.remember(agentId, verdict);
    for (const call of run) this.#session.repaired.set(call.id, { ...call, agentId });
    this.#agent.nextModel = nextModel;
    this.#agent.failing = failure ? { ...failure, turn: turnId, stepsLeft: STEPS_TO_FAIL } : undefined;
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
