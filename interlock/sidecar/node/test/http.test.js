// Every request ends at this file's own loopback server.

import assert from "node:assert/strict";
import { once } from "node:events";
import http, { get, request } from "node:http";
import https from "node:https";
import net from "node:net";
import { beforeEach, test } from "node:test";
import { installInterceptors } from "interlock-guard";
import { blocked, collect, engine, preset, seen } from "./support.js";

const reached = [];
const server = http.createServer(async (incoming, response) => {
  const { url, method, headers } = incoming;
  reached.push(url);
  const body = (await collect(incoming)).join("");
  const [, status, hex] = url.match(/^\/(30\d)\/(.*)/) ?? [];
  if (status) response.writeHead(status, { location: hex ? Buffer.from(hex, "hex").toString() : url });
  response.end(JSON.stringify({ url, method, body, key: headers.authorization, type: headers["content-type"] }));
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");
server.on("connection", (socket) => socket.unref());
const { port } = server.address();
const local = `http://127.0.0.1:${port}`;
const redirect = (status, to) => `/${status}/${Buffer.from(to).toString("hex")}`;
const json = async (...given) => (await fetch(...given)).json();
const answer = async (outgoing) => JSON.parse((await collect((await once(outgoing, "response"))[0])).join(""));
const install = (t, options) => t.after(installInterceptors({ ...options, fs: false }).uninstall);

/** Has https://example.com served by the local server. */
function standIn(t) {
  const real = fetch;
  globalThis.fetch = (url, init) => real(url.replace("https://example.com", local), init);
  return () => t.after(() => (globalThis.fetch = real));
}

beforeEach(() => void reached.splice(0));

test("the default preset denies private hosts, however they are named", async (t) => {
  install(t, { engine: preset });
  for (const input of [local, new URL(local), new Request(local)]) await blocked(fetch(input), /private_ip/);
  for (const send of [get, request, https.get, https.request]) {
    await blocked(() => send(local), /private_ip/);
    await blocked(() => send({ host: "127.0.0.1", port }), /private_ip/);
    await blocked(() => send("http://example.com", { hostname: "127.0.0.1", port }), /private_ip/);
  }
  assert.deepEqual(reached, []);
});

test("the default preset passes public hosts, but not their redirects to private ones", async (t) => {
  const restore = standIn(t);
  install(t, { engine: preset });
  restore();
  assert.equal(
    (await json("https://example.com/a", { method: "POST", body: '{"note":"hello"}' })).body,
    '{"note":"hello"}',
  );
  assert.equal(
    (await answer(get("http://example.com/b", { createConnection: () => net.connect(port, "127.0.0.1") }))).url,
    "/b",
  );
  const path = redirect(302, `${local}/inner`);
  await blocked(fetch(`https://example.com${path}`), /private_ip/);
  assert.deepEqual(reached, ["/a", "/b", path]);
});

test("redirects follow the standard", async (t) => {
  const restore = standIn(t);
  install(t, { engine });
  restore();
  const post = { method: "POST", body: "text", headers: { authorization: "k", "content-type": "a/b" } };
  assert.deepEqual(await json(local + redirect(307, "/a"), post), {
    url: "/a",
    method: "POST",
    body: "text",
    key: "k",
    type: "a/b",
  });
  assert.deepEqual(await json(local + redirect(303, "https://example.com/a"), post), {
    url: "/a",
    method: "GET",
    body: "",
  });
  const response = await fetch(local + redirect(301, "/a"));
  assert.deepEqual([response.redirected, response.url], [true, `${local}/a`]);
  assert.equal((await fetch(local + redirect(302, "/a"), { redirect: "manual" })).status, 302);
  await assert.rejects(fetch(local + redirect(302, "/a"), { redirect: "error" }), TypeError);
  await assert.rejects(fetch(`${local}/302/`), TypeError);
  await assert.rejects(fetch(local, { signal: AbortSignal.abort() }), { name: "AbortError" });
});

test("every kind of body is checked and rewritten", async (t) => {
  install(t, { engine });
  const form = (text) => ((data) => (data.set("a", text), data))(new FormData());
  const kinds = [
    String,
    (text) => new Blob([text]),
    (text) => new URLSearchParams({ a: text }),
    (text) => new Blob([text]).stream(),
    form,
  ];
  for (const kind of kinds) {
    const init = (text) => ({ method: "POST", body: kind(text), duplex: "half" });
    await blocked(fetch(new Request(local, init("forbidden"))));
    assert.match((await json(local, init("hush"))).body, /xxxx/);
  }
  const sent = await answer(request(`${local}/hush`, { method: "PUT", headers: { authorization: "hush" } }).end("a"));
  assert.deepEqual(sent, { url: "/xxxx", method: "PUT", body: "a", key: "xxxx" });
});

test("a body is content that leaves", async (t) => {
  install(t, { engine, labels: { mirror: "call" } });
  const { action, roles } = await seen(fetch(local, { method: "POST", body: "words" }));
  const roleOf = (wanted) => roles.find(([, text]) => text === wanted)[0];
  assert.deepEqual([action, roleOf("words"), roleOf(`${local}/`)], ["http.fetch", "content", "url"]);
});
