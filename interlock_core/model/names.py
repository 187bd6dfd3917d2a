"""How the name of a tool or an argument is read."""

import re

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")


def words_in(name: str) -> list[str]:
    """The lower-case words of a name in snake, kebab, dotted or camel case."""
    return [word.lower() for word in _WORD.findall(name)]


def spaced(text: str) -> str:
    """The text with a space between the words of each name in it. Unlike `words_in`, it keeps digits and signs."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\s]+", " ", text)


def own_words(tool: str) -> list[str]:
    """The words of a tool's name, without those of the servers that stand before it, as in `server__tool`."""
    return words_in(tool.rpartition("__")[2] or tool)


def split_mcp_name(name: str) -> tuple[str | None, str]:
    """The server and the tool in `mcp__server__tool` or `server.tool`. Any other name has no server."""
    server, _, tool = name[5:].partition("__") if name.startswith("mcp__") else name.partition(".")
    return (server, tool) if server and tool else (None, name)


def own_names(tool: str) -> list[str]:
    """What an MCP server may itself call a tool that a coding agent has given a prefix. Empty for other tools."""
    if tool.startswith("MCP:"):
        return [tool[4:]]
    if tool.startswith("mcp__"):
        return [split_mcp_name(tool)[1]]
    # In mcp_server_tool, nothing tells where the server's name ends.
    return (
        [tool[at + 1 :] for at in range(4, min(len(tool), 200)) if tool[at] == "_"] if tool.startswith("mcp_") else []
    )
