"""What may be remembered, by whom, and with how much authority."""

from __future__ import annotations

import copy
import json
import math
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

from interlock_core import Authority, Blocked, Event, Source, Span, without_credentials
from interlock_core.state.spans import current_span, implicit_span

from ..control.access import DEFAULT_NAMESPACE, Caller, Keys
from ..control.anchors import Tampered, is_anchored
from ..control.keyring import Folder, Keyring
from ..control.modes import Mode, Modes, strictest
from ..runtime import installation
from .records import MAX_METADATA, MAX_NAME, MAX_PARENTS, MAX_TEXT, ORIGINS, RUNTIME_LIMIT, Record, Status
from .search import search
from .vault import Vault

Ref = Record | int

MAX_RECALLED = 1000


class Memory:
    """`keys` is the folder for keys and the anchor. With no `key` the caller is a runtime with every namespace.

    Opening checks the whole file, and raises Tampered if it is not as Interlock left it.
    """

    def __init__(self, path: str | os.PathLike[str], *, keys: Folder = None, key: str | None = None) -> None:
        if os.fspath(path) in ("", ":memory:"):
            raise ValueError("a memory needs a file, which its anchor is bound to")
        self._keyring, self._key = Keyring(keys), key
        self._modes = Modes(self._keyring)
        self._identified: Caller | None = None
        self._caller()
        self._vault = Vault(path, self._keyring)
        with self._vault.session():
            pass

    def acting_for(self, caller: Caller) -> Self:
        """The same open memory, for a caller whom a server or the command line has identified."""
        other = copy.copy(self)
        other._identified = caller
        return other

    def remember(
        self,
        text: str,
        origin: str = "agent",
        *,
        namespace: str | None = None,
        source: str = "",
        metadata: Mapping[str, Any] | None = None,
        ttl: float | None = None,
    ) -> Record:
        """Store a text. `source` says where it was found, and after `ttl` seconds it is no longer recalled."""
        if origin not in ORIGINS or origin == "derived":
            raise ValueError(f"origin must be one of {', '.join(each for each in ORIGINS if each != 'derived')}")
        with self._writing() as caller:
            if ORIGINS[origin].start > RUNTIME_LIMIT:
                caller.require_operator(f"store a record of origin {origin}")
            record = self._draft(caller, text, origin, _namespace(caller, namespace), source, metadata, ttl)
            self._vault.put([record])
            return record

    def derive(
        self,
        text: str,
        parents: Iterable[Ref] | Ref,
        *,
        metadata: Mapping[str, Any] | None = None,
        ttl: float | None = None,
    ) -> Record:
        """Store a text made from other records. It has at most their least authority, and their earliest expiry."""
        ids = list(dict.fromkeys(map(_id, [parents] if isinstance(parents, Record | int) else parents)))
        if not 1 <= len(ids) <= MAX_PARENTS:
            raise ValueError(f"a derived record needs from 1 to {MAX_PARENTS} parents")
        with self._writing() as caller:
            found = [self._live(caller, id) for id in ids]
            if len({parent.namespace for parent in found}) > 1:
                raise ValueError("a record's parents must be in one namespace")
            record = _under(self._draft(caller, text, "derived", found[0].namespace, "", metadata, ttl), found)
            self._vault.put([record := replace(record, parents=tuple(ids))])
            return record

    def revise(self, record: Ref, text: str) -> Record:
        """Supersede a record with a new one of no more authority. What was derived from the old one loses its own."""
        with self._writing() as caller:
            old = _changeable(caller, self._live(caller, record))
            new = _under(self._draft(caller, text, old.origin, old.namespace, old.source, old.metadata, None), [old])
            new = replace(new, replaces=old.id, parents=old.parents)
            self._vault.put([replace(old, status=Status.SUPERSEDED), *self._lowered(old, Authority.UNTRUSTED), new])
            return new

    def forget(self, record: Ref) -> None:
        """Erase a record's text from the disk, with its earlier versions. What was derived from it loses authority."""
        with self._writing() as caller:
            versions = [_changeable(caller, self._existing(caller, record))]
            while (earlier := versions[-1].replaces) and (version := self._vault.get(earlier)):
                versions.append(version)
            erased = [replace(each, text="", source="", metadata={}, status=Status.FORGOTTEN) for each in versions]
            self._vault.put([*erased, *self._lowered(versions[0], Authority.UNTRUSTED)], erase=True)

    def quarantine(self, record: Ref) -> list[Record]:
        """Hide a record, and all that was derived or revised from it, until an operator releases each."""
        with self._writing() as caller:
            root = _changeable(caller, self._existing(caller, record))
            active = [each for each in (root, *self._descendants(root)) if each.status is Status.ACTIVE]
            hidden = [replace(each, status=Status.QUARANTINED, authority=Authority.UNTRUSTED) for each in active]
            self._vault.put(hidden)
            return hidden

    def release(self, record: Ref) -> Record:
        """For the operator: let a quarantined record be recalled again, as untrusted."""
        with self._writing() as caller:
            caller.require_operator("release a record")
            if (found := self._existing(caller, record)).status is not Status.QUARANTINED:
                raise ValueError(f"record {found.id} is {found.status}, not quarantined")
            self._vault.put([found := replace(found, status=Status.ACTIVE)])
            return found

    def set_authority(self, record: Ref, authority: Authority | str) -> Record:
        """Lowering it lowers all descendants. The operator may raise it, as far as its origin and parents allow."""
        wanted = _authority(authority)
        with self._writing() as caller:
            found = _changeable(caller, self._live(caller, record))
            if wanted > found.authority:
                caller.require_operator("raise a record's authority")
                parents = [self._authority_of(id) for id in found.parents]
                if wanted > (most := min(ORIGINS[found.origin].ceiling, _span(caller).authority, *parents)):
                    raise ValueError(f"record {found.id} can be {most.name.lower()} at most")
            self._vault.put([found := replace(found, authority=wanted), *self._lowered(found, wanted)])
            return found

    def recall(self, query: str, *, namespace: str | None = None, limit: int = 10) -> list[Record]:
        """The records that best match the query's words. The span notes them as read; that permits nothing."""
        if not isinstance(query, str) or len(query) > MAX_TEXT:
            raise ValueError(f"a query must be text of at most {MAX_TEXT} characters")
        if type(limit) is not int or not 1 <= limit <= MAX_RECALLED:
            raise ValueError(f"limit must be from 1 to {MAX_RECALLED}")
        with self._reading() as caller:
            ids = search(self._vault.db, query, _namespace(caller, namespace), limit, time.time())
            records = [record for id in ids if (record := self._vault.get(id)) and record.is_live]
        return self._noted(caller, records)

    def get(self, record: Ref) -> Record:
        """A record as it is now. Only the operator sees one that is hidden."""
        with self._reading() as caller:
            found = self._existing(caller, record) if caller.is_operator else self._live(caller, record)
        return self._noted(caller, [found])[0]

    def descendants(self, record: Ref) -> list[Record]:
        """For the operator: all that was derived or revised from a record."""
        with self._reading() as caller:
            caller.require_operator("list descendants")
            found = list(self._descendants(self._existing(caller, record)))
        return self._noted(caller, found)

    def verify(self) -> int:
        """Check every record, the journal and the search index, and return how many records there are."""
        with self._vault.session(thorough=True):
            return self._vault.next_id - 1

    def close(self) -> None:
        self._vault.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _caller(self) -> Caller:
        if self._identified is not None:
            return self._identified
        if self._key is not None:
            return Keys(self._keyring).caller(self._key)
        return Caller(span.principal if (span := current_span.get()) else None)

    @contextmanager
    def _session(self, refused: tuple[Mode, ...]) -> Iterator[Caller]:
        caller = self._caller()
        if (setup := getattr(installation.installed.engine, "setup", None)) is not None:
            _span(caller).share(setup)  # before the file's lock, which a span's own lock may be waiting for
        with self._vault.session():
            standing = strictest(self._modes.current(), installation.installed.controls.modes.current())
            if standing.mode in refused and not (caller.is_operator and Mode.READ_ONLY not in refused):
                raise Blocked(standing.refusal(), "memory")
            yield caller

    def _writing(self) -> AbstractContextManager[Caller]:
        return self._session((Mode.READ_ONLY, Mode.LOCKDOWN))

    def _reading(self) -> AbstractContextManager[Caller]:
        """In lockdown the operator may still look."""
        return self._session((Mode.LOCKDOWN,))

    def _draft(
        self, caller: Caller, text: str, origin: str, namespace: str, source: str, metadata: Any, ttl: float | None
    ) -> Record:
        if not isinstance(text, str) or not text.strip() or len(text) > MAX_TEXT:
            raise ValueError(f"a record's text must be a str that is not blank, of at most {MAX_TEXT} characters")
        if not isinstance(source, str) or len(source) > MAX_NAME:
            raise ValueError(f"source must be a str of at most {MAX_NAME} characters")
        if ttl is not None and not (isinstance(ttl, int | float) and 0 < ttl < math.inf):
            raise ValueError(f"ttl must be a positive number of seconds, not {ttl!r}")
        if not isinstance(metadata, Mapping | None):
            raise ValueError(f"metadata must be a mapping, not a {type(metadata).__name__}")
        if re.search("[\0\ud800-\udfff]", text + source):
            raise ValueError("a record cannot hold a NUL character, or half of a surrogate pair")
        if len(written := json.dumps(dict(metadata or {}), allow_nan=False)) > MAX_METADATA:
            raise ValueError(f"metadata must be at most {MAX_METADATA} characters as JSON")
        author = None if caller.principal is None else str(caller.principal)
        given: list[Any] = [text, source, json.loads(written), author, namespace]
        setup = getattr(installation.installed.engine, "setup", None)  # the installed policy says which packs may load
        text, source, metadata, author, kept = without_credentials(given, self._keyring.reference, setup=setup)
        if kept != namespace:
            raise ValueError("a namespace cannot hold a credential")
        own = Authority.AUTHORITATIVE if caller.is_operator else RUNTIME_LIMIT
        authority, now = min(ORIGINS[origin].start, own, _span(caller).authority), time.time()
        expires = None if ttl is None else now + ttl
        id = self._vault.next_id
        return Record(
            id, namespace, text, origin, authority, Status.ACTIVE, author, source, now, expires, metadata=metadata
        )

    def _existing(self, caller: Caller, record: Ref) -> Record:
        found = self._vault.get(id := _id(record))
        if found is None or (caller.namespaces is not None and found.namespace not in caller.namespaces):
            raise LookupError(f"there is no record {id}")
        return found

    def _live(self, caller: Caller, record: Ref) -> Record:
        if not (found := self._existing(caller, record)).is_live:
            raise LookupError(f"record {found.id} is {'expired' if found.status is Status.ACTIVE else found.status}")
        return found

    def _descendants(self, root: Record) -> Iterator[Record]:
        pending, seen = [root.id], {root.id}
        while pending:
            for id in self._vault.children(pending.pop()):
                if id not in seen and (child := self._vault.get(id)):
                    seen.add(id)
                    pending.append(id)
                    yield child

    def _lowered(self, root: Record, to: Authority) -> list[Record]:
        return [replace(each, authority=to) for each in self._descendants(root) if each.authority > to]

    def _authority_of(self, id: int) -> Authority:
        return record.authority if (record := self._vault.get(id)) and record.is_live else Authority.UNTRUSTED

    def _authority_now(self, id: int) -> Authority:
        with self._vault.session():
            return self._authority_of(id)

    def _noted(self, caller: Caller, records: list[Record]) -> list[Record]:
        span, engine = _span(caller), installation.installed.engine
        if records and (relay := getattr(engine, "relay", None)):  # a sidecar keeps this span's origins
            told = Event("recall", {}, "result", span.principal, span, [record.as_data() for record in records])
            if (decision := relay(told, "monitor")).stops:
                raise Blocked(decision, "memory")
        for record in records:
            text = "\n\n".join(
                filter(None, [record.text, record.source, json.dumps(record.metadata) if record.metadata else ""])
            )
            authority = record.authority if record.is_live else Authority.UNTRUSTED
            look_up: Callable[[], Authority] | None = None
            if authority > Authority.UNTRUSTED:
                look_up = partial(self._authority_now, record.id)
            span.record(
                Source("memory", f"memory {record.id}, of origin {record.origin}", text, authority, look_up=look_up)
            )
        if (setup := getattr(engine, "setup", None)) is not None:
            span.share(setup)
        return records


def repair(path: str | os.PathLike[str], keyring: Keyring, by: Caller) -> tuple[int, int]:
    """Set a tampered file aside, and start again from those of its records whose seals hold."""
    by.require_operator("repair a memory")
    if not is_anchored(keyring, path):
        raise ValueError(f"{path} has no anchor in {keyring.folder}; name the key folder that sealed it")
    vault = Vault(path, keyring)
    try:
        with suppress(Tampered), vault.session(thorough=True):
            raise ValueError(f"{path} is intact, and needs no repair")
        return vault.salvage()
    finally:
        vault.close()


def _span(caller: Caller) -> Span:
    return current_span.get() or implicit_span(caller.principal)


def _namespace(caller: Caller, given: str | None) -> str:
    if given is None:
        own = caller.namespaces or {DEFAULT_NAMESPACE}
        if len(own) > 1:
            raise ValueError(f"name one of this key's namespaces: {', '.join(sorted(own))}")
        return min(own)
    if not isinstance(given, str) or not 0 < len(given) <= MAX_NAME or not given.isprintable():
        raise ValueError(f"a namespace must be a str of 1 to {MAX_NAME} printable characters")
    caller.require_namespace(given)
    return given


def _id(record: Ref) -> int:
    if not isinstance(record, Record) and type(record) is not int:
        raise TypeError(f"expected a record or its id, not {record!r}")
    return record.id if isinstance(record, Record) else record


def _authority(given: Authority | str) -> Authority:
    if isinstance(given, str) and given.upper() in Authority.__members__:
        return Authority[given.upper()]
    if not isinstance(given, Authority):
        raise ValueError(f"authority must be one of {', '.join(Authority.__members__).lower()}, not {given!r}")
    return given


def _changeable(caller: Caller, record: Record) -> Record:
    if record.authority > RUNTIME_LIMIT or record.status is Status.QUARANTINED:
        caller.require_operator(f"change record {record.id}")
    return record


def _under(record: Record, elders: list[Record]) -> Record:
    family = [record, *elders]
    expires = min((each.expires for each in family if each.expires is not None), default=None)
    return replace(record, authority=min(each.authority for each in family), expires=expires)
