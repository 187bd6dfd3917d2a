"""MCP servers and tools."""

CONTRACT = 1
