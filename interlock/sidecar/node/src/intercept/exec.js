// `child_process`. Every function there returns at once, so each waits for its verdict.

import childProcess from "node:child_process";
import { basename } from "node:path";
import { PassThrough } from "node:stream";
import { isDeepStrictEqual, promisify } from "node:util";
import { fullPath } from "./paths.js";

const SHELL = /^(ba|da|z|k|fi|a)?sh$/;
const PIPES_DATA = { roles: { input: "file_content" } };

export function interceptExec(patches) {
  for (const key of ["exec", "execSync", "execFile", "execFileSync", "spawn", "spawnSync", "fork"]) {
    const name = key.replace("Sync", "");
    const replacement = patches.replace(childProcess, key, `child_process.${key}`, (original, given) => {
      const launch = launchOf(name, given);
      const args = argumentsOf(name, launch);
      // Only a shell takes its input for commands.
      const isData = args.input !== undefined && !SHELL.test(basename(args.command.trim().split(" ")[0]));
      let admitted;
      try {
        admitted = patches.passage(`child_process.${name}`, isData ? PIPES_DATA : undefined).admitSync(args);
      } catch (error) {
        if (launch.done && (key === "exec" || key === "execFile")) return neverStarted(error, launch.done);
        throw error;
      }
      return original(isDeepStrictEqual(args, admitted) ? given : rewritten(name, launch, args, admitted));
    });
    // Node's own promise forms call the unguarded functions.
    if (promisify.custom in replacement) {
      Object.defineProperty(replacement, promisify.custom, { value: promiseForm(replacement) });
    }
  }
}

function launchOf(name, [file, ...rest]) {
  const hasList = name !== "exec" && (Array.isArray(rest[0]) || rest[0] == null);
  const [list, options] = hasList ? rest : [[], rest[0]];
  return {
    file,
    list: (list ?? []).map(String),
    options: typeof options === "object" ? { ...options } : {},
    done: rest.find((value) => typeof value === "function"),
  };
}

function argumentsOf(name, { file, list, options }) {
  let line = { command: String(file), args: list };
  if (name === "fork") {
    const script = typeof file === "string" ? file : fullPath(file);
    line = { command: options.execPath ?? process.execPath, args: [...(options.execArgv ?? []), script, ...list] };
  } else if (name === "exec" || options.shell) {
    line = { command: [file, ...list].join(" ") }; // as Node joins them: unquoted
  }
  // What it inherits is not the caller's doing, and holds the process's own secrets.
  const env = Object.entries(options.env ?? {}).filter(([key, value]) => value !== process.env[key]);
  return {
    ...line,
    cwd: fullPath(options.cwd || process.cwd()),
    input: options.input,
    options: { shell: options.shell, env: env.length > 0 ? Object.fromEntries(env) : undefined },
  };
}

function rewritten(name, { options, done }, args, { command, args: list = [], cwd, input, options: set = {} }) {
  const inherited = Object.entries(options.env ?? process.env).filter(
    ([key]) => !Object.hasOwn(args.options.env ?? {}, key),
  );
  const settings = { ...options, ...set, cwd, input, env: { ...Object.fromEntries(inherited), ...set.env } };
  const last = done ? [done] : [];
  if (name !== "fork") return name === "exec" ? [command, settings, ...last] : [command, list, settings, ...last];
  const flags = options.execArgv?.length ?? 0;
  if (flags > 0) settings.execArgv = list.slice(0, flags);
  return [list[flags], list.slice(flags + 1), { ...settings, execPath: command }];
}

/** Callers use the child that `exec` returns, even when their callback is about to get an error. */
function neverStarted(error, done) {
  const stdio = [new PassThrough().resume(), new PassThrough().end(), new PassThrough().end()];
  const [stdin, stdout, stderr] = stdio;
  const child = new childProcess.ChildProcess();
  child._handle.close();
  Object.assign(child, { _handle: null, stdio, stdin, stdout, stderr }); // with no handle, kill() does nothing
  process.nextTick(() => {
    done(error, "", "");
    child.emit("close", null, null);
  });
  return child;
}

function promiseForm(run) {
  return (...given) => {
    let settle;
    const promise = new Promise((resolve, reject) => {
      settle = (error, stdout, stderr) =>
        error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    });
    return Object.assign(promise, { child: run(...given, settle) });
  };
}
