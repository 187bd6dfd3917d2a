"""A value: one text in an event, with its role and its place."""

from __future__ import annotations

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import Any

from ..arguments.inference import working_folder
from ..arguments.trail import Name, Trail, steps_of
from ..model.roles import Role
from .event import Event


@dataclass(slots=True, eq=False)
class Value:
    text: str = field(repr=False)
    role: Role
    event: Event = field(repr=False)
    trail: Trail = field(default=None, repr=False)
    holder: Mapping[Any, Any] = field(default_factory=dict, repr=False)  # the nearest mapping around it
    # A value that a reader yielded: where it stands in its source, and what the reader parsed.
    source: Value | None = field(default=None, repr=False)
    start: int = 0
    end: int = 0
    parsed: Any = field(default=None, repr=False)
    _kept: tuple[int, int] | None = field(default=None, init=False, repr=False)

    def derive(
        self, text: str, role: Role | None = None, *, at: tuple[int, int] | None = None, parsed: Any = None
    ) -> Value:
        """For readers: a value found inside this one, `at` the given characters (by default all of them)."""
        start, end = at or (0, len(self.text))
        return Value(text, role or self.role, self.event, self.trail, self.holder, self, start, end, parsed)

    def in_source(self, start: int, end: int) -> tuple[int, int]:
        """The characters of the source that these came from: exactly where the reader changed nothing, else widely."""
        assert self.source is not None
        length = len(self.text)
        if self.end - self.start == length:
            return self.start + start, self.start + end
        if self._kept is None:
            original = self.source.text[self.start : self.end]
            head = _shared(original, self.text)
            self._kept = head, _shared(original[head:][::-1], self.text[head:][::-1])
        head, tail = self._kept
        return (
            self.end - (length - start) if start > max(head, length - tail - 1) else self.start + min(start, head),
            self.start + end if end <= head else self.end - min(length - end, tail),
        )

    @property
    def steps(self) -> list[Any]:
        return steps_of(self.trail)

    @property
    def keys(self) -> list[str]:
        """The names of the mappings' keys on the way to this value, outermost first."""
        steps = (step.key if isinstance(step, Name) else step for step in self.steps)
        return [str.__str__(step) for step in steps if isinstance(step, str)]

    @property
    def key(self) -> str:
        if self.trail is not None and type(self.trail[1]) is str:
            return self.trail[1]
        return (self.keys or [""])[-1]

    @property
    def folder(self) -> str | None:
        """For a command: the folder that an argument beside it names to run it in."""
        return working_folder(self.holder)

    @property
    def item(self) -> Any:
        """For a value with the role KEY: what the key holds."""
        return self.holder[self.trail[1].key] if self.trail and isinstance(self.trail[1], Name) else None

    @property
    def argument(self) -> str:
        """Where the value stands, as in `files[1].path`. Keys are untrusted text, so odd ones are not repeated."""
        place = "result" if self.event.phase == "result" else ""
        for step in self.steps:
            if isinstance(step, Name) and self.role is Role.KEY:
                step = step.key
            if isinstance(step, str):
                plain = len(step) <= 32 and step.replace("-", "_").lstrip("$").isidentifier()
                place += f".{step}" if plain else ".*"
            elif isinstance(step, int):
                place += f"[{step}]"
        return place.removeprefix(".")


def values(event: Event, roles: Set[Role] | None = None) -> list[Value]:
    """The event's values, for a rule that judges them together."""
    is_walked = event.pieces is not None and event.phase == "call" and roles is not None and Role.KEY not in roles
    return [
        Value(text, role, event, trail, holder)
        for text, role, trail, holder in (event.pieces if is_walked else event.walk()) or ()
        if roles is None or role in roles
    ]


def text_bytes(event: Event, roles: Set[Role]) -> int:
    """How many UTF-8 bytes the event's text of these roles adds up to."""
    return sum(len(text.encode(errors="surrogatepass")) for text, role, _, _ in event.walk() if role in roles)


def _shared(one: str, other: str) -> int:
    """How many characters two texts begin with in common."""
    return len(commonprefix([one, other]))  # noqa: RUF071
