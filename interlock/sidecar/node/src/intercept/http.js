// `request` and `get` of `http` and `https`. They follow no redirects, so a library that does comes here again.

import http from "node:http";
import https from "node:https";
import { urlToHttpOptions } from "node:url";
import { isDeepStrictEqual } from "node:util";

export const SENDS = { effects: ["sends"] };
const READS = { effects: ["reads"] };

export function onlyReads(method) {
  return ["GET", "HEAD", "OPTIONS"].includes(method);
}

export function interceptHttp(patches) {
  for (const [scheme, module] of Object.entries({ http, https })) {
    for (const name of ["request", "get"]) {
      patches.replace(module, name, `${scheme}.${name}`, (original, given) => {
        const options = optionsOf(given);
        const args = argumentsOf(scheme, options);
        const admitted = patches.passage(`${scheme}.${name}`, onlyReads(args.method) ? READS : SENDS).admitSync(args);
        if (isDeepStrictEqual(args, admitted)) return original(given);
        const { url, proxiedUrl, socketFile: socketPath, method, headers } = admitted;
        const place = url === args.url ? {} : { port: undefined, ...urlToHttpOptions(new URL(url)) };
        const changed = { ...options, ...place, ...(proxiedUrl && { path: proxiedUrl }), socketPath, method, headers };
        return original([changed, given.find((value) => typeof value === "function")]);
      });
    }
  }
}

function optionsOf([first, second]) {
  const isUrl = typeof first === "string" || (first?.href && first.protocol && first.path === undefined);
  return isUrl ? { ...urlToHttpOptions(new URL(first)), ...second } : { ...first };
}

function argumentsOf(scheme, options) {
  const host = options.hostname || options.host || "localhost";
  const port = options.port || options.defaultPort;
  const path = String(options.path || "/");
  const origin = `${options.protocol || `${scheme}:`}//${/^[^[].*:|^:/.test(host) ? `[${host}]` : host}${port ? `:${port}` : ""}`;
  return {
    url: origin + (path.startsWith("/") ? path : "/"),
    proxiedUrl: path.startsWith("/") || path === "*" ? undefined : path,
    socketFile: options.socketPath,
    method: String(options.method || "GET").toUpperCase(),
    headers: Array.isArray(options.headers) ? options.headers : { ...options.headers },
  };
}
