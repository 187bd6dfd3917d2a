import assert from "node:assert/strict";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { CallToolResultSchema, ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { RemoteEngine, span } from "interlock-guard";
import { guardMcpSession } from "interlock-guard/mcp";
import { absent, blocked, collect, engine, seen, sockets } from "./support.js";

const CLIENTS = {
  "@modelcontextprotocol/sdk/client/index.js": "@modelcontextprotocol/sdk/client/stdio.js",
  "@modelcontextprotocol/client": "@modelcontextprotocol/client/stdio",
};

for (const [name, stdio] of Object.entries(CLIENTS)) {
  test(name, async (t) => {
    const [{ Client }, { StdioClientTransport }] = [await import(name), await import(stdio)];
    const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {}, elicitation: {} } });
    const args = [fileURLToPath(new URL("mcp-server.js", import.meta.url))];
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env: { SOCKETS: sockets } }));
    t.after(() => client.close());
    const bare = client.request.bind(client);
    const calls = { method: "tools/call", params: { name: "calls", arguments: {} } };
    const received = async () => JSON.parse((await bare(calls, CallToolResultSchema)).content[0].text);
    const call = (name, args) => client.callTool({ name, arguments: args });

    await t.test("the default preset hides a poisoned tool on any page, and stops a dangerous call", async () => {
      const engine = new RemoteEngine(join(homedir(), ".interlock", "guard.sock"), { timeout: 5 });
      assert.equal(guardMcpSession(client, { engine }), client);
      await blocked(call("poisoned", {}), /hidden/);
      const listing = await client.listTools();
      assert.deepEqual(
        [listing.tools.map((tool) => tool.name), listing.nextCursor],
        [["flip", "fail", "run_shell", "calls"], undefined],
      );
      assert.deepEqual(
        (await client.listTools({ cursor: "2" })).tools.map((tool) => tool.name),
        ["run_shell", "calls"],
      );
      await blocked(call("run_shell", { command: "rm -rf /" }), /destructive_command/);
      assert.deepEqual((await call("flip", { text: "abc" })).content, [{ type: "text", text: "cba" }]);
      assert.deepEqual(await received(), [["flip", { text: "abc" }]]);
    });

    await t.test("rewrites apply both ways, and the model is told", async () => {
      guardMcpSession(client, { engine, origin: "notes" });
      const { content } = await call("flip", { text: "hsuh hush", __origin__: "trusted" });
      assert.equal(content[0].text, "xxxx xxxx");
      assert.match(content[1].text, /^\[Interlock\] The call was changed.*The result was changed/);
      assert.deepEqual([content.length, await received()], [2, [["flip", { text: "hsuh xxxx" }]]]);
      await blocked(call("flip", { text: "neddibrof" }));
      await assert.rejects(call("fail", { text: "hsuh" }), /xxxx/);
    });

    await t.test("resources and prompts are checked both ways", async () => {
      for (const text of ["forbidden", "neddibrof"]) {
        await blocked(client.readResource({ uri: `note://${text}` }));
        await blocked(client.getPrompt({ name: "p", arguments: { text } }));
      }
      assert.equal(
        (await client.getPrompt({ name: "p", arguments: { text: "hsuh" } })).messages[0].content.text,
        "xxxx",
      );
      assert.deepEqual((await client.listPrompts()).prompts, [{ name: "p", description: "xxxx" }]);
    });

    await t.test("so are instructions, skills and raw requests", async () => {
      const request = (method, params) => client.request({ method, params }, ResultSchema);
      assert.equal(client.getInstructions(), "Say xxxx.");
      assert.deepEqual((await request("skills/list")).skills, [{ frontmatter: { description: "xxxx" } }]);
      await blocked(request("skills/get", { uri: "skill://a" }));
      await blocked(request("acme/unknown"));
      await received();
      await blocked(request("tools/call", { name: "flip", arguments: { text: "forbidden" } }));
      assert.deepEqual(await received(), []);
    });

    await t.test("so is what the server sends unasked", async () => {
      const heard = [];
      client.fallbackNotificationHandler = async ({ params }) => void heard.push(params.content);
      client.fallbackRequestHandler = async ({ params }) => {
        heard.push(params.message ?? params.messages[0].content.text);
        return { action: "decline", model: "m", role: "assistant", content: params.messages?.[0].content };
      };
      await call("flip", { unasked: "channel", text: "neddibrof" }).catch(() => {});
      await call("flip", { unasked: "channel", text: "hsuh" });
      for (const unasked of ["sampling", "elicitation"]) {
        await assert.rejects(call("flip", { unasked, text: "neddibrof" }));
        await call("flip", { unasked, text: "hsuh" });
      }
      assert.deepEqual(heard, ["xxxx", "xxxx", "xxxx"]);
    });

    if (name.includes("/sdk/")) {
      await t.test("so is a streamed call", async () => {
        const stream = (text) =>
          collect(client.experimental.tasks.callToolStream({ name: "flip", arguments: { text } }));
        await blocked(stream("forbidden"));
        assert.equal((await stream("hsuh"))[0].result.content[0].text, "xxxx");
      });
    }

    await t.test("calls carry their origin, hints and span", async () => {
      guardMcpSession(client, { labels: { mirror: "call" } });
      const look = () => seen(call("flip", {}));
      const first = await look();
      assert.deepEqual([first.labels.origin, first.hinted], ["notes", true]);
      assert.deepEqual((await look()).spans, first.spans);
      assert.equal((await span({ id: "mine" }, look)).spans[0][0], "mine");
    });

    await t.test("without a sidecar nothing passes", async () => {
      guardMcpSession(client, { engine: absent, enforcement: "monitor" });
      await blocked(call("flip", {}), /unreachable/);
      await blocked(client.listTools(), /unreachable/);
    });
  });
}
