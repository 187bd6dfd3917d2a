// An engine that asks the sidecar.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { inspect } from "node:util";
import { BlockingClient } from "./blocking.js";
import { Client } from "./connection.js";
import { currentSpan } from "./spans.js";
import { encode, refusalFor } from "./values.js";

export const DEFAULT_TIMEOUT_SECONDS = 5;

export class RemoteEngine {
  #client;
  #blocking;

  constructor(path, { timeout = DEFAULT_TIMEOUT_SECONDS } = {}) {
    if (timeout !== null && !(typeof timeout === "number" && timeout > 0)) {
      throw new TypeError(`timeout must be a positive number of seconds, or null, not ${inspect(timeout)}`);
    }
    path ??= defaultPath();
    if (typeof path !== "string") throw new TypeError(`the socket's path must be a string, not ${inspect(path)}`);
    this.path = resolve(path.startsWith("~/") ? join(homedir(), path.slice(2)) : path);
    this.#client = new Client(this.path, timeout);
    this.#blocking = new BlockingClient(this.path, timeout);
  }

  /** The sidecar's decision, without acting on it. */
  async evaluate(event, { enforcement = "blocking" } = {}) {
    checkEnforcement(enforcement);
    const span = event.span ?? currentSpan();
    try {
      const { v, id, ...decision } = await this.send("event", encode({ ...event, span }), enforcement);
      if (event.phase === "result" && !decision.failed) span?.markRead?.();
      return decision;
    } catch (error) {
      return refusalFor(error);
    }
  }

  close() {
    this.#client.close();
    this.#blocking.close();
  }

  // For this package's own use. `content` is already plain data.

  send(kind, content, enforcement) {
    return this.#client.send(fieldsOf(kind, content, enforcement));
  }

  sendSync(kind, content, enforcement) {
    return this.#blocking.send(fieldsOf(kind, content, enforcement));
  }
}

export function checkEnforcement(enforcement) {
  if (enforcement !== "blocking" && enforcement !== "monitor") {
    throw new TypeError(`enforcement must be "blocking" or "monitor", not ${inspect(enforcement)}`);
  }
}

function fieldsOf(kind, content, enforcement) {
  return `${enforcement === "monitor" ? '"enforcement":"monitor",' : ""}"${kind}":${JSON.stringify(content)}`;
}

function defaultPath() {
  const runtime = process.env.XDG_RUNTIME_DIR;
  return runtime ? join(runtime, "interlock", "guard.sock") : "~/.interlock/guard.sock";
}
