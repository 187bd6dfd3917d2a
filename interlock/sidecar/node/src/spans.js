// Which conversation a call belongs to.

import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";

const REMEMBERED = 10_000;
const current = new AsyncLocalStorage();
const haveRead = new Set(); // named spans, which may be entered again after the sidecar has restarted

/** Its public fields are the protocol's. */
export class Span {
  #key;

  constructor({ id, principal, parentPrincipal, request } = {}, parent = undefined) {
    this.id = String(id ?? randomUUID());
    this.principal = principal ?? parent?.principal;
    this.parent_principal = parentPrincipal;
    this.request = request;
    this.parent = parent;
    if (id != null) this.#key = JSON.stringify([this.principal, this.id]);
    this.has_read = haveRead.has(this.#key) || undefined;
  }

  markRead() {
    this.parent?.markRead();
    if (this.has_read) return;
    this.has_read = true;
    if (this.#key) haveRead.add(this.#key);
    if (haveRead.size > REMEMBERED) haveRead.delete(haveRead.values().next().value);
  }
}

export function span(options, run) {
  if (typeof options === "function") return span({}, options);
  return current.run(new Span(options, current.getStore()), run);
}

export function currentSpan() {
  return current.getStore();
}
