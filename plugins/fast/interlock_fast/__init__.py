"""A keyword matcher on Hyperscan, for when that is installed."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import Any

from interlock_core import Find, Matcher, aho_corasick, hookimpl

CONTRACT = 1

# Importing Hyperscan and compiling its database is slow, and a process that checks a few short events would never
# earn that back. So the built-in matcher is used until this much text has been scanned.
WARM_UP_BYTES = 100_000
_SHORT_TEXT = 200  # below this, entering Hyperscan with cold caches costs more than it saves


@hookimpl
def interlock_matcher() -> Matcher | None:
    return after_warm_up if find_spec("hyperscan") else None


def after_warm_up(keywords: Mapping[bytes, Any]) -> Find:
    built_in = for_long = aho_corasick(keywords)
    remaining = WARM_UP_BYTES

    def find(text: str) -> Iterable[tuple[int, Any]]:
        nonlocal for_long, remaining
        if len(text) < _SHORT_TEXT:
            return built_in(text)
        if remaining > 0 and (remaining := remaining - len(text)) <= 0:
            for_long = hyperscan_matcher(keywords)
        return for_long(text)

    return find


def hyperscan_matcher(keywords: Mapping[bytes, Any]) -> Find:
    import hyperscan

    payloads, database = list(keywords.values()), hyperscan.Database()
    expressions = [b"".join(b"\\x%02x" % byte for byte in keyword) for keyword in keywords]
    database.compile(expressions=expressions, ids=list(range(len(payloads))), elements=len(payloads))
    threads = threading.local()

    def note(id: int, start: int, end: int, flags: int, found: Any) -> None:
        found.append((end - 1, payloads[id]))

    def find(text: str) -> list[tuple[int, Any]]:
        try:
            scratch = threads.scratch
        except AttributeError:  # scratch space cannot be shared
            scratch = threads.scratch = hyperscan.Scratch(database)
        found: list[tuple[int, Any]] = []
        database.scan(text.encode("latin-1"), note, 0, found, scratch)
        return found

    return find
