import assert from "node:assert/strict";
import { test } from "node:test";
import { enforceToolCall, enforceToolResult } from "interlock-guard";
import { blocked, engine, seen } from "./support.js";

class Note {
  constructor(text) {
    this.text = text;
  }
}
class Shown extends Note {
  toJSON() {
    return { shown: this.text };
  }
}
const bytes = (text) => new TextEncoder().encode(text);
const HOLDERS = {
  Buffer: (text) => Buffer.from(`é ${text}`),
  binary: (text) => Buffer.from(`\xff ${text}`, "latin1"),
  Uint8Array: bytes,
  ArrayBuffer: (text) => bytes(text).buffer,
  URL: (text) => new URL(`https://example.com/?q=${text}`),
  Map: (text) => new Map([["key", text]]),
  "Map by number": (text) => new Map([[1, text]]),
  Set: (text) => new Set([text, 1]),
  instance: (text) => new Note(new Note(text)),
  toJSON: (text) => new Shown(text),
  Headers: (text) => new Headers({ note: text }),
  URLSearchParams: (text) =>
    new URLSearchParams([
      ["a", "b"],
      ["a", text],
    ]),
  Error: (text) => new RangeError(text),
  String: (text) => new String(text),
  __proto: (text) => JSON.parse(`{"__proto__": ["${text}"]}`),
};

for (const [kind, hold] of Object.entries(HOLDERS)) {
  test(`${kind}: checked, and rewritten in its own type`, async () => {
    await blocked(enforceToolCall("a", { value: hold("forbidden") }, { engine }), /word/);
    const others = { when: new Date(0), big: 2n ** 70n, odd: NaN, none: undefined, list: [undefined], run: bytes };
    const args = { value: hold("hush"), ...others };
    const comparable = ({ value, ...rest }) => [value, rest, value.entries && [...value.entries()], String(value)];
    assert.deepEqual(
      comparable(await enforceToolCall("a", args, { engine })),
      comparable({ value: hold("xxxx"), ...others }),
    );
    assert.deepEqual(comparable(args), comparable({ value: hold("hush"), ...others }));
    assert.deepEqual(await enforceToolResult("a", hold("hush"), { engine }), hold("xxxx"));
  });
}

test("the wire is plain JSON", async () => {
  const args = { when: new Date(0), small: 5n, none: undefined, signal: AbortSignal.abort() };
  const { args: sent } = await seen(enforceToolCall("a", args, { engine, labels: { mirror: "call" } }));
  assert.deepEqual(sent, { when: "1970-01-01T00:00:00.000Z", small: 5 });
});

test("what cannot be checked is refused", async () => {
  const loop = { items: [] };
  loop.items.push(loop, loop);
  await blocked(enforceToolCall("a", loop, { engine }), /refers to itself/);
  await blocked(enforceToolResult("a", new Note(loop), { engine }), /refers to itself/);
  await blocked(enforceToolCall("a", "text", { engine }), /must be an object/);
  for (const unread of [new Blob(["a"]), new Response("a"), Promise.resolve("a"), ["a"].values()]) {
    await blocked(enforceToolResult("a", { unread }, { engine }), /not been read/);
  }
});

test("a rewrite that would not take is refused", async () => {
  await blocked(enforceToolResult("a", { id: 1, toJSON: () => "hush" }, { engine }), /cannot be rewritten/);
});

test("what runs is what was checked", async () => {
  const args = { nested: { text: "fine" } };
  const call = enforceToolCall("a", args, { engine });
  args.nested.text = "forbidden";
  assert.deepEqual(await call, { nested: { text: "fine" } });
});
