"""What a value is for, and what a tool does."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    """Detectors choose values by role, so they work whatever a tool or an argument is called."""

    COMMAND = "command"  # a command line, as a shell would be given it
    PROGRAM = "program"  # one program that a command really runs; only a reader yields these
    CODE = "code"
    SQL = "sql"
    READ_PATH = "read_path"
    WRITE_PATH = "write_path"
    DELETE_PATH = "delete_path"
    URL = "url"  # a destination: a URL or a bare host
    RECIPIENT = "recipient"  # an address, number or account that the call is about
    CONTENT = "content"  # text that leaves for another system or person
    REPLY = "reply"  # text shown to the user
    FILE_CONTENT = "file_content"
    MEMORY = "memory"  # text saved for later turns
    OTHER = "other"
    KEY = "key"  # the name of an argument or of a nested field
    RESULT = "result"  # any text in what a tool returned
    DESCRIPTION = "description"  # any text in a listed tool


class Effect(StrEnum):
    READS = "reads"
    WRITES = "writes"
    DELETES = "deletes"
    SENDS = "sends"
    EXECUTES = "executes"
    PAYS = "pays"
    GRANTS = "grants"


PATHS = frozenset({Role.READ_PATH, Role.WRITE_PATH, Role.DELETE_PATH})
ARGUMENTS = frozenset(Role) - {Role.PROGRAM, Role.KEY, Role.RESULT, Role.DESCRIPTION}
# Values that make a call do more than read, whatever its tool is called.
ACTS = frozenset({Role.COMMAND, Role.CODE, Role.URL, Role.WRITE_PATH, Role.DELETE_PATH})
CHANGES = frozenset(Effect) - {Effect.READS}


@dataclass(frozen=True, slots=True, init=False)
class Tool:
    """A declaration of a tool's effects and of its arguments' roles. What it leaves out is inferred.

    Hints come from a source that is not trusted, such as a server's schema: they add to what is inferred.
    """

    effects: frozenset[Effect]
    roles: tuple[tuple[str, Role], ...]
    hinted_effects: frozenset[Effect]
    hinted_roles: tuple[tuple[str, Role], ...]

    def __init__(
        self,
        effects: Iterable[str] = (),
        roles: Mapping[str, str] | None = None,
        hinted_effects: Iterable[str] = (),
        hinted_roles: Mapping[str, str] | None = None,
    ) -> None:
        for prefix, some_effects, some_roles in ("", effects, roles), ("hinted_", hinted_effects, hinted_roles):
            named = [some_effects] if isinstance(some_effects, str) else some_effects
            pairs = tuple((key, Role(role)) for key, role in (some_roles or {}).items())
            if misplaced := [role.value for _, role in pairs if role not in ARGUMENTS]:
                raise ValueError(f"an argument cannot have the role {misplaced[0]!r}")
            object.__setattr__(self, f"{prefix}effects", frozenset(map(Effect, named)))
            object.__setattr__(self, f"{prefix}roles", pairs)
