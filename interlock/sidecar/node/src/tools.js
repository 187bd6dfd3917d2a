// The enforce functions, for your own loop, and the guards for a model SDK's tools.

import { types } from "node:util";
import { isPlain } from "./forms.js";
import { Passage, settingsOf } from "./passage.js";

export function enforceToolCall(name, args, options) {
  try {
    return new Passage(settingsOf(options), name, options?.tool).admit(args);
  } catch (error) {
    return Promise.reject(error); // as `async` would, without a second promise on every call
  }
}

export async function enforceToolResult(name, result, options) {
  const passage = new Passage(settingsOf(options), name, options?.tool);
  if (options?.args !== undefined) passage.remember(options.args);
  return passage.deliver(await result);
}

export async function enforceToolListing(server, tools, options) {
  if (!Array.isArray(tools)) throw new TypeError("tools must be an array of tools");
  return (await new Passage(settingsOf(options), "mcp.list_tools").review(server, tools)).tools;
}

export function guardToolMap(tools, options) {
  if (!isPlain({ __proto__: Object.getPrototypeOf(tools) }))
    throw new TypeError("tools must be a plain object, by name");
  const settings = settingsOf(options);
  const guardEntry = ([name, tool]) => {
    if (typeof tool === "function") return [name, guarded(settings, name, tool, tools)];
    if (typeof tool?.execute !== "function") {
      throw new TypeError(`the tool '${name}' is not a function and has no execute function, so it cannot be guarded`);
    }
    const execute = guarded(settings, name, tool.execute, tool);
    const own = { ...Object.getOwnPropertyDescriptors(tool), ...Object.getOwnPropertyDescriptors({ execute }) };
    return [name, Object.create(Object.getPrototypeOf(tool), own)];
  };
  return Object.fromEntries(Object.entries(tools).map(guardEntry));
}

export function guardToolRunner(dispatch, options) {
  if (typeof dispatch !== "function") throw new TypeError("dispatch must be a function of a name and arguments");
  const settings = settingsOf(options);
  return function (name, ...given) {
    return guarded(settings, name, dispatch, this, name)(...given);
  };
}

function guarded(settings, name, tool, owner, ...leading) {
  const call = async (passage, given) => {
    const admitted = await admit(passage, given);
    return passage.deliver(await passage.attempt(() => tool.call(owner, ...leading, ...admitted)));
  };
  if (!types.isGeneratorFunction(tool)) return (...given) => call(new Passage(settings, name), given);
  // SDKs look for an iterable before they await. The span is the caller's, not the reader's.
  const stream = async function* (passage, given) {
    return yield* await call(passage, given);
  };
  return (...given) => stream(new Passage(settings, name), given);
}

/** After an object of arguments comes the host's context. Positional arguments may all be the model's. */
async function admit(passage, [first, ...others]) {
  if (isPlain(first)) return [await passage.admit(first), ...others];
  const { input, rest = [] } = await passage.admit({ input: first, rest: others.length > 0 ? others : undefined });
  return [input, ...rest];
}
