// Guard the client's side of an MCP connection. It imports no SDK, so any object with `callTool` will do.

import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { BlockedError, Verdict, refusal, unchecked } from "./decisions.js";
import { isPlain } from "./forms.js";
import { checkMessage, isAboutTask, unlessRefused } from "./mcp-messages.js";
import { Passage, settingsOf } from "./passage.js";
import { Span, currentSpan } from "./spans.js";

const MAX_PAGES = 1000;
const HOST_LABELS = new Set(["__origin__", "__schema__", "__attestation__", "__tools__"]);
const MAX_TASKS = 10_000;
const METHODS = {
  callTool: "tools/call",
  readResource: "resources/read",
  getPrompt: "prompts/get",
  listResources: "resources/list",
  listResourceTemplates: "resources/templates/list",
  listPrompts: "prompts/list",
};
// `callTool` leads to `request`. Both are guarded, and this tells the inner one what the outer one is checking.
const checking = new AsyncLocalStorage();
const guards = new WeakMap();

/** Guarding again adds no second check: what is given replaces the earlier settings. */
export function guardMcpSession(session, options = {}) {
  if (typeof session?.callTool !== "function") throw new TypeError("an MCP session must have a callTool method");
  if (guards.has(session)) guards.get(session).configure(options);
  else guards.set(session, new SessionGuard(session, options));
  return session;
}

class SessionGuard {
  #session;
  #listPage;
  #options;
  #settings;
  #span = new Span();
  // What a server calls itself is only a claim. This name keeps its baseline apart, and earns it no trust.
  #unnamed = `unnamed-${randomUUID()}`;
  #hints;
  #hidden = new Set();
  #tasks = new Map();

  constructor(session, options) {
    this.configure(options);
    this.#session = session;
    this.#listPage = session.listTools?.bind(session);
    const wrap = (owner, name, flow) => {
      if (typeof owner?.[name] === "function") owner[name] = flow.bind(this, owner[name].bind(owner));
    };
    for (const [name, method] of Object.entries(METHODS)) {
      wrap(session, name, (send, params, ...rest) => this.#request(method, params, (safe) => send(safe, ...rest)));
    }
    wrap(session, "request", (send, request, ...rest) => {
      if (typeof request?.method !== "string") return send(request, ...rest);
      return this.#request(request.method, request.params, (params) => send({ ...request, params }, ...rest));
    });
    wrap(session, "listTools", this.#listTools);
    wrap(session.experimental?.tasks, "callToolStream", this.#callToolStream);
    wrap(session, "getInstructions", (read) => this.#instructions(read()));
    wrap(session, "getDiscoverResult", (read) => {
      const result = read();
      return result?.instructions ? { ...result, instructions: this.#instructions(result.instructions) } : result;
    });
    // Handlers may be set at any time, so each is wrapped when the client looks it up.
    for (const table of [session._requestHandlers, session._notificationHandlers]) {
      wrap(table, "get", (get, method) => this.#handler(get(method)));
    }
    for (const name of session._requestHandlers ? ["fallbackRequestHandler", "fallbackNotificationHandler"] : []) {
      let handler = session[name];
      Object.defineProperty(session, name, { get: () => this.#handler(handler), set: (given) => (handler = given) });
    }
  }

  configure(given) {
    const options = { ...this.#options, enforcement: undefined, ...given };
    const { origin, labels } = options;
    this.#settings = settingsOf({ ...options, labels: origin ? { ...labels, origin } : labels });
    this.#options = options;
    this.#hints = new Map();
  }

  async #request(method, given, send) {
    if (this.#isChecked(method, given)) return send(given);
    const [passage, params] = await this.#admit(method, given);
    const sent = () => this.#marked(method, params, () => send(params));
    const reply = await (passage ?? this.#passage("mcp.error")).attempt(sent);
    if (method === "tools/list") return this.#shownOf(reply);
    const result = await this.#check(method, reply, passage);
    if (!passage || (method !== "tools/call" && method !== "tasks/result")) return result;
    const task = (result?.task ?? result)?.taskId;
    if (task !== undefined) this.#tasks.set(task, passage);
    if (this.#tasks.size > MAX_TASKS) this.#tasks.delete(this.#tasks.keys().next().value);
    if (!passage.notice || !Array.isArray(result?.content)) return result;
    return { ...result, content: [...result.content, { type: "text", text: passage.notice }] };
  }

  async *#callToolStream(send, given, ...rest) {
    const [passage, params] = await this.#admit("tools/call", given);
    const stream = await passage.attempt(() => send(params, ...rest));
    const next = () => this.#marked("tools/call", params, () => stream.next());
    async function* messages() {
      try {
        for (let step; !(step = await next()).done; ) yield step.value;
      } finally {
        await stream.return();
      }
    }
    yield* await passage.deliver(messages());
  }

  #marked(method, params, send) {
    return checking.run({ guard: this, method, subject: subjectOf(params) }, send);
  }

  /** Whether an outer layer is checking this very request, or the call whose task it polls. */
  #isChecked(method, params) {
    const outer = checking.getStore();
    if (outer?.guard !== this) return false;
    if (outer.method === "tools/call" && isAboutTask(method)) return true;
    return outer.method === method && isDeepStrictEqual(outer.subject, subjectOf(params));
  }

  /** The request's passage, if it has one of its own, and the params to send. */
  async #admit(method, params) {
    if (method === "tools/call") return this.#admitCall(params);
    if (method === "resources/read") {
      const passage = this.#passage("mcp.read_resource");
      return [passage, { ...params, uri: (await passage.admit({ uri: params.uri })).uri }];
    }
    if (method === "prompts/get") {
      const passage = this.#passage("mcp.get_prompt");
      const asked = await passage.admit({ name: params.name, arguments: withoutLabels(params.arguments) ?? {} });
      return [passage, { ...params, ...asked }];
    }
    return [this.#taskOf(method, params), params];
  }

  /** A task's result is checked as that of the call which started it. */
  #taskOf(method, params) {
    return isAboutTask(method) ? this.#tasks.get(params?.taskId) : undefined;
  }

  async #admitCall({ name, arguments: given, ...params }) {
    if (this.#listPage && !this.#hints.has(name)) await this.#review();
    const passage = this.#passage(name, this.#hints.get(name));
    if (this.#hidden.has(name)) {
      passage.refuse(
        refusal("mcp_listing", "this tool was hidden when its server's listing was checked. Do not use it."),
      );
    }
    return [passage, { ...params, name, arguments: await passage.admit(withoutLabels(given)) }];
  }

  /** A refused request is answered with an error, and a refused notification is dropped. */
  #handler(handle) {
    if (!handle) return handle;
    return async (message, ...rest) => {
      const { method, params: given } = message;
      const checked = this.#check(method, given, this.#taskOf(method, given));
      const params = await (method.startsWith("notifications/") ? unlessRefused(checked) : checked);
      if (params === given) return handle(message, ...rest);
      return params === undefined ? undefined : handle({ ...message, params }, ...rest);
    };
  }

  #check(method, body, passage) {
    return checkMessage(method, body, (action) => this.#passage(action), passage);
  }

  /** The handshake may be over before the guard is added, so this is checked when it is read, which cannot wait. */
  #instructions(text) {
    if (!text) return text;
    const { engine, enforcement, principal, labels } = this.#settings;
    const span = currentSpan() ?? this.#span;
    const event = { action: "mcp.instructions", phase: "result", result: text, principal, labels, span };
    const decision = engine.sendSync("event", event, enforcement);
    if (decision.failed) throw new BlockedError(event.action, decision);
    span.markRead();
    if (decision.verdict === Verdict.BLOCK || decision.verdict === Verdict.ASK) return undefined;
    if (decision.warning) this.#passage(event.action).note(`Warning. ${decision.warning}`, true);
    return decision.verdict === Verdict.MODIFY ? decision.modified_result : text;
  }

  /** All pages as one, since a listing is judged whole. */
  async #listTools(_, params, options) {
    const page = await this.#page(params, options);
    if (params?.cursor) return this.#shownOf(page);
    const { nextCursor, ...whole } = page;
    return { ...whole, tools: await this.#review(page, options) };
  }

  async #shownOf(page) {
    const names = new Set(page.tools.map((tool) => tool.name));
    return { ...page, tools: (await this.#review()).filter((tool) => names.has(tool.name)) };
  }

  async #review(first, options = { cacheMode: "refresh" }) {
    const passage = this.#passage("mcp.list_tools");
    const pages = [first ?? (await this.#page(undefined, options))];
    for (let cursor; (cursor = pages.at(-1).nextCursor); pages.push(await this.#page({ cursor }, options))) {
      if (pages.length >= MAX_PAGES) passage.refuse(unchecked(`the server's listing has more than ${MAX_PAGES} pages`));
    }
    const listed = pages.flatMap((page) => page.tools);
    // The older client validates results by the last page that it saw.
    if (pages.length > 1) this.#session.cacheToolMetadata?.(listed);
    const { tools, hints } = await passage.review(this.#settings.labels?.origin ?? this.#unnamed, listed);
    for (const { name } of listed) this.#hidden.add(name);
    for (const { name } of tools) this.#hidden.delete(name);
    this.#hints = new Map(listed.map(({ name }) => [name, Object.hasOwn(hints, name) ? hints[name] : undefined]));
    return tools;
  }

  async #page(params, options) {
    const passage = this.#passage("mcp.list_tools");
    const send = () => this.#listPage(params, options);
    const page = await passage.attempt(() => this.#marked("tools/list", {}, send));
    return Array.isArray(page?.tools) ? page : passage.refuse(unchecked("listTools gave no list of tools"));
  }

  #passage(action, tool) {
    return new Passage(this.#settings, action, tool, currentSpan() ?? this.#span);
  }
}

/** Tells a request from another of its method, such as one that a handler makes meanwhile. */
function subjectOf(params) {
  return [params?.name, params?.uri, params?.arguments];
}

/** Only the host may say which server a call goes to, or what that server has shown. */
function withoutLabels(args) {
  return isPlain(args) ? Object.fromEntries(Object.entries(args).filter(([key]) => !HOST_LABELS.has(key))) : args;
}
