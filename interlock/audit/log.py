"""The log's files: JSON lines, each sealed together with the seal before it. The anchor holds the last."""

from __future__ import annotations

import atexit
import json
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext, suppress
from functools import cache, partial
from itertools import chain
from typing import Any

from interlock_core import Decision, Event
from interlock_core.model.locks import cached_property

from .._paths import stamp
from ..control.access import Caller
from ..control.anchors import Anchor, Head, Tampered, is_anchored
from ..control.keyring import Folder, Keyring, sync_folder
from ..control.modes import depend_on
from .entries import describer

FORMAT = 1
ROTATE_BYTES = 16 * 1024 * 1024

_SYNC_SECONDS = 1
_LONGEST_LINE = 16 * 1024 * 1024
_SEAL = b', "seal": "%b"}\n'
_SEAL_BYTES = len(_SEAL % (b"0" * 32))
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)

Entry = dict[str, Any]


class _BrokenError(Exception):
    pass


class AuditLog:
    """Any number of threads and processes may share one. Call it with an event and its decision to record them.

    When the file has grown past `rotate_bytes` it is renamed with the number of its last entry, and a new one begun.
    With `halts_process`, tampering with the log locks down all of this process.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        keys: Folder = None,
        rotate_bytes: int = ROTATE_BYTES,
        halts_process: bool = True,
    ) -> None:
        self._keyring, self._rotate_bytes = Keyring(keys), rotate_bytes
        self._anchor = Anchor(self._keyring, path, "interlock audit repair")
        self.path = self._anchor.path
        if halts_process:
            depend_on(self.path)
        self._archives_checked = False
        self._timer: tuple[int, threading.Timer] | None = None

    def __call__(self, event: Event, decision: Decision) -> None:
        self.append("decision", **self._describe(event, decision))

    def append(self, kind: str, **facts: Any) -> None:
        with self._anchor.locked():
            head = self._anchor.read() or self._begin()
            if not self._is_untouched(head):
                head = self._check(head)
            if head["stamp"] and head["stamp"][1] >= self._rotate_bytes:
                head = self._rotate(head)
            self._write(head, kind, facts)
        self._sync_soon()

    def verify(self) -> int:
        """Check every entry of every file, and return how many there are. Raises Tampered."""
        with self._anchor.locked():
            head = self._check(self._known_head())
            return int(head["serial"] - head["base"][0])

    def length(self) -> int:
        """The number of the last entry."""
        with self._anchor.locked():
            return int(self._known_head()["serial"])

    def entries(self, after: int = 0) -> Iterator[Entry]:
        """The entries whose number is above `after`, once the log has been verified."""
        with ExitStack() as files:
            with self._anchor.locked():
                head = self._known_head()
                head = head if after and self._is_untouched(head) else self._check(head)
                names = [name for last, name in self._archives() if last > max(after, head["base"][0])]
                current = files.enter_context(open(self.path, "rb")) if head["stamp"] else ()  # before it is rotated
            for line in chain(chain.from_iterable(map(_lines, names)), current):
                if not line.endswith(b"\n") or (entry := json.loads(line))["n"] > head["serial"]:
                    return
                if entry["n"] > after:
                    yield entry

    def prune(self, keep: int, by: Caller) -> int:
        """Delete all but the newest `keep` rotated files, which the log records. Returns how many went."""
        by.require_operator("prune the audit log")
        with self._anchor.locked():
            head, archives = self._check(self._known_head()), self._archives()
            if old := archives[: max(len(archives) - keep, 0)]:
                with open(old[-1][1], "rb") as file:
                    seal = json.loads(file.readlines()[-1])["seal"]
                head = self._write({**head, "base": [old[-1][0], seal]}, "pruned", {"through": old[-1][0]})
                self._sync(head)
                for _, name in old:
                    os.unlink(name)
            return len(old)

    def repair(self, by: Caller) -> str:
        """Set the files aside as evidence, in the folder that is returned, and begin a new log that says so."""
        by.require_operator("repair the audit log")
        with suppress(Tampered) if is_anchored(self._keyring, self.path) else nullcontext():
            self.verify()
            raise ValueError(f"{self.path} is intact, and needs no repair")
        with self._anchor.locked():
            os.makedirs(aside := f"{self.path}.tampered-{time.time():.0f}", mode=0o700, exist_ok=True)
            for name in [*(name for _, name in self._archives()), self.path]:
                with suppress(FileNotFoundError):
                    os.rename(name, os.path.join(aside, os.path.basename(name)))
            self._sync(self._write(self._begin(), "repaired", {"evidence": os.path.basename(aside)}))
            return aside

    def sync(self) -> None:
        """Make what has been written outlast a power cut. This happens by itself within a second, and at exit."""
        if (timer := self._timer) and timer[0] == os.getpid():  # a parent's timer does not run here
            timer[1].cancel()
        self._timer = None
        atexit.unregister(self.sync)
        with suppress(OSError, Tampered), self._anchor.locked():  # the next entry reports it
            if (head := self._anchor.read()) and head["stamp"] == stamp(self.path):
                self._sync(head)

    @cached_property
    def _describe(self) -> Any:
        return describer(self._keyring)

    @cached_property
    def _seal(self) -> Any:
        return self._keyring.sealer("audit")

    def _seal_after(self, id: str, seal: str, body: bytes) -> bytes:
        return self._seal(f"{id}{seal}".encode() + body)[:16].hex().encode()  # type: ignore[no-any-return]

    def _write(self, head: Head, kind: str, facts: Entry) -> Head:
        lines, serial, seal = b"", head["serial"], head["seal"]
        opening = [] if head["stamp"] and head["stamp"][1] else [("log", {"format": FORMAT, "id": head["id"]})]
        for each, said in [*opening, (kind, facts)]:
            body = json.dumps({"n": (serial := serial + 1), "time": round(time.time(), 3), "kind": each, **said})
            sealed = self._seal_after(head["id"], seal, body[:-1].encode())
            lines, seal = lines + body[:-1].encode() + _SEAL % sealed, sealed.decode()
        with open(os.open(self.path, _APPEND, 0o600), "wb") as file:
            file.write(lines)  # if the disk takes only a part, the next check removes it
        head = {**head, "serial": serial, "seal": seal, "stamp": stamp(self.path), "boot": _boot()}
        if _boot():
            self._anchor.write(head)
        else:
            self._sync(head)
        return head

    def _sync(self, head: Head) -> None:
        if head["stamp"]:
            with open(self.path, "ab") as file:
                os.fsync(file.fileno())
            sync_folder(os.path.dirname(self.path))
        head["synced"] = [head["serial"], head["seal"]]
        self._anchor.write(head)

    def _sync_soon(self) -> None:
        if self._timer is None or self._timer[0] != os.getpid():
            self._timer = os.getpid(), (timer := threading.Timer(_SYNC_SECONDS, self.sync))
            timer.daemon = True
            with suppress(RuntimeError):  # the interpreter is already shutting down
                timer.start()
            atexit.register(self.sync)

    def _rotate(self, head: Head) -> Head:
        self._sync(head)
        os.rename(self.path, f"{self.path}.{head['serial']:012}")
        sync_folder(os.path.dirname(self.path))
        return {**head, "stamp": None, "archives": self._archives_stamp()}

    def _begin(self) -> Head:
        os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
        if os.path.exists(self.path) and os.path.getsize(self.path):
            return self._known_head()
        head = {
            "format": FORMAT,
            "id": os.urandom(8).hex(),
            "serial": 0,
            "seal": "",
            "base": [0, ""],
            "synced": [0, ""],
        }
        self._anchor.write(head := {**head, "stamp": None, "archives": None, "boot": _boot()}, first=True)
        return head

    def _known_head(self) -> Head:
        if (head := self._anchor.read()) is not None:
            return head
        with open(self.path, "rb") as file:
            try:
                return self._anchor.adopt(json.loads(file.readline(1000))["id"])
            except (ValueError, KeyError, TypeError):
                raise OSError(0, f"{self.path} is not an Interlock audit log") from None

    def _is_untouched(self, head: Head) -> bool:
        if head["format"] != FORMAT:
            raise OSError(0, f"{self.path} has format {head['format']}, and this Interlock reads format {FORMAT}")
        if head["stamp"] != stamp(self.path) or head["boot"] != _boot():
            return False
        self._archives_checked = self._archives_checked or head["archives"] == self._archives_stamp()
        return self._archives_checked

    def _check(self, head: Head) -> Head:
        """Entries past the head are sound if their seals are: a writer was killed before it moved the anchor."""
        # After a power cut, what had not been synced may be missing or torn, and that is no tampering.
        rebooted = head["boot"] != _boot()
        sure = tuple(head["synced"]) if rebooted else (head["serial"], head["seal"])
        serial, seal = head["base"]
        files = [name for last, name in self._archives() if last > serial] + [self.path] * os.path.exists(self.path)
        try:
            for name in files:
                with open(name, "rb") as file:
                    size = 0
                    for line in iter(partial(file.readline, _LONGEST_LINE), b""):
                        body = line[:-_SEAL_BYTES]
                        sealed = self._seal_after(head["id"], seal, body)
                        if line != body + _SEAL % sealed:
                            if name != self.path or serial < sure[0] or (line.endswith(b"\n") and not rebooted):
                                raise _BrokenError(f"is broken at entry {serial + 1}")
                            os.truncate(name, size)
                            break
                        serial, seal, size = serial + 1, sealed.decode(), size + len(line)
                        if serial == sure[0] and seal != sure[1]:
                            raise _BrokenError(f"has been rewritten at or before entry {serial}")
            if serial < sure[0]:
                raise _BrokenError(f"ends at entry {serial} of {sure[0]}, so it was cut, deleted or restored")
        except _BrokenError as error:
            raise self._anchor.tampered(str(error)) from None
        found = {"serial": serial, "seal": seal, "stamp": stamp(self.path), "archives": self._archives_stamp()}
        self._anchor.write(head := {**head, **found, "boot": _boot()})
        self._archives_checked = True
        return head

    def _archives(self) -> list[tuple[int, str]]:
        """The rotated files, oldest first, each with the number of its last entry."""
        folder, name = os.path.split(self.path)
        found = (re.fullmatch(rf"{re.escape(name)}\.(\d{{12}})", each) for each in _names_in(folder))
        return sorted((int(match[1]), os.path.join(folder, match[0])) for match in found if match)

    def _archives_stamp(self) -> str:
        return self._seal(repr([stamp(name) for _, name in self._archives()]).encode())[:8].hex()  # type: ignore[no-any-return]


def _lines(name: str) -> Iterator[bytes]:
    with open(name, "rb") as file:
        yield from file


def _names_in(folder: str) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []


@cache
def _boot() -> str:
    """What tells this run of the system from the last. Where there is none, every entry is synced at once."""
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as file:
        return file.read()[:13]
    return ""
