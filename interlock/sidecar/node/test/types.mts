// Compiled with `tsc --strict`, never run.

import { Client as NewClient } from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import * as guard from "interlock-guard";
import { guardMcpSession } from "interlock-guard/mcp";

const engine = new guard.RemoteEngine("guard.sock", { timeout: null });
const about = { name: "a", version: "1" };
const older: Client = guardMcpSession(new Client(about), { engine, origin: "notes" });
const newer: NewClient = guard.guardMcpSession(new NewClient(about), {
  approver: async (event) => event.action === "a",
});

const tools = guard.guardToolMap({
  add: ({ a }: { a: number }) => a + 1,
  look: { description: "Looks.", execute: async (args: { query: string }) => [args.query] },
  async *lines() {
    yield "a";
  },
});
const sum: Promise<number> = tools.add({ a: 1 });
const found: string[] = await tools.look.execute({ query: tools.look.description });
const lines: AsyncIterable<string> = tools.lines();
const ran: Promise<string> = guard.guardToolRunner((name: string, args: object) => name)("a", {});
const args: { path: string } = await guard.span({ principal: "ann" }, () => guard.enforceToolCall("a", { path: "b" }));
const result: string = await guard.enforceToolResult("a", "text", { args });
const shown: { name: string; more: number }[] = await guard.enforceToolListing("s", [{ name: "a", more: 1 }]);
const decision = await engine.evaluate({ action: "a" });
const reason: string | undefined = new guard.BlockedError("a", decision).decision.policy_id;
const warning: string | undefined = decision.verdict === guard.Verdict.WARN ? decision.warning : undefined;
guard.guardToolMap({}, { onNotice: (notice, action) => console.log(notice.length, action.length) });
guard.installInterceptors({ engine, http: false }).uninstall();

// @ts-expect-error
tools.add({ a: "1" });
// @ts-expect-error
guard.patchFs({ enforcement: "off" });
// @ts-expect-error
guard.guardToolMap({ a: 1 });
