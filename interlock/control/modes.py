"""The operator's switch. It is kept in the key folder, so nothing done to other files can lift it."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakSet

from interlock_core import Decision
from interlock_core.store import StoreError, UnreachableError

from .keyring import Keyring

if TYPE_CHECKING:
    from interlock_core.store import Store

FORMAT = 1
FRESH_SECONDS = 0.05  # how long a process goes by what it last read

_FOLDER, _EVERYTHING, _TAMPERED, _KEY = "modes", "all", "tampered", "mode"
_NOTHING = object()


class Mode(StrEnum):
    NORMAL = "normal"
    READ_ONLY = "read_only"
    LOCKDOWN = "lockdown"


class Standing(NamedTuple):
    mode: Mode
    reason: str = ""

    def refusal(self) -> Decision:
        rest = "so nothing may run" if self.mode is Mode.LOCKDOWN else "so only tools that read may run"
        why = f" ({self.reason})" if self.reason else ""
        return Decision.block(f"mode: Interlock is in {self.mode}{why}, {rest}. Tell the user.", "mode")


NORMAL = Standing(Mode.NORMAL)
_live: WeakSet[Modes] = WeakSet()
_unwritten: dict[str, Standing] = {}  # by key folder: latches that a full disk would not take


class Modes:
    """The strictest mode holds, of those set for the user, for this key folder and for this store."""

    def __init__(self, keyring: Keyring, store: Store | None = None) -> None:
        self._keyring, self._store = keyring, store
        self._folders = {keyring.folder, Keyring().folder}
        self._standing, self._fresh_until = NORMAL, 0.0
        self.normal_until = 0.0  # by time.monotonic, for callers that cannot afford a call
        self._own = _EVERYTHING
        if path := getattr(store, "path", None):
            self._own = _name_for(os.path.realpath(path))
        self._noted: object = _NOTHING  # what this host's note of a fleet's mode is known to say
        _live.add(self)

    def current(self) -> Standing:
        if (now := time.monotonic()) >= self._fresh_until:
            standing = strictest(NORMAL, *self._standings())
            self._standing, self._fresh_until = standing, now + FRESH_SECONDS
            self.normal_until = self._fresh_until if standing is NORMAL else 0
        return self._standing

    def set(self, mode: Mode, reason: str = "") -> None:
        """Set it for the store if there is one, else for the key folder. This also clears a latch."""
        entry = None if mode is Mode.NORMAL else _entry(mode, reason)
        if self._store is not None:
            self._store.update(_KEY, lambda _: entry)
        if self._store is None or self._own != _EVERYTHING:  # a state file can be rolled back, and this copy cannot
            self._write(self._own, entry)
        self._write(_TAMPERED, None)
        _unwritten.pop(self._keyring.folder, None)
        _forget_standings()

    def latch(self, reason: str) -> None:
        """Lock down everything that uses the key folder, until an operator sets a mode."""
        try:
            self._write(_TAMPERED, _entry(Mode.LOCKDOWN, reason))
        except OSError:
            _unwritten[self._keyring.folder] = Standing(Mode.LOCKDOWN, reason)
        _forget_standings()

    def _write(self, name: str, entry: dict[str, Any] | None) -> None:
        if entry is None:
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(self._keyring.folder, _FOLDER, name))
        else:
            self._keyring.publish(json.dumps(entry).encode(), _FOLDER, name)

    def _standings(self) -> Iterator[Standing]:
        try:
            for folder in self._folders:
                yield _unwritten.get(folder, NORMAL)
                if os.access(modes := f"{folder}/{_FOLDER}", os.F_OK):
                    for name in {_EVERYTHING, _TAMPERED, self._own}.intersection(os.listdir(modes)):
                        with suppress(FileNotFoundError), open(f"{modes}/{name}", "rb") as file:
                            yield _standing(json.load(file))
            if self._store is not None:
                entry = self._of_fleet(self._store) if self._store.reach == "hosts" else self._store.get(_KEY)
                yield _standing(entry) if entry else NORMAL
        except Exception as error:
            cause = str(error) if isinstance(error, StoreError) else type(error).__name__
            yield Standing(Mode.LOCKDOWN, f"the guard failed: its mode cannot be read: {cause}")

    def _of_fleet(self, store: Any) -> Any:
        """Each host notes what it last read, so that an outage and a new process together lift nothing."""
        name = _name_for(store.address)
        try:
            entry = store.watched(_KEY)
        except UnreachableError:
            with suppress(FileNotFoundError), open(f"{self._keyring.folder}/{_FOLDER}/{name}", "rb") as file:
                return json.load(file)
            return None
        if entry != self._noted:
            with suppress(OSError):  # the mode that was just read holds in any case
                self._write(name, entry)
                self._noted = entry
        return entry


def strictest(*standings: Standing) -> Standing:
    return max(standings, key=lambda standing: (standing.mode is Mode.LOCKDOWN, standing.mode is Mode.READ_ONLY))


@cache
def _name_for(store: str) -> str:
    from interlock_core import fingerprint

    return fingerprint(store)[:32]


def _entry(mode: Mode, reason: str) -> dict[str, Any]:
    return {"format": FORMAT, "mode": mode.value, "reason": reason}


def _standing(entry: dict[str, Any]) -> Standing:
    return Standing(Mode(entry["mode"]), entry["reason"])


def _forget_standings() -> None:
    for modes in list(_live):
        modes._fresh_until = modes.normal_until = 0
