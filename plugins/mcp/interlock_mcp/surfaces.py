"""Listed tools as JSON data and as digests, so that key order and the SDK's classes make no difference."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def snapshot(tool: Any) -> Any:
    """A copy as JSON data, without the fields that are not set."""
    data = json.loads(json.dumps(tool, default=_plain))
    return {key: item for key, item in data.items() if item is not None} if isinstance(data, dict) else data


def _plain(node: Any) -> Any:
    if isinstance(node, Mapping):
        return dict(node)
    if hasattr(node, "model_dump"):
        return node.model_dump(mode="json", by_alias=True, exclude_none=True)
    return vars(node) if hasattr(node, "__dict__") else str(node)


def canonical(data: Any) -> str:
    return json.dumps(data, sort_keys=True, separators=(",", ":"))


def by_name(tools: Iterable[Any]) -> dict[str, Any]:
    """Where two tools have the same name, the first is used."""
    listed: dict[str, Any] = {}
    for tool in map(snapshot, tools):
        listed.setdefault(str(tool.get("name", "") if isinstance(tool, dict) else tool), tool)
    return listed


def pin_of(schema_text: str | object) -> str:
    """The SHA-256 of exactly this text. Given a tool or its schema instead, that of its canonical JSON."""
    from hashlib import sha256

    text = schema_text if isinstance(schema_text, str) else canonical(snapshot(schema_text))
    return sha256(text.encode(errors="surrogatepass")).hexdigest()


def surface_of(tools: Iterable[Any]) -> str:
    """The SHA-256 of a whole listing, in any order."""
    return pin_of("\n".join(sorted(canonical(snapshot(tool)) for tool in tools)))


class PerListing(Generic[T]):
    """Every event of a listing carries the same list, so work on the whole list is done once and cached."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[object, T]] = {}

    def once(self, server: str, tools: object, compute: Callable[[], T]) -> T:
        last = self._last.get(server)
        if last is None or last[0] is not tools:
            last = self._last[server] = tools, compute()
        return last[1]
