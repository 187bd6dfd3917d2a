// The functions of `fs` that take a path. Each form of a function has the same action.

import { AsyncLocalStorage } from "node:async_hooks";
import fs from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isStream } from "../forms.js";
import { scalarsOf } from "./patches.js";
import { fullPath } from "./paths.js";

const READS = { effects: ["reads"] };
const WRITES = { effects: ["writes"] };
const UPDATES = { effects: ["reads", "writes"] };
const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC } = fs.constants;

// Each function's parameters, and what it does where the sidecar cannot tell from its name.
const FUNCTIONS = {
  access: ["path mode", () => READS],
  appendFile: ["path data options"],
  chmod: ["path mode"],
  chown: ["path uid gid"],
  copyFile: ["path dest mode"],
  cp: ["path dest options"],
  lchmod: ["path mode", () => WRITES],
  lchown: ["path uid gid", () => WRITES],
  link: ["path dest", () => ({ ...WRITES, roles: { path: "read_path" } })],
  lstat: ["path options"],
  lutimes: ["path atime mtime", () => WRITES],
  mkdir: ["path options"],
  mkdtemp: ["path options", () => WRITES],
  open: ["path flags mode", ([, flags]) => byFlags(flags)],
  opendir: ["path options", () => READS],
  readFile: ["path options", ([, options]) => (byFlags(options?.flag) === READS ? undefined : UPDATES)],
  readdir: ["path options"],
  readlink: ["path options"],
  realpath: ["path options"],
  rename: ["path dest"],
  rm: ["path options"],
  rmdir: ["path options"],
  stat: ["path options"],
  statfs: ["path options", () => READS],
  symlink: ["target path type", () => ({ ...WRITES, roles: { target: "read_path", path: "write_path" } })],
  truncate: ["path length"],
  unlink: ["path"],
  utimes: ["path atime mtime", () => WRITES],
  writeFile: ["path data options"],
};
// These have one form, which returns at once.
const IMMEDIATE = { existsSync: "exists", openAsBlob: "openAsBlob", watch: "watch", watchFile: "watchFile" };
// These go on calling the others after they have returned.
const COMPOUND = new Set(["cp", "realpath", "rm", "rmdir"]);

export function interceptFs(patches) {
  const compound = new AsyncLocalStorage();
  const asUser =
    (run) =>
    (...given) =>
      compound.run(false, () => patches.outside(() => run(...given)));

  function replace(owner, key, label, name, form, [parameters, declare] = FUNCTIONS[name]) {
    const names = parameters.split(" ");
    patches.replace(owner, key, label, (original, given, self) => {
      if (compound.getStore() || isModuleLoad(name, given[0], self)) return original(given);
      const args = argumentsOf(names, given);
      const proceed = (admitted) => {
        const values = withChanges(names, given, args, admitted);
        if (!COMPOUND.has(name)) return original(values);
        if (typeof values[2]?.filter === "function") values[2] = { ...values[2], filter: asUser(values[2].filter) };
        if (form === sync) return original(values);
        return compound.run(
          true,
          original,
          values.map((value) => (typeof value === "function" ? asUser(value) : value)),
        );
      };
      return form(patches.passage(`fs.${name}`, declare?.(given)), args, proceed, given);
    });
  }

  for (const name of Object.keys(FUNCTIONS)) {
    replace(fs, name, `fs.${name}`, name, callback);
    replace(fs, `${name}Sync`, `fs.${name}Sync`, name, sync);
    replace(fs.promises, name, `fs.promises.${name}`, name, promise);
  }
  replace(fs.realpath, "native", "fs.realpath.native", "realpath", callback);
  replace(fs.realpathSync, "native", "fs.realpathSync.native", "realpath", sync);
  for (const [key, name] of Object.entries(IMMEDIATE)) replace(fs, key, `fs.${key}`, name, sync, ["path", () => READS]);
  replace(fs.promises, "watch", "fs.promises.watch", "watch", sync, ["path", () => READS]);
  patches.covered.push("fs.createReadStream", "fs.createWriteStream"); // they call fs.open
}

function sync(passage, args, proceed) {
  return proceed(passage.admitSync(args));
}

function promise(passage, args, proceed) {
  return passage.admit(args).then(proceed);
}

function callback(passage, args, proceed, given) {
  const done = given.findLast((value) => typeof value === "function");
  if (!done) return sync(passage, args, proceed); // for Node's own error
  promise(passage, args, proceed).catch((error) => process.nextTick(done, error));
}

function byFlags(flags) {
  if (typeof flags === "number")
    return flags & O_WRONLY ? WRITES : flags & (O_RDWR | O_CREAT | O_TRUNC) ? UPDATES : READS;
  if (typeof flags !== "string") return READS;
  return flags.includes("+") ? UPDATES : /[wa]/.test(flags) ? WRITES : READS;
}

function argumentsOf(names, given) {
  const args = {};
  for (const [at, name] of names.entries()) {
    const value = given[at];
    if (value == null || typeof value === "function") continue;
    if (name === "path" || name === "dest")
      args[name] = fullPath(value); // a descriptor was checked when opened
    else if (name === "target") args[name] = fullPath(value, dirname(fullPath(given[1]) ?? "."));
    else if (name === "data") args[name] = contentOf(value, given[2]?.encoding ?? given[2]);
    else args[name] = name === "options" ? scalarsOf(value) : value;
  }
  return args;
}

function contentOf(data, encoding) {
  if (typeof data === "string")
    return typeof encoding === "string" && /^(hex|base64)/i.test(encoding) ? Buffer.from(data, encoding) : data;
  return isStream(data) ? undefined : data;
}

/** What was not rewritten is passed on as it was given. */
function withChanges(names, given, args, admitted) {
  const values = [...given];
  const done = typeof values.at(-1) === "function" ? [values.pop()] : [];
  for (const [at, name] of names.entries()) {
    if (isDeepStrictEqual(args[name], admitted[name])) continue;
    const merges = name === "options" && typeof values[at] === "object" && typeof admitted[name] === "object";
    const unsent = merges && Object.entries(values[at] ?? {}).filter(([key]) => !(key in (args[name] ?? {})));
    values[at] = merges ? { ...Object.fromEntries(unsent), ...admitted[name] } : admitted[name];
  }
  return [...values, ...done];
}

/** `require` and `import` read code through these functions, and must work even when the sidecar is down. */
function isModuleLoad(name, path, callee) {
  if (name !== "realpath" && !(name === "readFile" && /\.[cm]?[jt]s$/.test(fullPath(path)))) return false;
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 1 });
    const trace = {};
    Error.captureStackTrace(trace, callee);
    return trace.stack[0]?.getFileName?.()?.startsWith("node:internal/modules/") === true;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}
