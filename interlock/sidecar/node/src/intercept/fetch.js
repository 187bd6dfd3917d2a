// The global `fetch`. Redirects are followed here, so that each destination is checked before it is reached.

import { MAX_BYTES, TOO_LARGE } from "../connection.js";
import { unchecked } from "../decisions.js";
import { SENDS, onlyReads } from "./http.js";

const MAX_REDIRECTS = 20;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const SETTINGS = ["cache", "credentials", "integrity", "keepalive", "mode", "referrer", "referrerPolicy"];
const ORIGIN_HEADERS = ["authorization", "cookie", "host", "proxy-authorization"];
const BODY_HEADERS = ["content-encoding", "content-language", "content-length", "content-location", "content-type"];

export function interceptFetch(patches) {
  patches.replace(globalThis, "fetch", "fetch", async (original, [input, init]) => {
    const request = new Request(input, init);
    const follows = request.redirect === "follow";
    const settings = {
      ...init,
      ...Object.fromEntries(SETTINGS.map((name) => [name, request[name]])),
      signal: init?.signal ?? input.signal,
      redirect: follows ? "manual" : request.redirect,
    };
    const body = request.body ? await bodyOf(request, patches.passage("http.fetch")) : undefined;
    let call = { url: request.url, method: request.method, headers: Object.fromEntries(request.headers), body };
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const admitted = await patches.passage("http.fetch", onlyReads(call.method) ? undefined : SENDS).admit(call);
      const headers = admitted.body === call.body ? admitted.headers : without(admitted.headers, ["content-length"]);
      // As a Blob, since fetch may take over a Buffer's memory, and a redirect needs it again.
      const content = admitted.body == null ? undefined : new Blob([admitted.body]);
      const response = await original([admitted.url, { ...settings, method: admitted.method, headers, body: content }]);
      if (!(follows && REDIRECTS.has(response.status) && response.headers.has("location"))) {
        return hops === 0 ? response : Object.defineProperty(response, "redirected", { value: true });
      }
      await response.body?.cancel();
      call = redirected({ ...admitted, headers }, response);
    }
    throw failed("redirect count exceeded");
  });
}

async function bodyOf(request, passage) {
  const chunks = [];
  let size = 0;
  const write = (chunk) => {
    if ((size += chunk.length) > MAX_BYTES) passage.refuse(unchecked(TOO_LARGE));
    chunks.push(Buffer.from(chunk));
  };
  await request.body.pipeTo(new WritableStream({ write }), { signal: request.signal });
  return Buffer.concat(chunks);
}

/** The next request, by the Fetch standard's rules. */
function redirected({ url, method, headers, body }, response) {
  const location = Buffer.from(response.headers.get("location"), "latin1").toString();
  const next = URL.canParse(location, url) ? new URL(location, url) : undefined;
  if (next?.protocol !== "http:" && next?.protocol !== "https:") throw failed("the redirect is not to an HTTP URL");
  if (next.origin !== new URL(url).origin) headers = without(headers, ORIGIN_HEADERS);
  const becomesGet = response.status === 303 ? method !== "HEAD" : response.status < 303 && method === "POST";
  if (becomesGet) return { url: next.href, method: "GET", headers: without(headers, BODY_HEADERS) };
  return { url: next.href, method, headers, body };
}

function without(headers, names) {
  return Object.fromEntries(Object.entries(headers ?? {}).filter(([name]) => !names.includes(name.toLowerCase())));
}

function failed(cause) {
  return new TypeError("fetch failed", { cause: new Error(cause) });
}
