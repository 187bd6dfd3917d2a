"""A server's tools, gathered from all their pages."""

from __future__ import annotations

from ..mcp_listings import MAX_PAGES
from .wire import Message, UnreadableError


class Listing:
    def __init__(self, params: Message) -> None:
        self.tools: list[Message] = []
        self._params = params
        self._cursors: set[str] = set()

    def add(self, page: Message) -> Message | None:
        """The params that ask for the next page, if there is one."""
        tools, cursor = page.get("tools"), page.get("nextCursor")
        if not isinstance(tools, list) or not all(type(t) is dict and type(t.get("name")) is str for t in tools):
            raise UnreadableError("its tools are not a list of objects with names")
        self.tools += tools
        if cursor is None:
            return None
        if type(cursor) is not str or cursor in self._cursors or len(self._cursors) >= MAX_PAGES:
            raise UnreadableError(f"the listing of tools repeats a cursor, or has more than {MAX_PAGES} pages")
        self._cursors.add(cursor)
        return {**self._params, "cursor": cursor}
