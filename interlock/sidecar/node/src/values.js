// Any value as JSON data with the same text under the same keys, and changes to that data back in its own types.

import { unchecked } from "./decisions.js";
import { UncheckableError, formOf, isLive, isPlain } from "./forms.js";

const MAX_DEPTH = 200;

/** A copy of the arrays and plain objects, so that what runs is what was checked. */
export function snapshot(node, depth = 0) {
  if (typeof node !== "object" || node === null) return node;
  checkDepth(depth);
  if (Array.isArray(node)) return node.map((item) => snapshot(item, depth + 1));
  if (!isPlain(node)) return node;
  const copy = { ...node };
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = snapshot(copy[key], depth + 1);
  return copy;
}

/** What is already JSON data is not copied. */
export function encode(node, depth = 0, inError = false) {
  if (typeof node !== "object" || node === null) return encodeScalar(node);
  checkDepth(depth);
  const isList = Array.isArray(node);
  if (!isList && !isPlain(node)) {
    inError ||= node instanceof Error;
    // An HTTP client's error refers to its sockets, which are not its text.
    return inError && isLive(node) ? undefined : encode(formOf(node).content, depth + 1, inError);
  }
  let data = isList && "toJSON" in node ? [...node] : node;
  for (const key of isList ? node.keys() : Object.keys(node)) {
    const item = node[key];
    const encoded = encode(item, depth + 1, inError);
    if (encoded === item) continue;
    if (data === node) data = isList ? [...node] : { ...node };
    data[key] = encoded;
  }
  return data;
}

function encodeScalar(node) {
  switch (typeof node) {
    case "number":
      return Number.isFinite(node) ? node : String(node);
    case "bigint":
      return Number.isSafeInteger(Number(node)) ? Number(node) : String(node);
    case "symbol":
      return node.description;
    case "function":
      return undefined;
    default:
      return node;
  }
}

/** `node` was encoded as `sent`, and came back as `returned`. It is never changed in place. */
export function graft(node, sent, returned) {
  if (isSame(sent, returned)) return node;
  if (typeof node === "bigint" && Number.isInteger(returned)) return BigInt(returned);
  if (typeof node !== "object" || node === null || kindOf(sent) !== kindOf(returned)) return returned;
  if (Array.isArray(node)) {
    return node.length === returned.length ? returned.map((item, at) => graft(node[at], sent[at], item)) : returned;
  }
  if (isPlain(node)) {
    const unsent = Object.entries(node).filter(([key]) => sent[key] === undefined);
    const changed = Object.entries(returned).map(([key, item]) => [
      key,
      Object.hasOwn(sent, key) ? graft(node[key], sent[key], item) : item,
    ]);
    return Object.fromEntries([...unsent, ...changed]);
  }
  const { content, restore, isFaithful } = formOf(node);
  try {
    const restored = restore(graft(content, sent, returned));
    if (isFaithful || isSame(encode(restored), returned)) return restored;
  } catch {}
  throw new UncheckableError(`it holds text to be masked in a ${node.constructor?.name}, which cannot be rewritten`);
}

/** The block for a value that could not be encoded or rewritten. A getter's own error may quote a secret. */
export function refusalFor(error) {
  return unchecked(error instanceof UncheckableError ? error.message : `reading it threw ${error?.name}`);
}

function isSame(sent, returned) {
  if (typeof sent !== "object" || sent === null) return (sent ?? null) === returned;
  if (kindOf(sent) !== kindOf(returned)) return false;
  if (Array.isArray(sent))
    return sent.length === returned.length && returned.every((item, at) => isSame(sent[at], item));
  const keys = Object.keys(sent).filter((key) => sent[key] !== undefined);
  return keys.length === Object.keys(returned).length && keys.every((key) => isSame(sent[key], returned[key]));
}

function kindOf(data) {
  return data === null ? "null" : Array.isArray(data) ? "array" : typeof data;
}

function checkDepth(depth) {
  if (depth > MAX_DEPTH) throw new UncheckableError(`it refers to itself, or is nested more than ${MAX_DEPTH} deep`);
}
