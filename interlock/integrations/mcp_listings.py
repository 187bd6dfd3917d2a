"""What the session guard and the proxy share about a server's listing of tools."""

from __future__ import annotations

from collections import Counter
from typing import Any

from .mcp_objects import field_of

MAX_PAGES = 1000


class HiddenTools:
    """The names that listings have hidden. One stays hidden until a listing shows it again."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def review(self, listed: list[Any], passed: list[Any]) -> list[Any]:
        """The tools to show. If two share a name and one is refused, both are hidden, as a call may reach either."""
        refused = Counter(map(name_of, listed)) - Counter(map(name_of, passed))
        self._names = self._names.difference(map(name_of, passed)).union(refused)
        return [tool for tool in passed if name_of(tool) not in refused]


def name_of(tool: Any) -> str:
    return tool if isinstance(tool, str) else str(field_of(tool, "name"))
