"""A proxy between any MCP client and its server. `relay` handles the messages, and the transports only carry them."""
