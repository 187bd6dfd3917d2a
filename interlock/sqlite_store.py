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
from interlock_core.store import fits

_BUSY_SECONDS = 10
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
)
FORMAT = len(_FORMATS)


class SqliteStore:
    """A budget is an entry that holds its sum, and in a sliding window also a row for each charge.

    A list is an entry that holds its length, and a row for each item.
    """

    reach = "processes"

    def __init__(self, path: str | os.PathLike[str], clock: Callable[[], float] = time.time) -> None:
        self.path, self._clock = Path(path).absolute(), clock
        self._lock = threading.Lock()
        self._connections: dict[int, sqlite3.Connection] = {}  # by process, since one must not cross a fork
        weakref.finalize(self, _close_own, self._connections).atexit = False  # a policy's store has no other owner
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            with self._transaction() as db:
                found = db.execute("PRAGMA user_version").fetchone()[0]
                if found == 0 and db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    raise sqlite3.DatabaseError("it is another program's database")
                if not 0 <= found <= FORMAT:
                    raise sqlite3.DatabaseError(f"it has format {found}, and this Interlock reads format {FORMAT}")
                for number, statements in enumerate(_FORMATS[found:], found + 1):
                    for statement in (*statements, f"PRAGMA user_version = {number}"):
                        db.execute(statement)
        except (OSError, sqlite3.Error) as error:
            self.close()
            raise PolicyError(f"{path}: cannot be used for state: {error}") from None

    def get(self, key: str) -> Any:
        with self._lock:
            return self._get(self._connection(), key)

    def items(self, prefix: str) -> dict[str, Any]:
        query = "SELECT key, value FROM entries WHERE substr(key, 1, ?) = ? AND expiry > ? ORDER BY key"
        with self._lock:
            rows = self._connection().execute(query, (len(prefix), prefix, self._clock())).fetchall()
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
            if not fits(spent := (self._get(db, key) or 0) + amount, limit):
                return None
            self._put(db, key, spent, per)
            insert = "INSERT INTO charges (key, amount, expiry) VALUES (?, ?, ?)"
            owed = [db.execute(insert, (key, amount, self._clock() + per)).lastrowid if per else None]

        def refund() -> None:
            with self._transaction() as db:
                if owed and (
                    (id := owed.pop()) is None or db.execute("DELETE FROM charges WHERE id = ?", (id,)).rowcount
                ):
                    self._release(db, key, amount)

        return refund

    def close(self) -> None:
        with self._lock:
            _close_own(self._connections)

    def _connection(self) -> sqlite3.Connection:
        if (db := self._connections.get(os.getpid())) is None:
            db = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            self._connections[os.getpid()] = db
        return db

    @contextmanager
    def _transaction(self, *, writes: bool = True) -> Iterator[sqlite3.Connection]:
        with self._lock, self._connection() as db:
            db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield db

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


def _close_own(connections: dict[int, sqlite3.Connection]) -> None:
    if connection := connections.pop(os.getpid(), None):
        connection.close()
