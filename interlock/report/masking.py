"""Data as text that is safe to show."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

WITHHELD = "[withheld: this could not be masked]"


class Masker:
    """What cannot be masked is withheld, and `withheld` then says so."""

    def __init__(self, mask: Callable[[Any], Any]) -> None:
        self.withheld = False
        self._mask = mask

    def text(self, data: object) -> str:
        return self._string(data) if isinstance(data, str) else self.fields({"": data})[0][1]

    def fields(self, data: dict[Any, Any]) -> list[tuple[str, str]]:
        try:
            masked = self._mask(data)
            return [(self._leaf(name), "\n".join(self._outline(item, ""))) for name, item in masked.items()]
        except Exception:
            self.withheld = True
            return [("", WITHHELD)]

    def _string(self, text: str) -> str:
        try:
            return text and str(self._mask(text))
        except Exception:
            self.withheld = True
            return WITHHELD

    def _outline(self, data: object, indent: str) -> Iterator[str]:
        """Like YAML, but strings stand as they are, so that quoted evidence is found in them."""
        if not _is_branch(data):
            yield self._leaf(data)
            return
        named = data.items() if isinstance(data, dict) else ((..., item) for item in data)  # type: ignore[attr-defined]
        for name, item in named:
            lead = f"{indent}-" if name is ... else f"{indent}{self._leaf(name)}:"
            lines = self._outline(item, indent + "  ")
            if not _is_branch(item):
                yield f"{lead} {next(lines)}"
            else:
                yield f"{lead} {next(lines).lstrip(' ')}" if name is ... else lead
                yield from lines

    def _leaf(self, data: object) -> str:
        if type(data) is str:
            return data
        if data is None or isinstance(data, bool):
            return "null" if data is None else str(data).lower()
        # An object may print more than was seen of it when it was masked.
        return str(data) if type(data) in (int, float) else self._string(str(data))


def _is_branch(data: object) -> bool:
    return isinstance(data, dict | list | tuple) and bool(data)
