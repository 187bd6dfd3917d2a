// The sidecar's protocol over a socket. Nothing here rejects: whatever goes wrong is a block.

import fs from "node:fs";
import net from "node:net";
import { performance } from "node:perf_hooks";
import { decisionIn, failure, unchecked } from "./decisions.js";

export const MAX_BYTES = 32 * 1024 * 1024;
export const TOO_LARGE = `it is larger than the sidecar's limit of ${MAX_BYTES} bytes`;

const MAX_REPLY_BYTES = 8 * MAX_BYTES; // replies escape all but ASCII
const NEWLINE = 10;
const { statSync } = fs; // taken before any interceptor replaces it

/** Keeps one connection, and opens another when it is lost. */
export class Client {
  #path;
  #timeout;
  #wait;
  #connection;
  #id = 0;

  constructor(path, timeout) {
    this.#path = path;
    this.#timeout = timeout;
    this.#wait = `"wait":${Math.min(0.9 * (timeout ?? Infinity), 86400)}`;
  }

  /** `fields` is the rest of the request, as JSON without its braces. */
  send(fields) {
    const id = ++this.#id;
    const line = `{"v":1,"id":${id},${this.#wait},${fields}}\n`;
    // The sidecar would hang up, and so fail the other calls in flight.
    if (line.length * 3 > MAX_BYTES && Buffer.byteLength(line) > MAX_BYTES)
      return Promise.resolve(unchecked(TOO_LARGE));
    try {
      if (!this.#connection?.usable) this.#connection = new Connection(this.#path, this.#timeout);
    } catch (error) {
      return Promise.resolve(failure("sidecar", unreachable(this.#path, error)));
    }
    return this.#connection.send(id, line);
  }

  close() {
    this.#connection?.abandon("the engine was closed");
  }
}

class Connection {
  usable = true;
  #path;
  #patience;
  #socket;
  #timer;
  #pending = new Map(); // by id, oldest first
  #expired = new Set();
  #partial = [];
  #partialBytes = 0;

  constructor(path, timeout) {
    // As bigints: after a plain stat of a socket, Node 20 stops resolving links to modules.
    if (Number(statSync(path, { bigint: true }).uid) !== process.geteuid()) throw new Error("another user owns it");
    this.#path = path;
    this.#patience = (timeout ?? Infinity) * 1000;
    const buffer = Buffer.allocUnsafeSlow(65536);
    this.#socket = net
      .connect({ path, onread: { buffer, callback: (size) => this.#read(buffer, size) } })
      .on("error", (error) => this.abandon(unreachable(path, error)))
      .on("end", () => this.abandon("it closed the connection"));
  }

  send(id, line) {
    return new Promise((resolve) => {
      this.#socket.write(line);
      if (this.#pending.size === 0) this.#socket.ref();
      const deadline = performance.now() + this.#patience;
      this.#pending.set(id, { resolve, deadline });
      if (this.#timer === undefined) this.#watch(deadline);
    });
  }

  abandon(cause) {
    this.usable = false;
    clearTimeout(this.#timer);
    this.#socket.destroy();
    for (const { resolve } of this.#pending.values()) resolve(failure("sidecar", cause));
    this.#pending.clear();
  }

  #read(buffer, size) {
    for (let start = 0; start < size;) {
      const end = buffer.indexOf(NEWLINE, start);
      if (end < 0 || end >= size) {
        this.#partial.push(Buffer.from(buffer.subarray(start, size)));
        if ((this.#partialBytes += size - start) > MAX_REPLY_BYTES) this.abandon("its reply has no end");
        return;
      }
      if (this.#partialBytes === 0) {
        this.#receive(buffer.toString("utf8", start, end));
      } else {
        this.#partialBytes = 0;
        this.#receive(Buffer.concat([...this.#partial.splice(0), buffer.subarray(start, end)]).toString());
      }
      start = end + 1;
    }
  }

  #receive(line) {
    let reply;
    try {
      reply = JSON.parse(line);
    } catch {}
    const isAwaited = this.#pending.has(reply?.id);
    if (!isAwaited && this.#expired.delete(reply?.id)) return;
    if (reply?.error) {
      const cause = `it refused the request: ${reply.error.message}`;
      return isAwaited ? this.#settle(reply.id, failure("sidecar", cause)) : this.abandon(cause);
    }
    if (isAwaited && reply.v === 1 && Number.isInteger(reply.verdict) && reply.verdict >= 0 && reply.verdict <= 3) {
      return this.#settle(reply.id, decisionIn(reply));
    }
    this.abandon("its reply cannot be read");
  }

  #settle(id, decision) {
    this.#pending.get(id).resolve(decision);
    this.#pending.delete(id);
    if (this.#pending.size > 0) return;
    if (this.usable) this.#socket.unref();
    else this.abandon();
  }

  /** One timer serves every request, and is set again only when it fires. */
  #watch(deadline) {
    const after = (delay, then) => (this.#timer = setTimeout(then, Math.min(delay, 2 ** 31 - 1)).unref());
    after(Math.max(deadline - performance.now(), 1), () => {
      // If this process was busy, a reply may be waiting unread, and the sidecar is not to blame.
      const lateness = Math.max(performance.now() - deadline, 1);
      after(Math.min(lateness, this.#patience), () => this.#expire(deadline));
    });
  }

  #expire(now) {
    this.#timer = undefined;
    for (const [id, { deadline }] of this.#pending) {
      if (deadline > now) return this.#watch(deadline);
      this.usable = false; // the other calls may still be answered, but new ones start afresh
      this.#expired.add(id);
      this.#settle(
        id,
        failure("sidecar", `it did not answer at ${this.#path} within ${this.#patience / 1000} seconds`),
      );
    }
  }
}

function unreachable(path, error) {
  return `it is unreachable at ${path}: ${error.code ?? error.message}`;
}
