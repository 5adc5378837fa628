// One step of a turn: request a reply, put it to the binary, and carry out the verdict.

import { isInquiry } from "../verdict.js";
import { Arrival } from "./arrival.js";
import { inPlaceOf } from "./ending.js";
import { endReply } from "./fates.js";
import { askVerdict, describeReply } from "./question.js";
import { News } from "./session.js";
import { ReplyStream } from "./stream.js";
import { Unstreamed } from "./unstreamed.js";
import { Valve } from "./valve.js";

/** @import { ApiMessage, TurnStepChunk as Chunk, TurnStepInput, TurnStepResult as Result } from "claude-code" */
/** @import { Binary, HostCheck } from "../binary.js" */
/** @import { Action, Call, Dialog, Verdict } from "../verdict.js" */
/** @import { Phase, Session } from "./session.js" */
/** @import { Watch } from "./watch.js" */

/** @typedef {Verdict & { action: Action }} FinalVerdict */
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
    const { phase } = this.#turn;
    // The host fails a run only after replies that claim a call and have none.
    if (phase.kind === "failing" && phase.stepsLeft-- > 0) return yield* this.#claim(phase.failure.text);
    await this.#endLastReply();
    if (phase.kind !== "asking") this.#turn.phase = { kind: "flowing" };
    // A note after tool results would go out as a system message, which gateways drop.
    if (phase.kind === "warning" && this.#hasRetry) return yield* this.#claim(phase.advice);
    await this.#host.setJudged(false);
    // Not awaited yet: it is ready long before the model's first word.
    const watching = this.#session.watches.current(this.#binary, this.#session.id, this.#host.stat, this.#host.tell);
    for (;;) {
      const result = yield* this.#attempt(watching);
      if (result) return result;
    }
  }

  get #hasRetry() {
    return this.#session.describe(this.#input.agentId).retriesLeft > 0;
  }

  /** Looks at what the host made of the words that we left for its rows. */
  async #endLastReply() {
    const { retryWords, lead } = this.#agent.reply;
    if (retryWords) this.#session.mod.hasMissedAdvice = true;
    if (lead) this.#host.tell(lead);
    await endReply(this.#agent, this.#host.readContext);
  }

  /**
   * Has the host put `words` to the model, at no request.
   * @param {string} words
   */
  #claim(words) {
    this.#agent.reply.retryWords = words;
    this.#turn.retries.count("tool_use", false, true);
    return inPlaceOf(this.#emptyResult(), [], "tool_use");
  }

  /**
   * One request. It gives no result if the model is to be asked again within this step.
   * @param {Promise<Watch | undefined>} watching
   * @returns {AsyncGenerator<Chunk, Result | undefined>}
   */
  async *#attempt(watching) {
    const { retries, held } = this.#turn;
    const hasRetry = this.#hasRetry;
    const arrival = yield* this.#receive(watching, held !== undefined || !hasRetry);
    const verdict = yield* this.#judge(arrival);
    const action = verdict?.action;
    const staysAsItIs = !action || (action.kind === "pass" && !action.endsTurn);
    if (!hasRetry && (action?.kind === "ask" || (staysAsItIs && arrival.isBareClaim && retries.repay())))
      return undefined;
    const result = yield* action ? arrival.asJudged(action) : this.#unjudged(arrival);
    retries.count(result.stopReason ?? arrival.stopReason, result.toolUses.length > 0, action?.kind === "ask");
    if (verdict) await this.#speakAfterReply(verdict).catch((error) => this.#report(error));
    return result;
  }

  /**
   * A line before the model's last words would be missed, and on 2.1.287 a note splits a reply that is under way.
   * @param {FinalVerdict} verdict
   */
  async #speakAfterReply({ action, closing }) {
    closing.notices.forEach(this.#host.tell);
    if (closing.noteForParent) await this.#host.addNote(closing.noteForParent, this.#agent.parentId);
    if (action.kind === "warn" && this.#turn.phase.kind !== "warning")
      await this.#host.addNote(action.advice, this.#input.agentId);
  }

  /**
   * @param {Promise<Watch | undefined>} watching
   * @param {boolean} mayBeDiscarded
   * @returns {AsyncGenerator<Chunk, Arrival>}
   */
  async *#receive(watching, mayBeDiscarded) {
    const newValve = async () => this.#valve(await watching);
    const stream = new ReplyStream(this.#host, mayBeDiscarded);
    const { reply } = this.#agent;
    let result = this.#emptyResult();
    const chunks = this.#request((given) => (result = given));
    yield* stream.pass(chunks, newValve);
    const items = yield* stream.finish(result);
    const unstreamed = items && new Unstreamed(items, stream, result, reply, this.#host);
    const valve = unstreamed ? await unstreamed.feed(await newValve()) : (stream.valve ?? (await newValve()));
    if (valve) this.#session.watchedReplies++;
    this.#agent.model = result.usage?.model ?? this.#model;
    return new Arrival(stream, valve, result, unstreamed, reply, this.#session.mod.canEditRows);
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
    const { phase } = this.#turn;
    const fallback = phase.kind === "asking" ? phase.nextModel : null;
    this.#model = this.#input.model;
    if (phase.kind === "asking" && fallback) {
      phase.nextModel = null;
      const stream = this.#host.request({ ...this.#input, model: fallback.model });
      /** @type {Chunk[]} A refusal comes as the host's own items alone, and must not end the turn. */
      const opening = [];
      let hasBegun = false;
      for await (const chunk of stream) {
        opening.push(chunk);
        hasBegun ||= chunk.kind !== "engine";
        if (hasBegun) yield* opening.splice(0);
      }
      const result = await stream.result;
      // An answer that is not streamed comes that way too, but has a result.
      if (hasBegun || result.stopReason || this.#host.isInterrupted()) {
        this.#model = fallback.model;
        yield* opening;
        return onResult(result);
      }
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
   * @returns {AsyncGenerator<Chunk, FinalVerdict | undefined>}
   */
  async *#judge({ valve, result, unstreamed, hasFailed, isUnseen }) {
    const mayCostAnswer = hasFailed && isUnseen && this.#turn.held !== undefined && valve?.state !== "open";
    if (!valve || !(valve.awaitsVerdict || mayCostAnswer) || this.#host.isInterrupted()) return undefined;
    try {
      const subagent = await this.#host.findSubagent();
      Object.assign(this.#agent, { type: subagent?.type, parentId: subagent?.parentId });
      const reply = { ...describeReply(valve, result, this.#agent, hasFailed), isUnstreamed: unstreamed !== undefined };
      /** @param {boolean} [hasThinking] */
      const ask = (hasThinking) =>
        askVerdict({ ...reply, hasThinking }, this.#host, this.#binary, this.#session, this.#input.agentId);
      let verdict = await ask();
      if (verdict.action.kind === "lookForThinking" && unstreamed)
        verdict = await ask(this.#session.mod.canEditRows ? yield* unstreamed.lookForThinking() : true);
      const { action } = verdict;
      if (isInquiry(action)) throw new Error("the binary's answers disagree");
      await this.#takeNote(action, verdict);
      return { ...verdict, action };
    } catch (error) {
      this.#report(error);
      return undefined;
    }
  }

  /**
   * @param {Action} action
   * @param {Verdict} verdict
   */
  async #takeNote(action, { notices, memory, awaitedTools, isJudged }) {
    const { agentId } = this.#input;
    const { reply, turn, parentId } = this.#agent;
    const { canAdvise, hostRetries = 0 } = this.#session.mod;
    // Advice by a claim takes one of the host's retries. If that is the only one, the next ask would go with no advice.
    const warnsByClaim = canAdvise && hostRetries > 1;
    turn.mustSettle = memory !== null;
    // These can be refused, so they come first: a leak is hidden only once we know that we can act on it.
    if (action.kind === "ask" && action.advice && !canAdvise) await this.#host.addNote(action.advice, agentId);
    if (action.kind === "lose" && agentId) await this.#host.addNote(action.failure.noteForParent, parentId);
    await this.#host.setJudged(isJudged);
    Object.assign(turn, {
      memory,
      awaitedTools,
      news: new News(),
      phase: phaseAfter(action, turn.phase, warnsByClaim),
    });
    if (action.kind === "ask" && canAdvise) reply.retryWords = action.advice;
    if (action.kind === "lose") reply.retryWords = action.failure.text;
    if (action.kind === "repair") for (const repair of action.calls) reply.calls.set(repair.id, { repair });
    notices.forEach(this.#host.tell);
  }

  /**
   * Ends a reply that has no verdict. No text is lost and none runs.
   * @param {Arrival} arrival
   */
  #unjudged(arrival) {
    const { valve, result } = arrival;
    const { first = [], prose = "" } = this.#turn.held?.withdrawn ?? {};
    this.#turn.phase = { kind: "flowing" };
    if (this.#host.isInterrupted()) {
      // The host runs no process for a step that is interrupted, so the text is kept when the turn ends.
      this.#turn.interruptedLeak = valve?.dropLeak() ?? null;
      return arrival.asItCame();
    }
    if (first.length > 0 && arrival.isUnseen && result.toolUses.length === 0)
      return inPlaceOf(result, [[...first, result.answer].join("\n\n").trimEnd()], "end_turn");
    return arrival.asItCame(result.answer.includes(prose) ? "" : prose);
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

/**
 * @param {Action} action
 * @param {Phase} phase
 * @param {boolean} warnsByClaim
 * @returns {Phase}
 */
function phaseAfter(action, phase, warnsByClaim) {
  switch (action.kind) {
    case "wait":
      return phase;
    case "ask":
      return { kind: "asking", held: action.held, ifTurnFails: action.ifTurnFails, nextModel: action.nextModel };
    case "warn":
      return warnsByClaim ? { kind: "warning", advice: action.advice } : { kind: "flowing" };
    case "lose":
      return { kind: "failing", failure: action.failure, stepsLeft: STEPS_TO_FAIL };
    default:
      return { kind: "flowing" };
  }
}
