"""The packs that a policy may draw on, and what they provide by id."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any, TypeVar

from ..engine.index import Index
from ..events.event import Event
from ..events.finding import Finding, rewrite
from ..events.reader import Reader
from ..events.setup import Setup
from ..matching.automaton import Matcher, aho_corasick
from ..model.errors import PolicyError
from ..model.locks import cached_property
from ..model.roles import Role, Tool
from ..rules.rule import RuleSpec
from .entry_points import installed_entry_points
from .pack import Pack
from .training import Trainer

T = TypeVar("T")

CREDENTIAL = "[credential]"


class Registry:
    """Packs load on first use. `extra` adds or replaces some by name; with `only`, no other is even imported."""

    def __init__(self, extra: Mapping[str, object] | None = None, only: Collection[str] | None = None) -> None:
        self._extra, self._only = extra or {}, only
        self._setup = Setup(registry=self)
        self._finder = lru_cache(maxsize=256)(self._build_finder)

    @cached_property
    def all(self) -> list[Pack]:
        found = [(entry.name, entry) for entry in installed_entry_points() if entry.name not in self._extra]
        sources = sorted([*found, *self._extra.items()], key=lambda pair: pair[0])
        return [Pack.load(name, source) for name, source in sources if self._only is None or name in self._only]

    @property
    def broken(self) -> list[Pack]:
        return [pack for pack in self.all if pack.error]

    def pack(self, name: str) -> Pack | None:
        return _only("pack", name, [(pack, pack) for pack in self.all if pack.name == name])

    def detector(self, name: str) -> Any:
        """The `Detector` with this id or factory name, or None."""
        if (detector := _only("detector", name, self._detectors.get(name, []))) is None:
            return None
        return _only("detector", detector.id, self._detectors[detector.id])

    def reader(self, id: str, needed_by: str = "a rule") -> Reader:
        if (reader := _only("reader", id, self._readers.get(id, []))) is None:
            raise PolicyError(f"{needed_by} needs the reader {id!r}, which no pack provides{self.blame()}")
        return reader

    def masker(self, kind: str, needed_by: str = "masking") -> Callable[..., RuleSpec]:
        factory = _only("masker", kind, [(pack, pack.maskers[kind]) for pack in self.all if kind in pack.maskers])
        if factory is None:
            raise PolicyError(f"{needed_by} needs a pack that masks a {kind}, and none does{self.blame()}")
        return factory

    def trainer(self, id: str) -> Trainer:
        offers = ((pack, found) for pack in self.all if not pack.error for found in pack.hook.interlock_trainers())
        if (trainer := _only("trainer", id, [(pack, found[id]) for pack, found in offers if id in found])) is None:
            raise PolicyError(f"no pack can train a detector {id!r}{self.blame()}")
        return trainer  # type: ignore[no-any-return]

    def preset(self, name: str) -> os.PathLike[str] | None:
        return _only("preset", name, [(pack, pack.presets[name]) for pack in self.all if name in pack.presets])

    def matcher(self, pack: str | None) -> Matcher:
        """The matcher of the named pack, or with None the built-in one."""
        if pack is None:
            return aho_corasick
        if (found := self.pack(pack)) is None or found.matcher is None:
            raise PolicyError(f"no pack named {pack!r} offers a matcher{self.blame()}")
        return found.matcher

    def require(self, detectors: Iterable[str], needed_by: str) -> None:
        for id in (id for id in detectors if self.detector(id) is None and id not in self._readers):
            raise PolicyError(f"{needed_by} needs the detector {id!r}, which no pack provides{self.blame()}")

    def blame(self) -> str:
        """The end of a message about something missing: the packs that might have held it."""
        hints = [f"; the pack {pack.name!r} failed to load ({pack.error})" for pack in self.broken]
        if self._only is not None and (unlisted := {entry.name for entry in installed_entry_points()} - {*self._only}):
            hints.append(f"; the policy's `packs` leaves out {', '.join(sorted(unlisted))}")
        return "".join(hints)

    def find(
        self, factory: Callable[..., RuleSpec], data: Any, role: Role, during: Event | None, **parameters: Hashable
    ) -> list[Finding]:
        """What the factory's rule finds in the data, taken as a value of `role`."""
        event = _holding(data, role)
        event.setup, event.span = (during.setup, during.span) if during else (self._setup, None)
        rule, index = self._finder(factory, role, **parameters)
        return rule.findings(event, (index.trigger(event) or {}).get(0, ()))

    def masked(self, kind: str, data: T, mask: Callable[[str], str], role: Role, **parameters: Hashable) -> T:
        """The data, with each text of this kind at any depth replaced by its `mask`."""
        findings = self.find(self.masker(kind), data, role, None, **parameters)
        for finding in findings:
            value, start, end = finding.place
            finding.mask = mask(value.text[start:end])
        if not findings:
            return data
        changed = rewrite(_holding(data, role).subject, findings)
        return changed if role is Role.RESULT else changed["text"]  # type: ignore[no-any-return]

    def without_secrets(self, data: T, reference: Callable[[str], str] | None = None) -> T:
        data = self.masked("credential", data, reference or (lambda credential: CREDENTIAL), Role.RESULT)
        return self.masked("personal_number", data, masked_number, Role.CONTENT)

    def _build_finder(
        self, factory: Callable[..., RuleSpec], role: Role, **parameters: Hashable
    ) -> tuple[RuleSpec, Index]:
        with using(self):
            rule = factory(**parameters)
        readers = {id: self.reader(id, rule.id) for id in rule.readers}
        if role not in set(rule.roles).union(*(reader.reads for reader in readers.values() if reader.yields)):
            raise ValueError(f"{rule.id} does not look at the role {role}")
        return rule, Index({0: rule}, readers, aho_corasick)

    @cached_property
    def _detectors(self) -> dict[str, list[tuple[Pack, Any]]]:
        return _claims(
            (name, pack, each) for pack in self.all for each in pack.detectors for name in {each.id, each.name}
        )

    @cached_property
    def _readers(self) -> dict[str, list[tuple[Pack, Reader]]]:
        return _claims((reader.id, pack, reader) for pack in self.all for reader in pack.readers)


def masked_number(number: str) -> str:
    """What is stored for a card number or an SSN. The last digits let a payment to that number still be traced."""
    return f"[number ending {''.join(filter(str.isdigit, number))[-4:]}]"


@cache
def installed_registry() -> Registry:
    """Every installed pack. It serves where there is no policy, and for a policy that does not list its `packs`."""
    return Registry()


_active: ContextVar[Registry | None] = ContextVar("interlock_registry", default=None)


@contextmanager
def using(registry: Registry | None) -> Iterator[None]:
    """Inside this block, a pack that asks for another's work gets it from this registry and no other."""
    token = _active.set(registry or _active.get())
    try:
        yield
    finally:
        _active.reset(token)


def active_registry() -> Registry:
    """That of the policy which is being built or applied."""
    return _active.get() or installed_registry()


def _holding(data: Any, role: Role) -> Event:
    """An event in which the data has this role."""
    if role is Role.RESULT:
        return Event("find", phase="result", result=data)
    if role is Role.DESCRIPTION:
        return Event("find", {"text": data}, "listing")
    return Event("find", {"text": data}, tool=Tool(["sends"] * (role is Role.CONTENT), {"text": role}))


def _claims(offers: Iterable[tuple[str, Pack, T]]) -> dict[str, list[tuple[Pack, T]]]:
    claims: dict[str, list[tuple[Pack, T]]] = {}
    for name, pack, offer in offers:
        claims.setdefault(name, []).append((pack, offer))
    return claims


def _only(kind: str, name: str, claims: list[tuple[Pack, T]]) -> T | None:
    if len(claims) > 1:
        raise PolicyError(f"the {kind} {name!r} is claimed twice, by {' and '.join(str(pack) for pack, _ in claims)}")
    return claims[0][1] if claims else None
