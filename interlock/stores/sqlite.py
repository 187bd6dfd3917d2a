"""The state store on SQLite: shared between processes, and kept across restarts."""

from __future__ import annotations

import json
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from interlock_core import PolicyError
from interlock_core.model.errors import StoreError, UnreachableError
from interlock_core.model.locks import fork_safe
from interlock_core.state.store import fits

_BUSY_SECONDS = 10
_GLANCE_SECONDS = 0.01
_NEVER = 1e18
# What each format adds to the one before it.
_FORMATS = (
    (
        "CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT NOT NULL, expiry REAL NOT NULL)",
        "CREATE TABLE charges (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT, amount REAL, expiry REAL)",
        "CREATE INDEX entries_by_expiry ON entries (expiry)",
        "CREATE INDEX charges_by_expiry ON charges (expiry)",
    ),
    ("CREATE TABLE lists (key TEXT, position INTEGER, value TEXT NOT NULL, PRIMARY KEY (key, position))",),
    ("ALTER TABLE charges ADD COLUMN made REAL",),
)
FORMAT = len(_FORMATS)


class _Connection:
    """One thread at a time has it, and a fork waits for that thread. Each process opens its own."""

    def __init__(self, path: Path, max_wait: float) -> None:
        self._path, self._patience = path, max_wait
        self._lock = fork_safe(threading.Lock())
        self._by_process: dict[int, sqlite3.Connection] = {}  # a child neither uses nor closes its parent's
        weakref.finalize(self, _close_own, self._by_process).atexit = False  # a policy's store has no other owner

    @contextmanager
    def held(self) -> Iterator[sqlite3.Connection]:
        busy = f"{self._path} is locked by another program"
        if not self._lock.acquire(timeout=self._patience):  # so that the waits of several threads do not add up
            raise UnreachableError(busy)
        try:
            if (db := self._by_process.get(os.getpid())) is None:
                db = sqlite3.connect(self._path, self._patience, isolation_level=None, check_same_thread=False)
                self._by_process[os.getpid()] = db
            yield db
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise UnreachableError(busy) from None
            raise StoreError(f"{self._path} cannot be used for state: {error}") from None
        finally:
            self._lock.release()

    def close(self) -> None:
        with self._lock:
            _close_own(self._by_process)


class SqliteStore:
    """A budget is an entry that holds its sum, and in a sliding window also a row for each charge.

    A list is an entry that holds its length, and a row for each item.
    """

    reach = "processes"

    def __init__(self, path: str | os.PathLike[str], clock: Callable[[], float] = time.time) -> None:
        self.path, self._clock = Path(path).absolute(), clock
        self._connection = _Connection(self.path, _BUSY_SECONDS)
        self._glance = _Connection(self.path, _GLANCE_SECONDS)
        self._watched: dict[str, Any] = {}
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            if not os.access(self.path, os.W_OK):
                raise OSError("it cannot be written")
            with self._connection.held() as db, db:
                db.execute("BEGIN")
                self._format = _format_of(db)
            if not self._format:  # an older format can be read as it is, even on a full disk
                self._upgrade()
        except (OSError, StoreError) as error:
            self.close()
            cause = f"{path} cannot be used for state: {error}" if isinstance(error, OSError) else str(error)
            raise PolicyError(cause) from None

    def get(self, key: str) -> Any:
        with self._connection.held() as db:
            return self._get(db, key)

    def watched(self, key: str) -> Any:
        """The value, with next to no wait. While the file is locked, the last one known, if any."""
        try:
            with (self._glance if key in self._watched else self._connection).held() as db:
                self._watched[key] = self._get(db, key)
        except UnreachableError:
            if key not in self._watched:
                raise
        return self._watched[key]

    def items(self, prefix: str) -> dict[str, Any]:
        query = "SELECT key, value FROM entries WHERE substr(key, 1, ?) = ? AND expiry > ? ORDER BY key"
        with self._connection.held() as db:
            rows = db.execute(query, (len(prefix), prefix, self._clock())).fetchall()
        return {key: json.loads(value) for key, value in rows}

    def update(self, key: str, change: Callable[[Any], Any], ttl: float | None = None) -> Any:
        with self._transaction() as db:
            self._expire(db)
            self._put(db, key, value := change(self._get(db, key)), ttl)
            return value

    def extend(self, key: str, items: Sequence[Any], start: int | None, ttl: float) -> tuple[list[Any], int]:
        with self._transaction(writes=bool(items)) as db:
            if items:
                self._expire(db)
            length = self._get(db, key) or 0
            query = "SELECT value FROM lists WHERE key = ? AND position >= ? AND position < ? ORDER BY position"
            rows = db.execute(
                query, (key, length if start is None else start if start <= length else 0, length)
            ).fetchall()
            if items:
                added = [(key, position, json.dumps(item)) for position, item in enumerate(items, length)]
                db.executemany("INSERT OR REPLACE INTO lists VALUES (?, ?, ?)", added)
                self._put(db, key, length + len(items), ttl)
        return [json.loads(value) for (value,) in rows], length + len(items)

    def reserve(self, key: str, amount: float, limit: float, per: float | None = None) -> Callable[[], None] | None:
        with self._transaction() as db:
            self._expire(db)
            if per:
                self._allow_for_clock(db, key, per)
            if not fits(spent := (self._get(db, key) or 0) + amount, limit):
                return None
            now = self._clock()
            self._put(db, key, spent, per)
            insert = "INSERT INTO charges (key, amount, expiry, made) VALUES (?, ?, ?, ?)"
            owed = [db.execute(insert, (key, amount, now + per, now)).lastrowid if per else None]

        def refund() -> None:
            with self._transaction() as db:
                if owed and (
                    (id := owed.pop()) is None or db.execute("DELETE FROM charges WHERE id = ?", (id,)).rowcount
                ):
                    self._release(db, key, amount)

        return refund

    def close(self) -> None:
        self._connection.close()
        self._glance.close()

    @contextmanager
    def _transaction(self, *, writes: bool = True) -> Iterator[sqlite3.Connection]:
        if self._format < FORMAT:
            self._upgrade()
        with self._connection.held() as db, db:
            db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield db

    def _upgrade(self) -> None:
        with self._connection.held() as db, db:
            db.execute("BEGIN IMMEDIATE")
            found = _format_of(db)  # another process may have been first
            for number, statements in enumerate(_FORMATS[found:], found + 1):
                for statement in (*statements, f"PRAGMA user_version = {number}"):
                    db.execute(statement)
        self._format = FORMAT

    def _allow_for_clock(self, db: sqlite3.Connection, key: str, per: float) -> None:
        """After the clock is set back, a charge dated past the next window goes, and no other outlasts that window."""
        end = self._clock() + per
        if db.execute("UPDATE entries SET expiry = ? WHERE key = ? AND expiry > ?", (end, key, end)).rowcount:
            (ahead,) = db.execute("SELECT total(amount) FROM charges WHERE key = ? AND made > ?", (key, end)).fetchone()
            self._release(db, key, ahead)
            db.execute("DELETE FROM charges WHERE key = ? AND made > ?", (key, end))
            db.execute("UPDATE charges SET expiry = ? WHERE key = ? AND expiry > ?", (end, key, end))

    def _get(self, db: sqlite3.Connection, key: str) -> Any:
        row = db.execute("SELECT value FROM entries WHERE key = ? AND expiry > ?", (key, self._clock())).fetchone()
        return row and json.loads(row[0])

    def _put(self, db: sqlite3.Connection, key: str, value: Any, ttl: float | None) -> None:
        if value is None:
            db.execute("DELETE FROM entries WHERE key = ?", (key,))
        else:
            expiry = _NEVER if ttl is None else self._clock() + ttl
            db.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", (key, json.dumps(value), expiry))

    def _release(self, db: sqlite3.Connection, key: str, amount: float) -> None:
        if (spent := self._get(db, key)) is not None:
            db.execute("UPDATE entries SET value = ? WHERE key = ?", (json.dumps(max(spent - amount, 0)), key))

    def _expire(self, db: sqlite3.Connection) -> None:
        now = self._clock()
        for key, amount in db.execute("SELECT key, amount FROM charges WHERE expiry <= ?", (now,)).fetchall():
            self._release(db, key, amount)
        db.execute("DELETE FROM charges WHERE expiry <= ?", (now,))
        db.execute("DELETE FROM lists WHERE key IN (SELECT key FROM entries WHERE expiry <= ?)", (now,))
        db.execute("DELETE FROM entries WHERE expiry <= ?", (now,))


def _format_of(db: sqlite3.Connection) -> int:
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found == 0 and db.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise sqlite3.DatabaseError("it is another program's database")
    if not 0 <= found <= FORMAT:
        raise sqlite3.DatabaseError(f"it has format {found}, and this Interlock reads format {FORMAT}")
    return found


def _close_own(connections: dict[int, sqlite3.Connection]) -> None:
    if connection := connections.pop(os.getpid(), None):
        connection.close()
