// Check an iterable result as it is yielded, including what is split across chunks.

import { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { refusal } from "./decisions.js";
import { encode } from "./values.js";

const CONTEXT = 1024; // characters of earlier chunks that each is checked with
const MAX_PENDING = 16_384;
const MAX_FIELDS = 256;
const CHUNK = { chunk: true };

export function checkedStream(source, passage) {
  const chunks = checkedChunks(source, passage);
  if (source instanceof Readable) return Readable.from(chunks, { objectMode: source.readableObjectMode });
  return source instanceof ReadableStream ? ReadableStream.from(chunks) : chunks;
}

async function* checkedChunks(source, passage) {
  const iterator = source[Symbol.asyncIterator]?.() ?? source[Symbol.iterator]();
  const text = new TextWindow(passage);
  const seams = new Seams(passage);
  try {
    while (true) {
      let step;
      try {
        step = await iterator.next();
      } catch (error) {
        yield* await text.flush();
        throw await passage.deliver(error, { error: true });
      }
      const { done, value } = step;
      if (!done && (typeof value === "string" || value instanceof Uint8Array)) {
        yield* await text.add(value);
        continue;
      }
      yield* await text.flush();
      if (done) return value === undefined ? value : await passage.deliver(value);
      yield await seams.check(await passage.deliver(value, CHUNK));
    }
  } finally {
    await passage.attempt(() => iterator.return?.());
  }
}

/** What has been delivered cannot be masked, so text is held until a chunk ends a line. */
class TextWindow {
  #passage;
  #decoder = new StringDecoder();
  #held = [];
  #fresh = ""; // the text of what is held
  #text = ""; // what came before, as the tool yielded it
  #shown = ""; // and as it was delivered

  constructor(passage) {
    this.#passage = passage;
  }

  add(chunk) {
    const text = typeof chunk === "string" ? chunk : this.#decoder.write(chunk);
    this.#held.push(typeof chunk === "string" ? chunk : Uint8Array.prototype.slice.call(chunk)); // it may be reused
    this.#fresh += text;
    return text.endsWith("\n") || this.#fresh.length >= MAX_PENDING ? this.flush() : [];
  }

  async flush() {
    if (this.#held.length === 0) return [];
    const [held, fresh] = [this.#held.splice(0), this.#fresh];
    this.#fresh = "";
    this.#text += fresh;
    const checked = String(await this.#passage.deliver(this.#text, CHUNK));
    let common = 0;
    while (common < this.#shown.length && this.#shown[common] === checked[common]) common++;
    this.#shown = checked;
    // A mask that is still open keeps its start in view, or the rest of a long secret would pass.
    const tail = this.#text.slice(-CONTEXT);
    if (checked.endsWith(tail) || this.#text.length > MAX_PENDING) this.#text = this.#shown = tail;
    const released = checked.slice(common);
    if (released === fresh) return held;
    return released ? [typeof held[0] === "string" ? released : Buffer.from(released)] : [];
  }
}

/** For structured chunks: each text after the earlier ones of its field, as a reader would join them. */
class Seams {
  #passage;
  #tails = new Map();

  constructor(passage) {
    this.#passage = passage;
  }

  async check(chunk) {
    const joined = [];
    for (const [field, text] of textsIn(encode(chunk))) {
      const tail = this.#tails.get(field);
      if (tail) joined.push(tail + text.slice(0, CONTEXT));
      if (tail || this.#tails.size < MAX_FIELDS) this.#tails.set(field, ((tail ?? "") + text).slice(-CONTEXT));
    }
    if (joined.length > 0 && (await this.#passage.deliver(joined, CHUNK)) !== joined) {
      this.#passage.refuse(refusal("unchecked", "text to be masked is split across chunks, so the rest is withheld."));
    }
    return chunk;
  }
}

function* textsIn(data, field = "") {
  if (typeof data === "string") yield [field, data];
  else for (const [key, item] of Object.entries(data ?? {})) yield* textsIn(item, `${field}.${key}`);
}
