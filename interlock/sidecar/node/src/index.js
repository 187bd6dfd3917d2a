export { BlockedError, Verdict } from "./decisions.js";
export { DEFAULT_TIMEOUT_SECONDS, RemoteEngine } from "./engine.js";
export { UNGUARDABLE, installInterceptors, patchFs } from "./intercept/index.js";
export { guardMcpSession } from "./mcp.js";
export { span } from "./spans.js";
export { enforceToolCall, enforceToolListing, enforceToolResult, guardToolMap, guardToolRunner } from "./tools.js";
