// One step of a turn: request a reply, put it to the binary, and carry out the verdict.

import { Arrival } from "./arrival.js";
import { inPlaceOf } from "./ending.js";
import { endReply } from "./fates.js";
import { askVerdict, describeReply } from "./question.js";
import { News } from "./session.js";
import { ReplyStream } from "./stream.js";
import { Unstreamed } from "./unstreamed.js";
import { Valve } from "./valve.js";

/** @import { ApiMessage, TurnStepChunk as Chunk, TurnStepInput, TurnStepResult as Result } from "claude-code" */
/** @import { Binary, Call, Dialog, HostCheck, Verdict } from "../binary.js" */
/** @import { Session } from "./session.js" */
/** @import { Watch } from "./watch.js" */

/** @typedef {"absent" | "silent" | "saidText" | "saidRun" | "saidAlways"} Answer */

/**
 * What a step needs of the host.
 * @typedef {object} Host
 * @property {(step: TurnStepInput) => AsyncIterable<Chunk> & { result: Promise<Result> }} request
 * @property {() => boolean} isInterrupted
 * @property {(milliseconds: number) => Promise<unknown>} sleep It never rejects.
 * @property {(milliseconds: number) => { over: Promise<undefined>, cancel: () => void }} wait Costs the hook no time.
 * @property {(path: string) => Promise<{ size: number, mtimeMs: number }>} stat
 * @property {(text: string) => void} tell Shows the user a line. It never throws.
 * @property {(text: string | undefined) => void} pin Shows a line under the prompt, or removes it. It never throws.
 * @property {(text: string, agentId: string | undefined) => Promise<unknown>} addNote For an agent's next request.
 * @property {() => Promise<{ type?: string, parentId?: string } | undefined>} findSubagent
 * @property {() => Promise<{ names: string[], isWhole: boolean }>} listTools
 * @property {() => Promise<ApiMessage[] | undefined>} readContext It never rejects.
 * @property {() => Promise<string>} projectFolder
 * @property {(dialog: Dialog) => Promise<Answer>} askPerson It never rejects.
 * @property {(isJudged: boolean) => Promise<void>} setJudged Tells our Stop hook whether to leave the reply alone.
 * @property {(call: Call) => Promise<HostCheck>} check
 */

/** No host retries a reply that claims a call and has none more than twice. One more is a margin. */
const STEPS_TO_FAIL = 3;

export class Step {
  #input;
  #host;
  #binary;
  #session;
  #agent;
  #turn;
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
    this.#turn = this.#agent.turn;
    this.#model = input.model;
  }

  /** @returns {AsyncGenerator<Chunk, Result>} */
  async *run() {
    const turn = this.#turn;
    // The host fails a run only after replies that claim a call and have none.
    if (turn.failing && turn.failing.stepsLeft-- > 0) return yield* this.#claim(turn.failing.text);
    turn.failing = null;
    await endReply(this.#agent, this.#host.readContext);
    const { warning } = turn;
    turn.warning = null;
    // A note after tool results would go out as a system message, which gateways drop.
    if (warning) return yield* this.#claim(warning);
    await this.#host.setJudged(false);
    // Not awaited yet: it is ready long before the model's first word.
    const watching = this.#session.watches.current(this.#binary, this.#session.id, this.#host.stat, this.#host.tell);
    for (;;) {
      const result = yield* this.#attempt(watching);
      if (!result) continue;
      turn.claims = result.toolUses.length > 0 ? 0 : turn.claims + Number(result.stopReason === "tool_use");
      return result;
    }
  }

  /**
   * Has the host put `words` to the model, at no request.
   * @param {string} words
   */
  #claim(words) {
    this.#agent.reply.retryWords = words;
    this.#turn.claims++;
    return inPlaceOf(this.#emptyResult(), [], "tool_use");
  }

  /**
   * One request. It gives no result if the model is to be asked again within this step.
   * @param {Promise<Watch | undefined>} watching
   * @returns {AsyncGenerator<Chunk, Result | undefined>}
   */
  async *#attempt(watching) {
    const turn = this.#turn;
    const hasRetry = this.#session.describe(this.#input.agentId).retriesLeft > 0;
    const arrival = yield* this.#receive(watching, turn.withdrawn !== null || !hasRetry);
    const verdict = yield* this.#judge(arrival);
    if (!verdict) return yield* this.#unjudged(arrival);

    const owed = turn.withdrawn ?? [];
    const texts = arrival.blocks.map(({ text }) => text);
    const isFirstWithWords = verdict.asks && owed.length === 0 && texts.some((text) => text.trim());
    turn.withdrawn = verdict.isAskOpen ? (isFirstWithWords ? texts : owed) : null;
    if (verdict.givesBack && owed.length > 0 && arrival.isUnseen)
      return yield* inPlaceOf(arrival.result, owed, "end_turn");
    if (verdict.asks && !hasRetry) return undefined;
    return yield* arrival.asJudged(verdict, this.#session.mod.canAdvise);
  }

  /**
   * @param {Promise<Watch | undefined>} watching
   * @param {boolean} mayBeDiscarded
   * @returns {AsyncGenerator<Chunk, Arrival>}
   */
  async *#receive(watching, mayBeDiscarded) {
    const newValve = async () => this.#valve(await watching);
    const stream = new ReplyStream(this.#host, mayBeDiscarded);
    let result = this.#emptyResult();
    const chunks = this.#request((given) => (result = given));
    yield* stream.pass(chunks, newValve);
    const isUnstreamed = stream.opening.length > 0 && result.stopReason !== null;
    const unstreamed = isUnstreamed ? new Unstreamed(stream, result, this.#agent.reply, this.#host) : undefined;
    const valve = unstreamed ? await unstreamed.feed(await newValve()) : (stream.valve ?? (await newValve()));
    if (valve) this.#session.watchedReplies++;
    this.#agent.model = result.usage?.model ?? this.#model;
    return new Arrival(stream, valve, result, unstreamed);
  }

  /** @param {Watch | undefined} watch Absent if the shield is off. */
  #valve(watch) {
    /** @type {import("./block.js").Peek} */
    const peek = (block, isWhole) => this.#binary.peek(block, isWhole, this.#session.describe(this.#input.agentId));
    /** @param {string} id */
    const onCall = (id) => this.#agent.reply.calls.set(id, {});
    return (
      watch && new Valve(watch, this.#turn.hasOpenIncident, { peek, onCall, onFault: (error) => this.#report(error) })
    );
  }

  /**
   * The reply's chunks: the fallback model's if it is its turn and it answers, or else those of the session's model.
   * @param {(result: Result) => void} onResult
   */
  async *#request(onResult) {
    const fallback = this.#turn.nextModel;
    this.#turn.nextModel = null;
    this.#model = this.#input.model;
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
   * The verdict, once the mod has taken note of it. It gives none for a reply that needs none, and after any fault.
   * @param {Arrival} arrival
   * @returns {AsyncGenerator<Chunk, Verdict | undefined>}
   */
  async *#judge({ valve, result, unstreamed, hasFailed, isUnseen }) {
    const mayCostAnswer = hasFailed && isUnseen && this.#turn.withdrawn !== null && valve?.state !== "open";
    if (!valve || !(valve.awaitsVerdict || mayCostAnswer) || this.#host.isInterrupted()) return undefined;
    try {
      const subagent = await this.#host.findSubagent();
      this.#agent.type = subagent?.type;
      const reply = { ...describeReply(valve, result, this.#agent, hasFailed), isUnstreamed: unstreamed !== undefined };
      /** @param {boolean} [hasThinking] */
      const ask = (hasThinking) =>
        askVerdict({ ...reply, hasThinking }, this.#host, this.#binary, this.#session, this.#input.agentId);
      let verdict = await ask();
      if (verdict.needsThinking && unstreamed)
        verdict = await ask(this.#session.mod.canAdvise ? yield* unstreamed.lookForThinking() : true);
      await this.#carryOut(verdict, subagent?.parentId);
      return verdict;
    } catch (error) {
      this.#report(error);
      return undefined;
    }
  }

  /**
   * @param {Verdict} verdict
   * @param {string | undefined} parentId
   */
  async #carryOut(verdict, parentId) {
    const { run, asks, advice, nextModel, failure, notices, memory, awaitedTools, isJudged } = verdict;
    // A warning must leave the host a retry for what may follow it.
    const warning = !asks && (this.#session.mod.hostRetries ?? 0) > 1 ? advice : null;
    const note = verdict.note ?? (asks || warning ? null : advice);
    const { agentId } = this.#input;
    const { reply, turn } = this.#agent;
    turn.mustSettle = memory !== null;
    // These can be refused, so they come first: a leak is hidden only once we know that we can act on it.
    if (note) await this.#host.addNote(note, agentId);
    if (failure && agentId) await this.#host.addNote(failure.noteForParent, parentId);
    await this.#host.setJudged(isJudged);
    const failing = failure && { ...failure, stepsLeft: STEPS_TO_FAIL };
    Object.assign(turn, { memory, awaitedTools, nextModel, warning, failing, news: new News() });
    reply.retryWords = asks ? advice : (failure?.text ?? null);
    for (const repair of run) reply.calls.set(repair.id, { repair });
    notices.forEach(this.#host.tell);
  }

  /**
   * Ends a reply that has no verdict. No text is lost and none runs.
   * @param {Arrival} arrival
   */
  #unjudged(arrival) {
    const { valve, result } = arrival;
    const owed = this.#turn.withdrawn ?? [];
    this.#turn.withdrawn = null;
    if (this.#host.isInterrupted()) {
      // The host runs no process for a step that is interrupted, so the text is kept when the turn ends.
      this.#turn.interruptedLeak = valve?.dropLeak() ?? null;
    } else if (owed.length > 0 && arrival.isUnseen && result.toolUses.length === 0) {
      return inPlaceOf(result, [[...owed, result.answer].join("\n\n").trimEnd()], "end_turn");
    }
    return arrival.asItCame();
  }

  /** @returns {Result} */
  #emptyResult() {
    const { turnId, index } = this.#input;
    return { turnId, index, answer: "", toolUses: [], stopReason: null, usage: null };
  }

  /**
   * Tells the user of a fault, and says whether it is one.
   * @param {unknown} error
   */
  #report(error) {
    if (this.#host.isInterrupted()) return false;
    this.#host.tell(this.#binary.describe("replyIsUnchecked", error));
    return true;
  }
}
