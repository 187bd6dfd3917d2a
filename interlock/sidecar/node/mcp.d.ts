export { guardMcpSession, type McpOptions, type McpSession } from "./index.js";
