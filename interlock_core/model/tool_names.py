"""Lists of tools, as policies and detectors' parameters name them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from fnmatch import translate

from .names import own_names

_GLOB_MARKS = frozenset("*?[")


class ToolNames(Collection[str]):
    """Names and globs. A tool is `in` it if one of them matches, and if it is also in `within`, where that is given.

    An MCP tool matches with or without its server's prefix. A list that grants something should be `exact`, which asks
    for the prefix, since any server may give its tools any name.
    """

    def __init__(self, names: Iterable[str], within: Collection[str] | None = None, *, exact: bool = False) -> None:
        if isinstance(names, str):
            raise TypeError(f"expected a list of tool names, not the single string {names!r}")
        self._names, self._within, self._exact = dict.fromkeys(map(_cleaned, names)), within, exact
        globs = [translate(name) for name in self._names if not _GLOB_MARKS.isdisjoint(name)]
        self._glob = re.compile("|".join(globs)) if globs else None

    def __contains__(self, tool: object) -> bool:
        is_named = self._names_it(str(tool)) or (not self._exact and any(map(self._names_it, own_names(str(tool)))))
        return is_named and (self._within is None or tool in self._within)

    def _names_it(self, tool: str) -> bool:
        return tool in self._names or (self._glob is not None and self._glob.match(tool) is not None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _cleaned(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"{name!r} is not a tool's name")
    if re.search(r"[,;|\n]", name.strip()):
        raise ValueError(f"{name!r} holds more than one tool's name; give each as a string of its own")
    return name.strip()
