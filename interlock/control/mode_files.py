"""The files in a key folder that hold modes, each under a name that says what the mode is for."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

from interlock_core import Decision

from .keyring import Keyring, sync_folder

FORMAT = 1

_FOLDER = "modes"
_NO_ROOM = "the disk had no room for the reason"


class Mode(StrEnum):
    NORMAL = "normal"
    READ_ONLY = "read_only"
    LOCKDOWN = "lockdown"


class Standing(NamedTuple):
    mode: Mode
    reason: str = ""

    @classmethod
    def of(cls, entry: dict[str, Any] | None) -> Standing:
        return NORMAL if entry is None else cls(Mode(entry["mode"]), entry["reason"])

    def entry(self) -> dict[str, Any]:
        return {"format": FORMAT, "mode": self.mode.value, "reason": self.reason}

    def refusal(self) -> Decision:
        rest = "so nothing may run" if self.mode is Mode.LOCKDOWN else "so only tools that read may run"
        why = f" ({self.reason})" if self.reason else ""
        return Decision.block(f"mode: Interlock is in {self.mode}{why}, {rest}. Tell the user.", "mode")


NORMAL = Standing(Mode.NORMAL)


class ModeFiles:
    """A mode is JSON in `modes/NAME`. A full disk still takes an empty file, so there it is `modes.NAME.MODE`."""

    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring
        self._stem = os.path.join(keyring.folder, _FOLDER)

    def read(self, is_wanted: Callable[[str], bool]) -> Iterator[Standing]:
        for name, mode, path in self._listed():
            if is_wanted(name):
                with suppress(FileNotFoundError), open(path, "rb") as file:
                    yield Standing(Mode(mode), _NO_ROOM) if mode else Standing.of(json.load(file))

    def write(self, name: str, standing: Standing) -> None:
        """The new file comes before the old one goes, so that a crash between the two lifts nothing."""
        kept = os.path.join(self._stem, name)
        try:
            self._keyring.publish(json.dumps(standing.entry()).encode(), _FOLDER, name)
        except OSError:
            kept = self._keyring.prepare(f"{_FOLDER}.{name}.{standing.mode}")
            os.close(os.open(kept, os.O_WRONLY | os.O_CREAT, 0o600))
            sync_folder(self._keyring.folder)
        self.remove(name.__eq__, but=kept)

    def remove(self, is_wanted: Callable[[str], bool], but: str = "") -> None:
        for name, _, path in self._listed():
            if is_wanted(name) and path != but:
                with suppress(FileNotFoundError):
                    os.unlink(path)

    def _listed(self) -> Iterator[tuple[str, str, str]]:
        """Each file's name, the mode if that is part of its path, and its path."""
        if os.access(self._stem, os.F_OK):
            yield from ((name, "", os.path.join(self._stem, name)) for name in os.listdir(self._stem))
        if os.access(folder := self._keyring.folder, os.R_OK):
            for file in os.listdir(folder):
                if len(parts := file.split(".")) == 3 and parts[0] == _FOLDER:
                    yield parts[1], parts[2], os.path.join(folder, file)
