// Guard the client's side of an MCP connection. It imports no SDK, so any object with `callTool` will do.

import { randomUUID } from "node:crypto";
import { refusal, unchecked } from "./decisions.js";
import { isPlain } from "./forms.js";
import { Passage, settingsOf } from "./passage.js";
import { Span, currentSpan } from "./spans.js";

const MAX_PAGES = 1000;
const HOST_LABELS = new Set(["__origin__", "__schema__", "__attestation__", "__tools__"]);
const CATALOGUES = {
  listResources: "mcp.list_resources",
  listResourceTemplates: "mcp.list_resource_templates",
  listPrompts: "mcp.list_prompts",
};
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

  constructor(session, options) {
    this.configure(options);
    this.#session = session;
    this.#listPage = session.listTools?.bind(session);
    const wrap = (owner, name, flow) => {
      if (typeof owner?.[name] === "function") owner[name] = flow.bind(this, owner[name].bind(owner));
    };
    wrap(session, "callTool", this.#callTool);
    wrap(session, "listTools", this.#listTools);
    wrap(session, "readResource", this.#readResource);
    wrap(session, "getPrompt", this.#getPrompt);
    wrap(session.experimental?.tasks, "callToolStream", this.#callToolStream);
    for (const [name, action] of Object.entries(CATALOGUES)) {
      wrap(session, name, (send, ...given) => answer(this.#passage(action), () => send(...given)));
    }
  }

  configure(given) {
    const options = { ...this.#options, enforcement: undefined, ...given };
    const { origin, labels } = options;
    this.#settings = settingsOf({ ...options, labels: origin ? { ...labels, origin } : labels });
    this.#options = options;
    this.#hints = new Map();
  }

  async #callTool(send, params, ...rest) {
    const [passage, admitted] = await this.#admit(params);
    const result = await answer(passage, () => send(admitted, ...rest));
    if (!passage.notice || !Array.isArray(result?.content)) return result;
    return { ...result, content: [...result.content, { type: "text", text: passage.notice }] };
  }

  async *#callToolStream(send, params, ...rest) {
    const [passage, admitted] = await this.#admit(params);
    yield* await answer(passage, () => send(admitted, ...rest));
  }

  async #admit({ name, arguments: given, ...params }) {
    if (this.#listPage && !this.#hints.has(name)) await this.#review();
    const passage = this.#passage(name, this.#hints.get(name));
    if (this.#hidden.has(name)) {
      passage.refuse(
        refusal("mcp_listing", "this tool was hidden when its server's listing was checked. Do not use it."),
      );
    }
    return [passage, { ...params, name, arguments: await passage.admit(withoutLabels(given)) }];
  }

  async #readResource(send, params, ...rest) {
    const passage = this.#passage("mcp.read_resource");
    const { uri } = await passage.admit({ uri: params.uri });
    return answer(passage, () => send({ ...params, uri }, ...rest));
  }

  async #getPrompt(send, params, ...rest) {
    const passage = this.#passage("mcp.get_prompt");
    const asked = await passage.admit({ name: params.name, arguments: withoutLabels(params.arguments) ?? {} });
    return answer(passage, () => send({ ...params, ...asked }, ...rest));
  }

  /** All pages as one, since a listing is judged whole. */
  async #listTools(_, params, options) {
    const page = await this.#page(params, options);
    if (params?.cursor) {
      const names = new Set(page.tools.map((tool) => tool.name));
      return { ...page, tools: (await this.#review()).filter((tool) => names.has(tool.name)) };
    }
    const { nextCursor, ...whole } = page;
    return { ...whole, tools: await this.#review(page, options) };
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
    const page = await passage.attempt(() => this.#listPage(params, options));
    return Array.isArray(page?.tools) ? page : passage.refuse(unchecked("listTools gave no list of tools"));
  }

  #passage(action, tool) {
    return new Passage(this.#settings, action, tool, currentSpan() ?? this.#span);
  }
}

async function answer(passage, request) {
  const result = await passage.attempt(request);
  return passage.deliver(result, result?.isError === true ? { error: true } : undefined);
}

/** Only the host may say which server a call goes to, or what that server has shown. */
function withoutLabels(args) {
  return isPlain(args) ? Object.fromEntries(Object.entries(args).filter(([key]) => !HOST_LABELS.has(key))) : args;
}
