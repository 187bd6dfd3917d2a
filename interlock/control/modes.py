"""The operator's switch. It is kept in the key folder, so nothing done to other files can lift it."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from interlock_core.model.errors import StoreError, UnreachableError

from .keyring import Keyring, sealed_path
from .mode_files import NORMAL, Mode, ModeFiles, Standing

if TYPE_CHECKING:
    from interlock_core.state.store import Store

__all__ = ["FRESH_SECONDS", "NORMAL", "Mode", "Modes", "Standing", "depend_on", "strictest"]

FRESH_SECONDS = 0.05  # how long a process goes by what it last read

_EVERYTHING, _KEY = "all", "mode"
# A latch's name is this and its file's. Version 0.2 wrote the word alone, and such a latch holds for everything.
_TAMPERED = "tampered"

_live: WeakSet[Modes] = WeakSet()
_depended_on: set[str] = set()  # the latches of the sealed files that this process has opened
_unwritten: dict[tuple[str, str], Standing] = {}  # by key folder and name: latches that the disk would not take


class Modes:
    """The strictest mode holds, of those set for the user, this key folder, this store and the sealed files in use."""

    def __init__(self, keyring: Keyring, store: Store | None = None, log: str | None = None) -> None:
        self._folder, self._store = keyring.folder, store
        self._files = {each.folder: ModeFiles(each) for each in (keyring, Keyring())}
        self._own_files = self._files[keyring.folder]
        self._standing, self._fresh_until = NORMAL, 0.0
        self.normal_until = 0.0  # by time.monotonic, for callers that cannot afford a call
        self._own = _EVERYTHING
        if path := getattr(store, "path", None):
            self._own = _name_for(os.path.realpath(path))
        self._noted: Standing | None = None  # what this host's note of a fleet's mode is known to say
        self._log_latch = log and _latch_of(log)
        if path:
            list(self._standings())  # so that there is a last known mode, should another program lock the file
        _live.add(self)

    def current(self) -> Standing:
        if (now := time.monotonic()) >= self._fresh_until:
            standing = strictest(NORMAL, *self._standings())
            self._standing, self._fresh_until = standing, now + FRESH_SECONDS
            self.normal_until = self._fresh_until if standing is NORMAL else 0
        return self._standing

    def set(self, mode: Mode, reason: str = "") -> None:
        """Set it for the store if there is one, else for the key folder. This also clears the folder's latches."""
        standing, store = Standing(mode, reason), self._store
        # A state file can be rolled back, locked or full, so the key folder's copy comes first.
        if is_copied := store is None or self._own != _EVERYTHING:
            if mode is Mode.NORMAL:
                self._own_files.remove(self._own.__eq__)
            else:
                self._own_files.write(self._own, standing)
        try:
            if store is not None:
                store.update(_KEY, lambda _: None if mode is Mode.NORMAL else standing.entry())
            self._own_files.remove(_is_latch)
            for place in [place for place in list(_unwritten) if place[0] == self._folder]:
                _unwritten.pop(place, None)
        except StoreError as error:
            if is_copied and mode is not Mode.NORMAL:
                raise StoreError(f"{mode} is set only for those who use {self._folder}, since {error}") from None
            raise
        finally:
            _forget_standings()

    def latch(self, path: str, reason: str) -> None:
        """Lock down whatever uses this sealed file, until an operator sets a mode."""
        name, standing = _latch_of(path), Standing(Mode.LOCKDOWN, reason)
        try:
            self._own_files.write(name, standing)
        except OSError:
            _unwritten[self._folder, name] = standing
        _forget_standings()

    def latches(self, path: str | None = None) -> list[str]:
        """The reasons of all the latches in the key folder, or of this file's."""
        return sorted(each.reason for each in self._own_files.read(_latch_of(path).__eq__ if path else _is_latch))

    def elsewhere(self) -> Standing:
        """The strictest mode in the key folder that holds only for policies with a state of their own."""
        return strictest(NORMAL, *self._own_files.read(lambda name: not (_is_latch(name) or self._applies(name))))

    def _applies(self, name: str) -> bool:
        return name in (_EVERYTHING, _TAMPERED, self._own, self._log_latch) or name in _depended_on

    def _standings(self) -> Iterator[Standing]:
        try:
            for files in self._files.values():
                yield from files.read(self._applies)
            for (folder, name), standing in list(_unwritten.items()):
                if folder in self._files and self._applies(name):
                    yield standing
            if (store := self._store) is not None:
                # The stores that can be down or locked have `watched`, which does not wait for them.
                read = getattr(store, "watched", store.get)
                yield self._of_fleet(store) if store.reach == "hosts" else Standing.of(read(_KEY))
        except Exception as error:
            cause = str(error) if isinstance(error, StoreError) else type(error).__name__
            yield Standing(Mode.LOCKDOWN, f"the guard failed: its mode cannot be read: {cause}")

    def _of_fleet(self, store: Any) -> Standing:
        """Each host notes what it last read, so that an outage and a new process together lift nothing."""
        name = _name_for(store.address)
        try:
            standing = Standing.of(store.watched(_KEY))
        except UnreachableError as error:
            if notes := list(self._own_files.read(name.__eq__)):
                return strictest(*notes)
            raise UnreachableError(f"{error}, and this host has never read the fleet's mode") from None
        if standing != self._noted:
            with suppress(OSError):  # the mode that was just read holds in any case
                self._note(name, standing)
        return standing

    def _note(self, name: str, standing: Standing) -> None:
        noted = []
        with suppress(ValueError, LookupError, TypeError):  # a damaged note is replaced
            noted = list(self._own_files.read(name.__eq__))
        if noted != [standing]:
            self._own_files.write(name, standing)
        self._noted = standing


def depend_on(path: str) -> None:
    """From now on, tampering with this sealed file halts this whole process."""
    _depended_on.add(_latch_of(path))
    _forget_standings()


def strictest(*standings: Standing) -> Standing:
    return max(standings, key=lambda standing: (standing.mode is Mode.LOCKDOWN, standing.mode is Mode.READ_ONLY))


@cache
def _name_for(store: str) -> str:
    from interlock_core import fingerprint

    return fingerprint(store)[:32]


def _latch_of(path: str) -> str:
    return f"{_TAMPERED}-{_name_for(sealed_path(path))}"


def _is_latch(name: str) -> bool:
    return name.startswith(_TAMPERED)


def _forget_standings() -> None:
    for modes in list(_live):
        modes._fresh_until = modes.normal_until = 0
