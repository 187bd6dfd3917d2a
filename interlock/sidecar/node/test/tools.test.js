import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { Readable } from "node:stream";
import { test } from "node:test";
import { inspect } from "node:util";
import { enforceToolListing, enforceToolResult, guardToolMap, guardToolRunner } from "interlock-guard";
import { INJECTION, blocked, collect, engine, preset, seen } from "./support.js";

test("a map is guarded both ways", async () => {
  const ran = [];
  const tools = guardToolMap(
    {
      echo: (...given) => (ran.push(given), "a hush"),
      object: {
        description: "forbidden",
        execute() {
          return this.description;
        },
      },
    },
    { engine },
  );
  assert.equal(await tools.echo({ text: "hush" }, { context: "hush" }), "a xxxx");
  await tools.echo("hush", "hush");
  await blocked(tools.echo({ text: "forbidden" }));
  await blocked(tools.echo("fine", "forbidden"));
  assert.deepEqual(ran, [
    [{ text: "xxxx" }, { context: "hush" }],
    ["xxxx", "xxxx"],
  ]);
  assert.equal(tools.object.description, "forbidden");
  await blocked(tools.object.execute({}));
  assert.throws(() => guardToolMap({ bare: { run() {} } }, { engine }), /'bare'/);
  assert.throws(() => guardToolMap(new Map(), { engine }), /plain object/);
});

test("a runner is guarded under each tool's name", async () => {
  const run = guardToolRunner((name, args) => [name, args], { engine: preset });
  assert.deepEqual(await run("run_shell", { command: "ls" }), ["run_shell", { command: "ls" }]);
  await blocked(run("run_shell", { command: "rm -rf /" }), /destructive_command/);
  await blocked(run("run_shell", JSON.stringify({ command: "rm -rf /" })), /destructive_command/);
});

test("an error is a result, sent with its call's arguments", async () => {
  const fail = ({ word }) => {
    const socket = new EventEmitter();
    socket.self = socket;
    throw Object.assign(new RangeError(`no ${[...word].reverse().join("")}`), { status: 7, socket });
  };
  const { result, labels, args } = await seen(
    guardToolMap({ fail }, { engine, labels: { mirror: "result" } }).fail({ word: "a" }),
  );
  assert.deepEqual([result.message, labels.error, args], ["no a", true, { word: "a" }]);
  const tools = guardToolMap({ fail }, { engine });
  await blocked(tools.fail({ word: "neddibrof" }));
  const error = await tools.fail({ word: "hsuh" }).catch((thrown) => thrown);
  assert.deepEqual([error instanceof RangeError, error.message, error.status], [true, "no xxxx", 7]);
  assert.doesNotMatch(
    inspect(await enforceToolResult("a", new Error("hush", { cause: new Error("hush") }), { engine })),
    /hush/,
  );
});

test("chunks are checked across their seams", async () => {
  const through = (chunks) => collect(enforceToolResult("a", chunks, { engine }));
  assert.deepEqual(await through(["a", "b\n", "c"].values()), ["a", "b\n", "c"]);
  assert.equal((await through(["a\n", "so hu", "sh now\n", "end"].values())).join(""), "a\nso xxxx now\nend");
  assert.equal(
    Buffer.concat(await through(Readable.from(["é hu", "sh"].map((text) => Buffer.from(text))))).toString(),
    "é xxxx",
  );
  assert.deepEqual(await through(ReadableStream.from([{ text: "hush" }])), [{ text: "xxxx" }]);
  await blocked(through(["forb", "idden"].values()), /word/);
  await blocked(through([{ text: "forb" }, { text: "idden" }].values()), /word/);
  await blocked(through([{ text: "hu" }, { text: "sh" }].values()), /split across/);
});

test("a generator stays one, and is closed when it is refused", async () => {
  let isClosed = false;
  const tools = {
    async *lines() {
      try {
        yield* ["fine\n", "forbidden\n", "more\n"];
      } finally {
        isClosed = true;
      }
    },
    async *fails() {
      throw new Error("hush");
    },
  };
  const { lines, fails } = guardToolMap(tools, { engine });
  const chunks = lines({});
  assert.equal((await chunks.next()).value, "fine\n");
  await blocked(chunks.next());
  assert.ok(isClosed);
  await assert.rejects(fails({}).next(), /xxxx/);
});

test("a listing loses its poisoned tools", async () => {
  const fine = { name: "add", description: "Adds two numbers.", execute() {} };
  const shown = await enforceToolListing("sums", [{ name: "bad", description: INJECTION }, fine], { engine: preset });
  assert.deepEqual(shown, [fine]);
});
