// How each kind of object is seen as text, lists and plain objects, and how it is built again.

import { isUtf8 } from "node:buffer";
import { EventEmitter } from "node:events";
import { types } from "node:util";

/** The value cannot be checked whole, or cannot be rewritten, so it is refused. */
export class UncheckableError extends Error {}

export function isPlain(node) {
  if (typeof node !== "object" || node === null) return false;
  const prototype = Object.getPrototypeOf(node);
  return (prototype === Object.prototype || prototype === null) && typeof node.toJSON !== "function" && !isStream(node);
}

export function isStream(node) {
  if (typeof node !== "object" || node === null) return false;
  return Symbol.asyncIterator in node || (Symbol.iterator in node && typeof node.next === "function");
}

export function isLive(node) {
  return node instanceof EventEmitter || isUnread(node);
}

function isUnread(node) {
  // arrayBuffer is how a Blob, a Request or a Response is read.
  return isStream(node) || typeof node.then === "function" || typeof node.arrayBuffer === "function";
}

/** Unless the form `isFaithful`, what `restore` gives may still hold the old text, and must be looked at. */
export function formOf(node) {
  const form = (content, restore) => ({ content, restore, isFaithful: true });
  if (ArrayBuffer.isView(node) || types.isAnyArrayBuffer(node)) return form(...bytesForm(node));
  if (node instanceof URL) return form(node.href, (href) => new URL(href));
  if (types.isDate(node)) return form(node.toJSON(), (text) => new Date(text));
  if (types.isBoxedPrimitive(node)) return form(node.valueOf(), Object);
  if (types.isSet(node)) return form([...node], (items) => new Set(items));
  if (types.isMap(node)) return form(...mapForm(node));
  if (["Headers", "URLSearchParams", "FormData"].includes(node[Symbol.toStringTag])) return form(...pairsForm(node));
  if (node instanceof Error || types.isNativeError(node)) return form(...errorForm(node));
  if (node instanceof AbortSignal) return form(undefined);
  if (isUnread(node)) {
    const kind = node[Symbol.toStringTag] ?? node.constructor?.name;
    throw new UncheckableError(`it holds a ${kind}, which has not been read yet; pass its content`);
  }
  return instanceForm(node);
}

function bytesForm(node) {
  const bytes = ArrayBuffer.isView(node)
    ? Buffer.from(node.buffer, node.byteOffset, node.byteLength)
    : Buffer.from(node);
  const encoding = isUtf8(bytes) ? "utf8" : "latin1";
  const restore = (text) => {
    if (Buffer.isBuffer(node)) return Buffer.from(text, encoding);
    const { buffer } = new Uint8Array(Buffer.from(text, encoding));
    return ArrayBuffer.isView(node) ? new node.constructor(buffer) : buffer;
  };
  return [bytes.toString(encoding), restore];
}

function mapForm(node) {
  if ([...node.keys()].some((key) => typeof key !== "string")) return [[...node], (pairs) => new Map(pairs)];
  return [Object.fromEntries(node), (fields) => new Map(Object.entries(fields))];
}

/** A name that is repeated has a list. */
function pairsForm(node) {
  const lists = new Map();
  for (const [name, item] of node) (lists.get(name) ?? lists.set(name, []).get(name)).push(item);
  const restore = (fields) => {
    const copy = new node.constructor();
    for (const [name, items] of Object.entries(fields)) for (const item of [items].flat()) copy.append(name, item);
    return copy;
  };
  return [Object.fromEntries([...lists].map(([name, items]) => [name, items.length > 1 ? items : items[0]])), restore];
}

function errorForm(node) {
  const { name, message, code, cause, errors } = node;
  const restore = (fields) => {
    const copy = Object.setPrototypeOf(new Error(), Object.getPrototypeOf(node));
    const stack = String(node.stack);
    const frames = message && stack.includes(message) ? stack.slice(stack.lastIndexOf(message) + message.length) : "";
    for (const [key, value] of Object.entries({ ...fields, stack: `${fields.name}: ${fields.message}${frames}` })) {
      const enumerable = Object.prototype.propertyIsEnumerable.call(node, key);
      if (value !== undefined)
        Object.defineProperty(copy, key, { value, enumerable, writable: true, configurable: true });
    }
    return copy;
  };
  return [{ ...node, name, message, code, cause, errors }, restore];
}

/** Its own fields, and whatever else it shows when it is serialised, printed or iterated. */
function instanceForm(node) {
  const { toJSON, ...fields } = node;
  if (typeof toJSON !== "function" && toJSON !== undefined) fields.toJSON = toJSON;
  const shown = [];
  if (typeof node.toJSON === "function") shown.push(ownData(node.toJSON(), node));
  if (typeof node.toString === "function" && node.toString !== Object.prototype.toString) shown.push(node.toString());
  if (Symbol.iterator in node) shown.push([...node]);
  const withFields = (changed) => {
    const own = Object.getOwnPropertyDescriptors(node);
    for (const key of Object.keys(fields)) delete own[key];
    return Object.create(Object.getPrototypeOf(node), { ...own, ...Object.getOwnPropertyDescriptors(changed) });
  };
  if (shown.length === 0) return { content: fields, restore: withFields, isFaithful: true };
  if (shown.length === 1 && Object.keys(fields).length === 0) {
    return { content: shown[0], restore: (data) => (isPlain(data) || typeof data === "string" ? data : node) };
  }
  return { content: [fields, ...shown], restore: ([changed]) => withFields(changed) };
}

function ownData(data, node) {
  return data === node ? undefined : data;
}
