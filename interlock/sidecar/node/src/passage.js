// One tool call's way through the guard: admit the call, then deliver its result or its error.

import { types } from "node:util";
import { BlockedError, Verdict, failure, unchecked } from "./decisions.js";
import { RemoteEngine, checkEnforcement } from "./engine.js";
import { isPlain, isStream } from "./forms.js";
import { currentSpan } from "./spans.js";
import { checkedStream } from "./streams.js";
import { encode, graft, refusalFor, snapshot } from "./values.js";

let defaultEngine;

/** The common options, checked and with their defaults. */
export function settingsOf({ engine, enforcement = "blocking", principal, labels, approver, onNotice } = {}) {
  engine ??= defaultEngine ??= new RemoteEngine();
  if (typeof engine.sendSync !== "function") throw new TypeError("engine must be a RemoteEngine");
  if (approver != null && typeof approver !== "function") throw new TypeError("approver must be a function");
  if (onNotice != null && typeof onNotice !== "function") throw new TypeError("onNotice must be a function");
  checkEnforcement(enforcement);
  return { engine, enforcement, principal, labels: encode(labels ?? undefined), approver, onNotice };
}

/** Every method throws BlockedError where the policy says so. */
export class Passage {
  #settings;
  #action;
  #tool;
  #span;
  #args; // as they go with the result
  #notes;

  constructor(settings, action, tool = undefined, span = currentSpan()) {
    this.#settings = settings;
    this.#action = action;
    this.#tool = tool;
    this.#span = span;
  }

  /** What the model should be told, if the call or the result was rewritten or warned of. */
  get notice() {
    return this.#notes && `[Interlock] ${[...this.#notes].join(" ")}`;
  }

  /** Note a sentence for the model, once. A warning that nobody listens for goes to the process. */
  note(sentence, isWarning) {
    if ((this.#notes ??= new Set()).has(sentence)) return;
    this.#notes.add(sentence);
    const { onNotice } = this.#settings;
    if (onNotice) onNotice(`[Interlock] ${sentence}`, this.#action);
    else if (isWarning) process.emitWarning(JSON.stringify(`${this.#action}: ${sentence}`), "InterlockWarning");
  }

  /** The arguments to call the tool with. */
  async admit(given) {
    const args = this.remember(given);
    const event = this.#event();
    const decision = await this.#send("send", "event", event);
    if (decision.verdict === Verdict.ALLOW && !("modified_args" in decision)) return args;
    return this.#admitted(args, event, decision, await this.#approval(event, decision));
  }

  admitSync(given) {
    const args = this.remember(given);
    const event = this.#event();
    const decision = this.#send("sendSync", "event", event);
    const canWait = !types.isAsyncFunction(this.#settings.approver);
    return this.#admitted(args, event, decision, canWait && this.#approval(event, decision));
  }

  /** Take these as the call's arguments, and return a copy. */
  remember(given) {
    try {
      const args = snapshot(given ?? {});
      if (isPlain((this.#args = encode(args)))) return args;
    } catch (error) {
      this.refuse(refusalFor(error));
    }
    this.refuse(unchecked("a call's arguments must be an object of names and values"));
  }

  /** The result to show, in its own type. */
  async deliver(result, labels = undefined) {
    if (isStream(result)) return checkedStream(result, this);
    const event = this.#event(
      "result",
      this.#reading(() => encode(result)),
      labels,
    );
    const decision = await this.#send("send", "event", event);
    if (!decision.failed) this.#span?.markRead();
    const approved = decision.verdict === Verdict.ASK && (await this.#approval(event, decision));
    return this.#outcome(result, event.result, decision, "modified_result", approved);
  }

  /** What `run` returns. What it throws is checked as a result, and thrown again. */
  async attempt(run) {
    try {
      return await run();
    } catch (error) {
      throw await this.deliver(error, { error: true });
    }
  }

  /** Those of a server's tools that may be shown, and by name what their schemas claim. */
  async review(server, tools) {
    const { principal, labels } = this.#settings;
    const sent = this.#reading(() => encode(tools));
    const reply = await this.#send("send", "listing", { server, tools: sent, principal, labels, span: this.#span });
    if (reply.verdict !== Verdict.ALLOW) this.refuse(reply);
    if (!Array.isArray(reply.tools) || !reply.tools.every(isPlain)) this.#refuseUnreadable();
    for (const notice of reply.notices ?? []) this.note(notice.replace("[Interlock] ", ""), true);
    const places = new Map(sent.map((tool, at) => [tool?.name, at]));
    const restored = (tool, at = places.get(tool.name)) => graft(tools[at], sent[at], tool);
    return { tools: this.#reading(() => reply.tools.map((tool) => restored(tool))), hints: reply.hints ?? {} };
  }

  refuse(decision) {
    throw new BlockedError(this.#action, decision);
  }

  #event(phase, result, more) {
    const { principal, labels } = this.#settings;
    return {
      action: this.#action,
      phase,
      args: this.#args,
      result,
      tool: this.#tool,
      labels: more ? { ...labels, ...more } : labels,
      principal,
      span: this.#span,
    };
  }

  #send(method, kind, content) {
    try {
      return this.#settings.engine[method](kind, content, this.#settings.enforcement);
    } catch (error) {
      return refusalFor(error);
    }
  }

  #approval(event, decision) {
    return (
      decision.verdict === Verdict.ASK &&
      this.#settings.approver?.({ ...event, phase: event.phase ?? "call" }, decision)
    );
  }

  #admitted(args, event, decision, approved) {
    if ("modified_args" in decision && !isPlain(decision.modified_args)) this.#refuseUnreadable();
    const admitted = this.#outcome(args, event.args, decision, "modified_args", approved);
    this.#args = decision.modified_args ?? this.#args;
    return admitted;
  }

  #outcome(subject, sent, decision, field, approved) {
    if (decision.verdict === Verdict.BLOCK || (decision.verdict === Verdict.ASK && approved !== true)) {
      this.refuse(decision);
    }
    if (!(field in decision)) {
      if (decision.verdict === Verdict.MODIFY) this.#refuseUnreadable();
      if (decision.warning) this.note(`Warning. ${decision.warning}`, true);
      return subject;
    }
    const changed = field === "modified_args" ? "call" : "result";
    this.note(`The ${changed} was changed. ${decision.reason ?? ""}`, Boolean(decision.warning));
    return this.#reading(() => graft(subject, sent, decision[field]));
  }

  #reading(read) {
    try {
      return read();
    } catch (error) {
      this.refuse(refusalFor(error));
    }
  }

  #refuseUnreadable() {
    this.refuse(failure("sidecar", "its reply cannot be read"));
  }
}
