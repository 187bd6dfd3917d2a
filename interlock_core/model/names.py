"""How the name of a tool or an argument is read."""

import re

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")


def words_in(name: str) -> list[str]:
    """The lower-case words of a name in snake, kebab, dotted or camel case."""
    return [word.lower() for word in _WORD.findall(name)]


def own_names(tool: str) -> list[str]:
    """What an MCP server may itself call a tool that a coding agent has given a prefix. Empty for other tools."""
    if tool.startswith("MCP:"):
        return [tool[4:]]
    if tool.startswith("mcp__"):
        return [tool[5:].partition("__")[2]]
    # In mcp_server_tool, nothing tells where the server's name ends.
    return (
        [tool[at + 1 :] for at in range(4, min(len(tool), 200)) if tool[at] == "_"] if tool.startswith("mcp_") else []
    )
