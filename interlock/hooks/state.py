"""The hooks' state file, and what happens when it has no room."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from interlock_core import PolicyError
from interlock_core.arguments.fingerprints import fingerprint
from interlock_core.model.errors import StoreError

from .._paths import state_path

_GAP = None  # in a span's stored origins, this says that some of what the span read is missing


class UserState:
    """The user's state file, opened when first used, and again if it has been deleted since."""

    reach = "processes"
    path = _store = _inode = None
    losses = 0  # how often this process could not store what a session read or was asked

    def __getattr__(self, name: str) -> Any:
        return getattr(self._opened(), name)

    def extend(self, key: str, items: Sequence[Any], start: int | None, ttl: float) -> tuple[list[Any], int]:
        """On a full disk the agent goes on, so that it can help to free space, but its origins get a gap.

        Origin tracing then asks about what it cannot trace. Until the gap can be stored, an empty file stands for
        it, since that takes no room. If not even that can be made, the step fails.
        """
        import sqlite3

        store, mark = self._opened(), f"{state_path()}.gap-{fingerprint(key)}"
        gap = [_GAP] if os.path.exists(mark) else []
        try:
            theirs, length = store.extend(key, [*items, *gap], start, ttl)
        except (StoreError, sqlite3.Error):
            theirs, length = store.extend(key, [], start, ttl)
            self.losses += bool(items)
            if any(item is _GAP or item[0] != "request" for item in items):  # losing the user's words is safe
                os.close(os.open(mark, os.O_CREAT | os.O_WRONLY, 0o600))
                gap = [_GAP]
            if start is None:  # a length equal to the items' would mean that the list is new, and call for more writes
                length += len(items) + 1
        else:
            if gap:
                with suppress(FileNotFoundError):
                    os.unlink(mark)
        return [*theirs, *gap], length

    def _opened(self) -> Any:
        if self._store is None or self._inode != _inode_of(state_path()):
            from ..stores.sqlite import SqliteStore

            try:
                self._store, self._inode = SqliteStore(state_path()), _inode_of(state_path())
            except PolicyError as error:
                raise StoreError(f"{error}; deleting that file starts afresh") from None
        return self._store


def _inode_of(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None
