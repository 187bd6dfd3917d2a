"""An anchor says, from inside the key folder, how far a sealed file had got. A seal alone cannot show a rollback."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import RLock
from typing import Any, BinaryIO

from interlock_core.model.errors import GuardError
from interlock_core.model.locks import fork_safe

from .._paths import stamp
from .keyring import Keyring, sealed_path, sync_folder
from .modes import Modes

_FOLDER = "anchors"
_SECTOR = 512  # a head is rewritten in place, and one sector is written whole or not at all

Head = dict[str, Any]


class Tampered(GuardError):  # noqa: N818
    """A sealed file is not as Interlock left it."""


class Anchor:
    """Its lock also serves for the sealed file, between threads and between processes."""

    def __init__(self, keyring: Keyring, path: str | os.PathLike[str], remedy: str) -> None:
        self.path, name = _place(path)
        if os.path.exists(self.path) and not os.path.isfile(self.path):
            raise ValueError(f"{path} is not a regular file")
        self._keyring, self._remedy, self._file = keyring, remedy, keyring.prepare(_FOLDER, name)
        self._held: BinaryIO
        self._in_use = fork_safe(RLock())  # a child must not inherit a change that is half made

    @contextmanager
    def locked(self) -> Iterator[None]:
        flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
        with self._in_use, open(os.open(self._file, flags, 0o600), "r+b", 0) as file, _exclusive(file):
            self._held = file
            yield

    def read(self) -> Head | None:
        """None if the file has no anchor yet."""
        self._held.seek(0)
        try:
            return dict(json.loads(sector)) if (sector := self._held.read(_SECTOR)).strip(b"\0") else None
        except (TypeError, ValueError):
            raise self.tampered("has a damaged anchor") from None

    def write(self, head: Head, *, first: bool = False) -> None:
        self._held.seek(0)
        self._held.write(json.dumps(head).encode().ljust(_SECTOR) + (os.fsencode(self.path) if first else b""))
        if first:
            os.fsync(self._held.fileno())
            sync_folder(os.path.dirname(self._file))

    def adopt(self, id: object) -> Head:
        """The head of a file that was moved here. A copy, or a file under other keys, is refused."""
        folder = os.path.dirname(self._file)
        for name in os.listdir(folder):
            with suppress(OSError, ValueError, KeyError), open(other := os.path.join(folder, name), "rb") as file:
                head, origin = json.loads(file.read(_SECTOR)), os.fsdecode(file.read())
                if head["id"] == id:
                    break
        else:
            raise Tampered(f"{self.path} has no anchor in {self._keyring.folder}; name the key folder that sealed it")
        if os.path.exists(origin):
            raise Tampered(f"{self.path} is a copy of {origin}, and only one of the two can be in use")
        for reason in (modes := Modes(self._keyring)).latches(origin):  # moving a file does not lift its latch
            modes.latch(self.path, reason)
        self.write(head, first=True)
        os.unlink(other)
        return dict(head)

    def tampered(self, what: str) -> Tampered:
        """Lock down what uses this file, and return the error to raise."""
        Modes(self._keyring).latch(self.path, f"tampering: {self.path} {what}")
        remedy, keys = f"{self._remedy} {shlex.quote(self.path)}", self._keyring.selector
        return Tampered(
            f"{self.path} {what}. Whatever uses it is now in lockdown; "
            f"an operator can run `{remedy}{keys}` and then `interlock mode normal{keys}`."
        )


def is_anchored(keyring: Keyring, path: str | os.PathLike[str]) -> bool:
    return bool((found := stamp(os.path.join(keyring.folder, _FOLDER, _place(path)[1]))) and found[1])


def _place(path: str | os.PathLike[str]) -> tuple[str, str]:
    """The file's path, and its anchor's name."""
    path = sealed_path(path)
    return path, hashlib.sha256(os.fsencode(path)).hexdigest()[:32]


@contextmanager
def _exclusive(file: BinaryIO) -> Iterator[None]:
    if sys.platform == "win32":
        import msvcrt

        file.seek(1 << 20)  # past the content, which Windows would bar others from reading
        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
        yield
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:  # closing would not release it if a child has been forked meanwhile
            fcntl.flock(file, fcntl.LOCK_UN)
