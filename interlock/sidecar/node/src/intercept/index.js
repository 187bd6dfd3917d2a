// Guard the whole process's files, programs and requests.

import { syncBuiltinESMExports } from "node:module";
import { settingsOf } from "../passage.js";
import { interceptExec } from "./exec.js";
import { interceptFetch } from "./fetch.js";
import { interceptFs } from "./fs.js";
import { interceptHttp } from "./http.js";
import { Patches } from "./patches.js";

export const UNGUARDABLE = Object.freeze([
  "references to a function that were taken before installing",
  "reads and writes on an open descriptor, FileHandle or stream",
  "what a child process does, and what is piped to it",
  "the body and later headers of an http or https request",
  "net, tls, dgram, dns, http2, WebSocket and the undici package",
  "new http.ClientRequest, ChildProcess.prototype.spawn and process.loadEnvFile",
  "worker threads, native addons and process.binding",
]);

const GROUPS = { fs: [interceptFs], exec: [interceptExec], http: [interceptFetch, interceptHttp] };

export function installInterceptors(options = {}) {
  const settings = settingsOf(options);
  const installed = [];
  const skipped = Object.keys(GROUPS).filter((group) => options[group] === false);
  for (const [group, intercepts] of Object.entries(GROUPS)) {
    if (skipped.includes(group)) continue;
    installed.push(new Patches(settings));
    for (const intercept of intercepts) intercept(installed.at(-1));
  }
  syncBuiltinESMExports();
  return {
    covered: installed.flatMap((patches) => patches.covered),
    uncovered: [...skipped, ...UNGUARDABLE],
    uninstall() {
      for (const patches of installed) patches.remove();
      syncBuiltinESMExports();
    },
  };
}

export function patchFs(options) {
  return installInterceptors({ ...options, fs: true, exec: false, http: false });
}
