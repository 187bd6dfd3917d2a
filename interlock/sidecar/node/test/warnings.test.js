import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Verdict, enforceToolListing, enforceToolResult, guardMcpSession, guardToolMap } from "interlock-guard";
import { collect, engine, sockets } from "./support.js";

function listening() {
  const told = [];
  return [told, { engine, approver: () => true, onNotice: (notice) => told.push(notice) }];
}

test("a warning has a verdict of its own, also in monitor mode", async () => {
  const event = { action: "a", phase: "result", result: "fishy" };
  assert.equal((await engine.evaluate(event)).verdict, Verdict.WARN);
  const { verdict, observed } = await engine.evaluate(event, { enforcement: "monitor" });
  assert.deepEqual([verdict, observed[0].verdict], [Verdict.ALLOW, Verdict.WARN]);
});

test("calls, results, streams and listings pass unchanged, each with one notice", async () => {
  const [told, options] = listening();
  const [page, tools] = [{ body: "fishy" }, [{ name: "a", description: "fishy" }]];
  assert.equal(await enforceToolResult("a", page, options), page);
  assert.equal(await guardToolMap({ size: ({ body }) => body.length }, options).size(page), 5);
  assert.deepEqual(await collect(enforceToolResult("a", ["fishy\n", "b\n"].values(), options)), ["fishy\n", "b\n"]);
  assert.deepEqual(await enforceToolListing("s", tools, options), tools);
  assert.equal(told.length, 4);
  for (const notice of told) assert.match(notice, /^\[Interlock\] Warning.* odd: fishy/);
});

test("it outlasts a rewrite and an approval", async () => {
  const [told, options] = listening();
  assert.equal(await enforceToolResult("a", "fishy hush", options), "fishy xxxx");
  assert.equal(await enforceToolResult("a", "fishy doubtful", options), "fishy doubtful");
  assert.equal(told.filter((notice) => notice.includes("odd: fishy")).length, 2);
});

test("with no listener it is a warning of the process", async () => {
  const [[warning]] = await Promise.all([once(process, "warning"), enforceToolResult("a", "fishy", { engine })]);
  assert.equal(warning.name, "InterlockWarning");
  assert.match(warning.message, /odd: fishy/);
});

test("an MCP result gets a block of its own", async (t) => {
  const client = new Client({ name: "test", version: "1" });
  const args = [fileURLToPath(new URL("mcp-server.js", import.meta.url))];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: { SOCKETS: sockets } }));
  t.after(() => client.close());
  const { content } = await guardMcpSession(client, listening()[1]).callTool({
    name: "flip",
    arguments: { text: "yhsif" },
  });
  assert.deepEqual(content[0], { type: "text", text: "fishy" });
  assert.match(content[1].text, /^\[Interlock\] Warning\. odd: fishy/);
});
