"""Which server and which tool an event is about."""

from __future__ import annotations

import re
from collections.abc import Collection

from interlock_core import Event, split_mcp_name

CONNECT, READ_RESOURCE, SAMPLING = "mcp.connect", "mcp.read_resource", "mcp.sampling"
# Hosts also name these requests as the protocol does, or as the SDK's methods are called.
CONNECTS = (CONNECT, "mcp_connect")
RESOURCE_READS = (READ_RESOURCE, "mcp_read_resource", "read_resource", "resources/read")
SAMPLINGS = (SAMPLING, "mcp_sampling", "sampling/createMessage")


def identify(event: Event) -> tuple[str | None, str]:
    """The server, if the host's label or the tool's name gives one, and the tool's name on that server."""
    action = event.action
    if server := event.labels.get("origin"):
        if event.phase == "listing":
            return str(server), action
        prefix = f"mcp__{server}__" if action.startswith("mcp__") else f"{server}."
        return str(server), action.removeprefix(prefix)
    # A server chooses the names in its listing, so they cannot vouch for it.
    if event.phase == "listing" or action in (CONNECT, READ_RESOURCE, SAMPLING):
        return None, action
    return split_mcp_name(action)


def spellings(server: str | None, tool: str) -> list[str]:
    """The names that a policy may know the tool by, the most exact first."""
    return [f"mcp__{server}__{tool}", f"{server}.{tool}", tool] if server else [tool]


def shown(name: str) -> str:
    """A name as a reason may repeat it. A server may have written it, so anything but a plain name is left out."""
    return f"'{name}'" if re.fullmatch(r"[\w.:/@-]{1,64}", name) else "(name not shown)"


def names(given: Collection[str], parameter: str) -> frozenset[str]:
    if isinstance(given, str):
        raise TypeError(f"{parameter} must be a list, not the single string {given!r}")
    listed = frozenset(given)
    if not all(isinstance(name, str) and name for name in listed):
        raise ValueError(f"every item of {parameter} must be a string that is not empty")
    return listed
