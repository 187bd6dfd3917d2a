"""The sealed SQLite file under a memory.

Each change to a record is entered in a journal with the record's seal, and linked to the entry before it. The anchor
holds the last link. So the journal cannot be cut or reordered, and it says which version of a record is the true one.
"""

from __future__ import annotations

import json
import os
import sqlite3
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from time import time
from typing import Any

from interlock_core import Blocked, Decision

from .._paths import stamp
from ..control.anchors import Anchor, Head
from ..control.keyring import Keyring
from ..control.modes import depend_on
from .records import RUNTIME_LIMIT, Record, Status
from .search import spaced, token_of

FORMAT = 1

_SCHEMA = (
    "CREATE TABLE identity (id TEXT)",
    """CREATE TABLE records (id INTEGER PRIMARY KEY, namespace TEXT, text TEXT, origin TEXT, authority INTEGER,
        status TEXT, author TEXT, source TEXT, created REAL, expires REAL, replaces INTEGER, parents TEXT,
        metadata TEXT, seal BLOB)""",
    "CREATE TABLE journal (serial INTEGER PRIMARY KEY, record INTEGER, seal BLOB, link BLOB)",
    """CREATE VIEW searchable AS SELECT id, spaced(text) AS text, token_of(namespace) AS space FROM records
        WHERE status = 'active'""",
    """CREATE VIRTUAL TABLE search USING fts5(text, space, content = searchable, content_rowid = id, columnsize = 0,
        tokenize = 'porter unicode61 remove_diacritics 2')""",
)
# Faults of the machine. Any other that SQLite reports means that the file is not what we wrote.
_NOT_TAMPERING = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_NOMEM")
_as_json = json.JSONEncoder(default=repr).encode


class _MismatchError(Exception):
    pass


class Vault:
    _serial: int
    _link: bytes
    _last_id: int

    def __init__(self, path: str | os.PathLike[str], keyring: Keyring) -> None:
        self._keyring = keyring
        self._anchor = Anchor(keyring, path, "interlock memory repair")
        self.path = self._anchor.path
        depend_on(self.path)
        self._db: sqlite3.Connection | None = None
        self._checked: tuple[int, int] | None = None  # the process and SQLite's count of foreign writes, when last sure
        self._start_over("")

    @property
    def db(self) -> sqlite3.Connection:
        assert self._db is not None
        return self._db

    @contextmanager
    def session(self, *, thorough: bool = False) -> Iterator[None]:
        """Everything happens inside one: the file is locked, and agrees with its anchor."""
        with self._failing_closed(), self._anchor.locked():
            with self._suspecting():
                self._check(self._anchor.read() or self._begin(), thorough)
            try:
                yield
            except (sqlite3.DatabaseError, _MismatchError):
                with self._suspecting():  # no query may cause a lockdown, so look for real damage
                    self._check(self._anchor.read() or self._begin(), True)
                raise

    def get(self, id: int) -> Record | None:
        if id not in self._seals:
            return None
        return Record.from_row(self._true(id, self.db.execute("SELECT * FROM records WHERE id = ?", (id,)).fetchone()))

    def children(self, id: int) -> list[int]:
        """The records derived from this one, and its revision."""
        return self._children.get(id, [])

    @property
    def next_id(self) -> int:
        return self._last_id + 1

    def put(self, records: Iterable[Record], *, erase: bool = False) -> None:
        """Store these as one change, which is on the disk before the anchor counts on it."""
        serial, link, written = self._serial, self._link, []
        with self.db as db:
            db.execute("BEGIN IMMEDIATE")
            for record in records:
                if (old := self.get(record.id)) and old.status is Status.ACTIVE:
                    db.execute(
                        "INSERT INTO search (search, rowid, text, space) VALUES ('delete', ?, ?, ?)", _terms(old)
                    )
                if record.status is Status.ACTIVE:
                    db.execute("INSERT INTO search (rowid, text, space) VALUES (?, ?, ?)", _terms(record))
                seal = self._seal_of(row := record.as_row())
                db.execute(f"INSERT OR REPLACE INTO records VALUES ({'?, ' * len(row)}?)", (*row, seal))
                serial, link = serial + 1, self._link_after(link, record.id, seal)
                db.execute("INSERT INTO journal VALUES (?, ?, ?, ?)", (serial, record.id, seal, link))
                written.append((*row, seal))
            if erase:  # the index keeps deleted words until it is merged
                db.execute("INSERT INTO search (search) VALUES ('optimize')")
        if erase:  # SQLite's own journal, which it keeps for speed, holds the old pages
            self.db.executescript("PRAGMA journal_mode = DELETE; PRAGMA journal_mode = PERSIST")
        for row in written:
            if row[0] not in self._seals:
                self._note_parents(row)
            self._seals[row[0]], self._last_id = row[-1], max(row[0], self._last_id)
        self._serial, self._link = serial, link
        self._advance()

    def salvage(self) -> tuple[int, int]:
        """Accept the file as it now is. Returns how many records were sound, and how many were not.

        A sound seal may be on an old version that had more authority, so nothing keeps more than the runtime can give.
        """
        with self._failing_closed(), self._anchor.locked():
            rows: list[tuple[Any, ...]] = []
            with suppress(sqlite3.DatabaseError, TypeError):
                if os.path.exists(self.path):
                    self._start_over(self._connect().execute("SELECT id FROM identity").fetchone()[0])
                    rows += self.db.execute("SELECT * FROM records")
            sound = [Record.from_row(row) for row in rows if self._is_sealed(row)]
            self.close()
            with suppress(FileNotFoundError):
                os.rename(self.path, f"{self.path}.tampered-{time():.0f}")
            self._check(self._begin(), False)
            self.put(replace(record, authority=min(record.authority, RUNTIME_LIMIT)) for record in sound)
            return len(sound), len(rows) - len(sound)

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db = self._checked = None

    @contextmanager
    def _suspecting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, _MismatchError) as error:
            self.close()
            if getattr(error, "sqlite_errorname", "").startswith(_NOT_TAMPERING):
                raise
            raise self._anchor.tampered(f"is not as it was left: {error}") from None

    @contextmanager
    def _failing_closed(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.DatabaseError, _MismatchError) as error:
            if isinstance(error, OSError) and error.errno is None:  # ours, not the system's
                raise
            cause = f"{self.path} cannot be used: {getattr(error, 'strerror', None) or error}"
            raise Blocked(Decision.failure("memory", cause), "memory") from None

    def _begin(self) -> Head:
        """The head for a file that has no anchor here: a new file, or one that was moved."""
        if os.path.exists(self.path) and os.path.getsize(self.path):
            try:
                (id,) = self._connect().execute("SELECT id FROM identity").fetchone()
            except (sqlite3.DatabaseError, TypeError):
                raise ValueError(f"{self.path} is not an Interlock memory") from None
            return self._anchor.adopt(id)
        head = {"format": FORMAT, "id": os.urandom(16).hex(), "serial": 0, "link": "", "stamp": None}
        self._anchor.write(head, first=True)
        return head

    def _check(self, head: Head, thorough: bool) -> None:
        if head["format"] != FORMAT:
            raise ValueError(f"{self.path} has format {head['format']}, and this Interlock reads format {FORMAT}")
        if not thorough and self._checked and self._checked[0] == os.getpid() and head["stamp"] == stamp(self.path):
            if head["serial"] == self._serial and self._checked == self._version():
                return
            if head["serial"] > self._serial and head["id"] == self._id:  # another process wrote, by the rules
                self._follow_journal(head)
                self._checked = self._version()
                return
        self._check_everything(head, thorough)

    def _check_everything(self, head: Head, with_index: bool) -> None:
        if head["serial"] and not os.path.exists(self.path):
            raise _MismatchError("it has been deleted")
        self._start_over(head["id"])
        db = self._connect()
        if not head["serial"] and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            with db:
                for statement in "BEGIN IMMEDIATE", *_SCHEMA, f"PRAGMA user_version = {FORMAT}":
                    db.execute(statement)
                db.execute("INSERT INTO identity VALUES (?)", (self._id,))
        if db.execute("SELECT id FROM identity").fetchall() != [(self._id,)]:
            raise _MismatchError("another memory has taken its place")
        if db.execute("SELECT 1 FROM sqlite_master WHERE type = 'trigger'").fetchone():
            raise _MismatchError("its tables have been changed")
        self._follow_journal(head, with_records=False)
        count = 0
        for row in db.execute("SELECT * FROM records"):
            self._note_parents(self._true(row[0], row))
            count += 1
        if count != len(self._seals):
            raise _MismatchError("a record has been deleted")
        if with_index or head["stamp"] != stamp(self.path):
            db.execute("INSERT INTO search (search, rank) VALUES ('integrity-check', 1)")
        self._advance()

    def _follow_journal(self, head: Head, *, with_records: bool = True) -> None:
        """Entries past the head are sound too: a writer was killed before it moved the anchor."""
        entries = self.db.execute("SELECT * FROM journal WHERE serial > ? ORDER BY serial", (self._serial,))
        new = []
        for serial, id, seal, link in entries.fetchall():
            is_sound = type(id) is int and type(seal) is bytes and link == self._link_after(self._link, id, seal)
            is_sound = is_sound and not (serial == head["serial"] and link.hex() != head["link"])
            if serial != self._serial + 1 or not is_sound:
                raise _MismatchError(f"its journal is broken at entry {self._serial + 1}")
            new += [id] * (with_records and id not in self._seals)
            self._serial, self._link, self._seals[id], self._last_id = serial, link, seal, max(id, self._last_id)
        if self._serial < head["serial"]:
            raise _MismatchError(f"it has {self._serial} of {head['serial']} changes, so it was cut or restored")
        for id in new:
            self._note_parents(self._true(id, self.db.execute("SELECT * FROM records WHERE id = ?", (id,)).fetchone()))

    def _true(self, id: int, row: tuple[Any, ...] | None) -> tuple[Any, ...]:
        if row is None:
            raise _MismatchError(f"record {id} has been deleted")
        if row[-1] != self._seals.get(id) or not self._is_sealed(row):
            raise _MismatchError(f"record {id} has been changed")
        return row

    def _is_sealed(self, row: tuple[Any, ...]) -> bool:
        return bool(row[-1] == self._seal_of(row[:-1]))

    def _note_parents(self, row: tuple[Any, ...]) -> None:
        for parent in [*(json.loads(row[11]) if row[11] != "[]" else ()), *filter(None, [row[10]])]:
            self._children[parent].append(row[0])

    def _seal_of(self, row: tuple[Any, ...]) -> bytes:
        return self._seal(b"record " + _as_json(row).encode())

    def _link_after(self, link: bytes, id: int, seal: bytes) -> bytes:
        return self._seal(b"link %d %b%b" % (id, link, seal))

    def _advance(self) -> None:
        head = {"format": FORMAT, "id": self._id, "serial": self._serial, "link": self._link.hex()}
        self._anchor.write({**head, "stamp": stamp(self.path)})
        self._checked = self._version()

    def _version(self) -> tuple[int, int]:
        return os.getpid(), self.db.execute("PRAGMA data_version").fetchone()[0]

    def _start_over(self, id: str) -> None:
        self._id, self._serial, self._link, self._last_id = id, 0, b"", 0
        self._seals: dict[int, bytes] = {}
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        if id:
            self._seal = self._keyring.sealer(f"memory {id}")

    def _connect(self) -> sqlite3.Connection:
        """Anew, since the file may have been replaced. With no write-ahead log, the one file is the whole memory."""
        self.close()
        os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
        if not os.path.exists(self.path):
            os.close(os.open(self.path, os.O_RDONLY | os.O_CREAT, 0o600))
        self._db = db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        weakref.finalize(self, db.close).atexit = False
        db.create_function("spaced", 1, spaced, deterministic=True)
        db.create_function("token_of", 1, token_of, deterministic=True)
        for setting in "journal_mode = PERSIST", "synchronous = NORMAL", "secure_delete = ON", "cache_size = -32000":
            db.execute(f"PRAGMA {setting}")
        return db


def _terms(record: Record) -> tuple[int, str, str]:
    return record.id, spaced(record.text), token_of(record.namespace)
