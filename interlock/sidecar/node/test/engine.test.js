import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";
import { RemoteEngine, enforceToolCall, enforceToolResult, patchFs, span } from "interlock-guard";
import { absent, blocked, engine, fakeSidecar, newSocket, seen } from "./support.js";

const ALLOW = (id) => `${JSON.stringify({ v: 1, id, verdict: 0 })}\n`;

async function start(t, path) {
  const child = spawn(process.env.SIDECAR, ["--socket", path]);
  t.after(() => child.kill("SIGKILL"));
  assert.match(String(await once(child.stderr, "data")), /listening/);
  return child;
}

test("the default path is the sidecar's", async () => {
  assert.deepEqual(await enforceToolCall("read_file", { path: "a" }), { path: "a" });
  await blocked(enforceToolCall("run_shell", { command: "rm -rf /" }), /destructive_command/);
});

test("bad options are named", async () => {
  for (const timeout of [0, -1, NaN, "5"]) assert.throws(() => new RemoteEngine("a", { timeout }), /timeout/);
  await assert.rejects(enforceToolCall("a", {}, { engine, enforcement: "off" }), /enforcement/);
});

test("many calls in flight get their own replies, and overtake a slow one", async () => {
  let isDone = false;
  const slow = enforceToolCall("a", { text: "sluggish" }, { engine }).then(() => (isDone = true));
  const texts = Array.from({ length: 300 }, (_, n) => `é${n} ${"y".repeat(n === 7 ? 200_000 : n)} `);
  const replies = await Promise.all(texts.map((text) => enforceToolCall("a", { text: `${text}hush` }, { engine })));
  assert.deepEqual(
    replies,
    texts.map((text) => ({ text: `${text}xxxx` })),
  );
  assert.equal(isDone, false);
  await slow;
});

test("a message past the limit is refused alone", async () => {
  const [huge, small] = ["é".repeat(17 << 20), "a"].map((text) => enforceToolCall("a", { text }, { engine }));
  await blocked(huge, /larger than/);
  assert.deepEqual(await small, { text: "a" });
});

test("monitor mode observes, and still obeys a block", async (t) => {
  const args = { text: "forbidden hush" };
  assert.deepEqual(await enforceToolCall("a", args, { engine, enforcement: "monitor" }), args);
  assert.equal(
    (await engine.evaluate({ action: "a", args }, { enforcement: "monitor" })).observed[0].policy_id,
    "word",
  );
  const path = await fakeSidecar(t, ({ id }, peer) =>
    peer.write(`{"v":1,"id":${id},"verdict":1,"reason":"lockdown"}\n`),
  );
  await blocked(enforceToolCall("a", {}, { engine: new RemoteEngine(path), enforcement: "monitor" }), /lockdown/);
});

test("an absent, stopped or killed sidecar denies, and is found again", async (t) => {
  const path = newSocket();
  const own = new RemoteEngine(path, { timeout: 1 });
  const options = { engine: own, enforcement: "monitor" };
  const call = () => enforceToolCall("a", {}, options);
  const callSync = () => {
    const { uninstall } = patchFs(options);
    try {
      return fs.statSync(".");
    } finally {
      uninstall();
    }
  };
  for (const run of [call, callSync]) assert.equal((await blocked(run, /unreachable/)).failed, true);
  const child = await start(t, path);
  const freeze = async () => {
    child.kill("SIGSTOP");
    while (!(await own.evaluate({ action: "a" })).failed); // its threads do not stop at once
  };
  await call();
  callSync();
  await freeze();
  await Promise.all([call, callSync].map((run) => blocked(run, /did not answer/)));
  child.kill("SIGCONT");
  await call();
  await freeze();
  const [inFlight, ended] = [blocked(call, /closed the connection|unreachable/), once(child, "exit")];
  child.kill("SIGKILL");
  await Promise.all([inFlight, ended]);
  await blocked(call, /unreachable/);
  await start(t, path);
  await call();
  callSync();
});

test("a reply that makes no sense denies", async (t) => {
  const replies = [
    "nonsense",
    "null",
    "[]",
    '{"v":1,"id":ID}',
    '{"v":2,"id":ID,"verdict":0}',
    '{"v":1,"id":0,"verdict":0}',
  ]
    .concat(
      ["7", '"0"', "false", "2", '2,"modified_args":"a"'].map((verdict) => `{"v":1,"id":ID,"verdict":${verdict}}`),
    )
    .concat('{"v":1,"id":ID,"error":{"message":"no"}}', '{"v":1,"id":null,"error":{"message":"busy"}}');
  const path = await fakeSidecar(t, ({ id, event }, peer) =>
    peer.write(event.args.reply ? `${event.args.reply.replace("ID", id)}\n` : ALLOW(id)),
  );
  const options = { engine: new RemoteEngine(path), enforcement: "monitor" };
  for (const reply of replies) {
    assert.equal((await blocked(enforceToolCall("a", { reply }, options))).failed, true, reply);
    await enforceToolCall("a", {}, options);
  }
});

test("a busy process does not blame the sidecar", async () => {
  const own = new RemoteEngine(engine.path, { timeout: 1 });
  const call = enforceToolCall("a", {}, { engine: own });
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
  assert.deepEqual(await call, {});
});

test("another user's socket is refused", async (t) => {
  const uid = process.geteuid();
  t.mock.method(process, "geteuid", () => uid + 1);
  await blocked(enforceToolCall("a", {}, { engine: new RemoteEngine(engine.path) }), /another user/);
});

test("close denies what is in flight", async () => {
  const own = new RemoteEngine(engine.path);
  const call = enforceToolCall("a", {}, { engine: own });
  own.close();
  await blocked(call, /closed/);
  await enforceToolCall("a", {}, { engine: own });
  assert.equal((await absent.evaluate({ action: "a" })).verdict, 1);
});

test("only a pending call keeps the process alive", () => {
  const script = `import * as guard from "interlock-guard"; import { statSync } from "node:fs";
    const engine = new guard.RemoteEngine(undefined, { timeout: null });
    guard.patchFs({ engine }); statSync(".");
    guard.enforceToolCall("a", {}, { engine }).then(() => guard.enforceToolCall("a", {}, { engine })).then(console.log);`;
  assert.equal(
    execFileSync(process.execPath, ["--input-type=module", "-e", script], { timeout: 30_000 }).toString(),
    "{}\n",
  );
});

test("only true approves an ask, and its rewrites apply", async () => {
  const ask = (approver) => enforceToolCall("a", { text: "doubtful hush" }, { engine, approver });
  for (const approver of [undefined, () => false, () => "yes", async () => 1])
    assert.equal((await blocked(ask(approver))).verdict, 3);
  const approver = async (event, decision) => event.action === "a" && decision.policy_id === "word";
  assert.deepEqual(await ask(approver), { text: "doubtful xxxx" });
  assert.equal(await enforceToolResult("a", "doubtful hush", { engine, approver }), "doubtful xxxx");
});

test("spans nest, and keep apart across awaits", async () => {
  const look = () => seen(enforceToolCall("a", {}, { engine, labels: { mirror: "call" } }));
  const run = (id) =>
    span({ id, principal: "ann", request: "hello" }, () => span({ id: "in" + id }, () => look().then(look)));
  const [one, two] = await Promise.all(["1", "2"].map(run));
  assert.deepEqual(
    one.spans.map(([id, principal]) => [id, principal]),
    [
      ["in1", "ann"],
      ["1", "ann"],
    ],
  );
  assert.deepEqual(two.spans[1], ["2", "ann", ["hello"]]);
  assert.notEqual((await span(look)).spans[0][0], (await span(look)).spans[0][0]);
});

test("a span says when it has read", async (t) => {
  let last;
  const path = await fakeSidecar(t, (request, peer) => peer.write(ALLOW((last = request).id)));
  const options = { engine: new RemoteEngine(path, { timeout: 10 }) };
  const hasRead = () => enforceToolCall("a", {}, options).then(() => last.event.span.has_read);
  await span({ id: "reader" }, async () => {
    assert.equal(await hasRead(), undefined);
    await span(() => enforceToolResult("a", "text", options));
    assert.equal(await hasRead(), true);
  });
  assert.equal(await span({ id: "reader" }, hasRead), true);
  assert.equal(last.wait, 9);
});
