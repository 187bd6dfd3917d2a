// Replace Node's functions with guarded ones, and put them back.

import { Passage } from "../passage.js";

const retired = new WeakMap(); // a removed replacement, to what it replaced

export class Patches {
  covered = [];
  #settings;
  #replaced = [];
  #active = true;
  #inside = false;

  constructor(settings) {
    this.#settings = settings;
  }

  /** `guard` gets the original, as a function of a list of arguments, and that list. */
  replace(owner, key, name, guard) {
    const original = owner[key];
    if (typeof original !== "function") return; // not in this version of Node
    const patches = this;
    function replacement(...given) {
      // Node's functions call each other, and may hold on to this one after it is removed.
      if (patches.#inside || !patches.#active) return original.apply(this, given);
      return guard((admitted) => patches.#marked(true, () => original.apply(this, admitted)), given, replacement);
    }
    const { prototype, ...properties } = Object.getOwnPropertyDescriptors(original);
    for (const key of Reflect.ownKeys(properties)) {
      Object.defineProperty(replacement, key, { ...properties[key], configurable: true });
    }
    owner[key] = replacement;
    this.#replaced.push({ owner, key, original, replacement });
    this.covered.push(name);
    return replacement;
  }

  /** Run the user's own code from within one of Node's functions. */
  outside(run) {
    return this.#marked(false, run);
  }

  passage(action, tool) {
    return new Passage(this.#settings, action, tool);
  }

  remove() {
    this.#active = false;
    for (const { owner, key, original, replacement } of this.#replaced) {
      retired.set(replacement, original);
      while (retired.has(owner[key])) owner[key] = retired.get(owner[key]); // a later patch stays on top
    }
  }

  #marked(inside, run) {
    const before = this.#inside;
    this.#inside = inside;
    try {
      return run();
    } finally {
      this.#inside = before;
    }
  }
}

/** The options that are settings, without signals, streams and callbacks. */
export function scalarsOf(options) {
  if (typeof options !== "object" || options === null) return options ?? undefined;
  const scalars = Object.entries(options).filter(([, item]) => ["string", "number", "boolean"].includes(typeof item));
  return scalars.length > 0 ? Object.fromEntries(scalars) : undefined;
}
