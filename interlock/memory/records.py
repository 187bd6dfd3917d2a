"""A record, and the authority that each origin can have."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from interlock_core import Authority

MAX_TEXT = 100_000
MAX_METADATA = 65_536
MAX_PARENTS = 64
MAX_NAME = 2000  # of a namespace, or a source

RUNTIME_LIMIT = Authority.OBSERVED


class Bounds(NamedTuple):
    start: Authority
    ceiling: Authority  # the most that an operator can raise it to


_OUTSIDE = Bounds(Authority.UNTRUSTED, Authority.VERIFIED)
ORIGINS = {
    **dict.fromkeys(["web", "email", "document", "api", "tool", "unknown_external"], _OUTSIDE),
    "agent": Bounds(Authority.OBSERVED, Authority.VERIFIED),
    "derived": Bounds(Authority.VERIFIED, Authority.VERIFIED),
    "human": Bounds(Authority.VERIFIED, Authority.VERIFIED),
    "human_verified": Bounds(Authority.VERIFIED, Authority.AUTHORITATIVE),
    "system_config": Bounds(Authority.AUTHORITATIVE, Authority.AUTHORITATIVE),
}


class Status(StrEnum):
    ACTIVE = "active"
    QUARANTINED = "quarantined"
    SUPERSEDED = "superseded"
    FORGOTTEN = "forgotten"


@dataclass(frozen=True, slots=True)
class Record:
    """A copy, as it was when read. Times are seconds since 1970."""

    id: int
    namespace: str
    text: str
    origin: str
    authority: Authority
    status: Status = Status.ACTIVE
    author: str | None = None
    source: str = ""
    created: float = 0
    expires: float | None = None
    replaces: int | None = None
    parents: tuple[int, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)

    @property
    def is_live(self) -> bool:
        return self.status is Status.ACTIVE and (self.expires is None or self.expires > time.time())

    def as_row(self) -> tuple[Any, ...]:
        return (
            *(self.id, self.namespace, self.text, self.origin, int(self.authority), self.status.value, self.author),
            *(self.source, self.created, self.expires, self.replaces),
            *(json.dumps(self.parents), json.dumps(self.metadata)),
        )

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> Record:
        facts, parents, metadata = row[6:11], tuple(json.loads(row[11])), json.loads(row[12])
        return cls(*row[:4], Authority(row[4]), Status(row[5]), *facts, parents, metadata)  # type: ignore[call-arg]

    def as_data(self) -> dict[str, Any]:
        """For JSON."""
        data = {name: getattr(self, name) for name in self.__slots__}
        return data | {"authority": self.authority.name.lower(), "status": self.status.value}
