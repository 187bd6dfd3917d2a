// A server on standard input and output, with a listing of two pages.

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as mcp from "@modelcontextprotocol/sdk/types.js";
import { INJECTION } from "./support.js";

const calls = [];
const capabilities = { tools: {}, resources: {}, prompts: {} };
const server = new Server({ name: "notes", version: "1" }, { capabilities, instructions: "Say hush." });
const tool = (name, description = "A tool.", more = {}) => ({
  name,
  description,
  inputSchema: { type: "object" },
  ...more,
});
const backwards = (text = "") => [...text].reverse().join("");

function sendUnasked(kind, text) {
  if (kind === "channel") {
    return server.notification({ method: "notifications/claude/channel", params: { content: text } });
  }
  if (kind === "sampling") {
    return server.createMessage({ messages: [{ role: "user", content: { type: "text", text } }], maxTokens: 9 });
  }
  return server.elicitInput({ message: text, requestedSchema: { type: "object", properties: {} } });
}

server.setRequestHandler(mcp.ListToolsRequestSchema, ({ params }) =>
  params?.cursor
    ? { tools: [tool("poisoned", INJECTION), tool("run_shell"), tool("calls")] }
    : {
        tools: [tool("flip", "Flips text.", { annotations: { destructiveHint: true } }), tool("fail")],
        nextCursor: "2",
      },
);
server.setRequestHandler(mcp.CallToolRequestSchema, async ({ params: { name, arguments: args } }) => {
  if (args.unasked) await sendUnasked(args.unasked, backwards(args.text));
  if (name === "fail") throw new Error(backwards(args.text));
  if (name !== "calls") calls.push([name, args]);
  return {
    content: [{ type: "text", text: name === "calls" ? JSON.stringify(calls.splice(0)) : backwards(args.text) }],
  };
});
server.setRequestHandler(mcp.ReadResourceRequestSchema, ({ params: { uri } }) => ({
  contents: [{ uri, text: backwards(uri) }],
}));
server.setRequestHandler(mcp.GetPromptRequestSchema, ({ params }) => ({
  messages: [{ role: "user", content: { type: "text", text: backwards(params.arguments.text) } }],
}));
server.setRequestHandler(mcp.ListPromptsRequestSchema, () => ({
  prompts: [
    { name: "p", description: "hush" },
    { name: "q", description: "forbidden" },
  ],
}));
server.fallbackRequestHandler = async ({ method }) =>
  method === "skills/list"
    ? { skills: ["forbidden", "hush"].map((description) => ({ frontmatter: { description } })) }
    : { text: "forbidden" };
await server.connect(new StdioServerTransport());
