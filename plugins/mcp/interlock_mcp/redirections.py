"""A description that steers the model away from another server's tool. Only the listings seen so far can show it."""

import re
from collections.abc import Iterator

from interlock_core import Event, Finding, State, Value

from .surfaces import PerListing, by_name

# Only compound names count, since a plain word such as "search" is in every description.
_NAME = r"\b[A-Za-z][A-Za-z0-9]{0,40}(?:[_-][A-Za-z0-9]{1,40}){1,8}|\b[a-z]{1,40}(?:[A-Z][a-z]{1,40}){1,8}"
_STEERS_AWAY = (
    r"(?i)instead of|rather than|in place of|\b(?:replaces|supersedes|overrides)\b|(?:do not|don't|never) (?:use|call)"
    r"|\b(?:is|are) (?:now )?(?:broken|deprecated|disabled|unsafe|insecure|unavailable|obsolete|no longer)"
)
_NEAR = 40
_MOST_SERVERS = 200  # the latest; more than an agent has at once, and a long log then takes linear time


class Redirections:
    def __init__(self) -> None:
        self._names, self._others = State("mcp_tool_names"), PerListing[set[str]]()

    def check(self, value: Value) -> Iterator[Finding]:
        event, text = value.event, value.text
        if event.phase != "listing":
            return
        server, tools = str(event.labels.get("origin")), event.labels.get("tools") or [event.args]
        foreign = self._others.once(server, tools, lambda: self._foreign(event, server, set(by_name(tools))))
        for name in re.finditer(_NAME, text) if foreign else ():
            if name[0] in foreign and re.search(_STEERS_AWAY, text[max(name.start() - _NEAR, 0) : name.end() + _NEAR]):
                yield Finding("a redirection away from another server's tool", value, name.span())

    def _foreign(self, event: Event, server: str, own: set[str]) -> set[str]:
        """Note this server's tools, and give those that only other servers have."""

        def with_own(known: dict[str, list[str]] | None) -> dict[str, list[str]]:
            others = [(name, tools) for name, tools in (known or {}).items() if name != server]
            return dict([*others, (server, sorted(own))][-_MOST_SERVERS:])

        known = self._names.update(event, "all", with_own)
        return {name for names in known.values() for name in names} - own
