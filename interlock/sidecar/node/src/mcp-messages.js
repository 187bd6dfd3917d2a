// Where each MCP message holds a server's text, and its check. `mcp_messages.py` has the same table for Python.

import { BlockedError } from "./decisions.js";
import { isPlain } from "./forms.js";

const SAMPLING = "sampling/createMessage";
const ELICITATION = "elicitation/create";
const TASK = { action: "mcp.task" };
const INSTRUCTIONS = { action: "mcp.instructions" };
const all = (text, ...methods) => Object.fromEntries(methods.map((method) => [method, text]));
// `entries` is the field that lists things, each of which can be left out. Null marks the methods that pass, and one
// that is not here is checked whole.
const TEXTS = {
  ...all(INSTRUCTIONS, "initialize", "server/discover"),
  "resources/list": { action: "mcp.list_resources", entries: "resources" },
  "resources/templates/list": { action: "mcp.list_resource_templates", entries: "resourceTemplates" },
  "prompts/list": { action: "mcp.list_prompts", entries: "prompts" },
  "skills/list": { action: "mcp.list_skills", entries: "skills" },
  "tasks/list": { action: "mcp.list_tasks", entries: "tasks" },
  "skills/get": { action: "mcp.get_skill" },
  "completion/complete": { action: "mcp.complete" },
  [SAMPLING]: { action: "mcp.sampling" },
  [ELICITATION]: { action: "mcp.elicitation" },
  "notifications/claude/channel": { action: "mcp.channel" },
  ...all(TASK, "tasks/get", "tasks/result", "tasks/update", "tasks/cancel"),
  ...all(TASK, "notifications/tasks", "notifications/tasks/status"),
  ...all(null, "ping", "roots/list", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"),
  ...all(null, "subscriptions/listen", "notifications/subscriptions/acknowledged", "notifications/cancelled"),
  ...all(null, "notifications/progress", "notifications/message", "notifications/resources/updated"),
  ...all(null, ...["tools", "prompts", "resources"].map((kind) => `notifications/${kind}/list_changed`)),
};
// The client hands these back unread, and they often look like secrets.
const OPAQUE = ["requestState", "taskId", "elicitationId", "nextCursor"];

export function isAboutTask(method) {
  return TEXTS[method] === TASK;
}

/** The result or params to pass on. `passage` is that of the call which the message answers, if there is one. */
export async function checkMessage(method, body, passageFor, passage = undefined) {
  if (!passage) {
    const text = Object.hasOwn(TEXTS, method) ? TEXTS[method] : { action: "mcp.message" };
    if (!text || body === undefined) return body;
    const shown = (entry) => unlessRefused(checkWhole(passageFor(text.action), entry, passageFor));
    if (text === INSTRUCTIONS) {
      return body.instructions ? { ...body, instructions: await shown(body.instructions) } : body;
    }
    if (text.entries && Array.isArray(body[text.entries])) {
      const entries = [];
      for (const entry of body[text.entries]) entries.push(await shown(entry));
      return { ...body, [text.entries]: entries.filter((entry) => entry !== undefined) };
    }
    passage = passageFor(text.action);
  }
  if (method === SAMPLING) {
    // The client may pick any of the hinted models, so each must pass.
    const hints = body.modelPreferences?.hints;
    for (const hint of Array.isArray(hints) && hints.length ? hints : [{}]) {
      await passage.admit({ model: hint?.name ?? null, max_tokens: body.maxTokens ?? null });
    }
  }
  const checked = await checkWhole(passage, body, passageFor);
  // The user has to open an elicitation's URL, with any token in it.
  return method === ELICITATION && body.url ? { ...checked, url: body.url } : checked;
}

async function checkWhole(passage, body, passageFor) {
  const labels = body?.isError === true ? { error: true } : undefined;
  const apart = isPlain(body) ? OPAQUE.filter((key) => key in body).map((key) => [key, body[key]]) : [];
  if (isPlain(body?.inputRequests)) {
    const requests = [];
    for (const [key, request] of Object.entries(body.inputRequests)) {
      requests.push([key, { ...request, params: await checkMessage(request?.method, request?.params, passageFor) }]);
    }
    apart.push(["inputRequests", Object.fromEntries(requests)]);
  }
  if (!apart.length) return passage.deliver(body, labels);
  const kept = Object.fromEntries(apart);
  const readable = Object.fromEntries(Object.entries(body).filter(([key]) => !Object.hasOwn(kept, key)));
  const checked = await passage.deliver(readable, labels);
  return isPlain(checked) ? { ...checked, ...kept } : checked;
}

/** Undefined in place of what the policy refuses. The guard's own failure is thrown, so that it is seen. */
export async function unlessRefused(checked) {
  try {
    return await checked;
  } catch (error) {
    if (error instanceof BlockedError && !error.decision.failed) return undefined;
    throw error;
  }
}
