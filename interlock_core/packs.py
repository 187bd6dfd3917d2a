"""Find the installed packs by their entry points, and keep what each contributes apart from the others' faults."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy

from . import hooks
from .decisions import Decision, PolicyError
from .entry_points import EntryPoint, entry_points
from .events import PHASES, Event
from .locks import cached_property
from .matching import Matcher, aho_corasick
from .readers import Reader

if TYPE_CHECKING:
    from .detectors import Detector
    from .rules import AnyRule
    from .traces import JudgeConfig, SignalDetector

BUNDLED = os.path.join(os.path.dirname(__file__), "_bundled")

T = TypeVar("T")
Observer = Callable[[Event, Decision], Decision]


@dataclass(eq=False)
class Pack:
    name: str
    entry_point: EntryPoint | None = None
    error: str | None = None  # why it could not be loaded; it then contributes nothing
    hook: Any = None
    detectors: list[Detector[...]] = field(default_factory=list)
    readers: list[Reader] = field(default_factory=list)
    presets: dict[str, os.PathLike[str]] = field(default_factory=dict)
    matcher: Matcher | None = None

    @property
    def has_event_hooks(self) -> bool:
        return bool(self.hook.interlock_inspect.get_hookimpls() or self.hook.interlock_observe.get_hookimpls())

    def trace_detectors(self, judge: JudgeConfig | None = None) -> list[SignalDetector]:
        """A pack that cannot be loaded may have had some, so that is an error too."""
        try:
            found = [] if self.error else [d for some in self.hook.interlock_trace_detectors(judge=judge) for d in some]
            for each in found:
                if isinstance(each, type) or not (each.name and callable(each.analyze)):
                    raise TypeError(f"{each!r} is not an instance of a SignalDetector")
            if self.error is None:
                return found
            cause = self.error
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
        raise PolicyError(f"the trace detectors of the pack {self.name!r} cannot be loaded ({cause})")

    @classmethod
    def load(cls, name: str, source: object) -> Pack:
        """Load a pack from its entry point, or from the module or object that holds its hooks."""
        entry_point = source if isinstance(source, EntryPoint) else None
        try:
            plugin = entry_point.load() if entry_point else source
            if (contract := getattr(plugin, "CONTRACT", None)) != hooks.CONTRACT:
                raise ValueError(f"its CONTRACT is {contract}, and this Interlock has contract {hooks.CONTRACT}")
            # pluggy stops at the first implementation that raises, so each pack gets a manager of its own.
            manager = pluggy.PluginManager("interlock")
            manager.add_hookspecs(hooks)
            manager.register(plugin, name)
            manager.check_pending()
            hook = manager.hook
            detectors = [detector for found in hook.interlock_detectors() for detector in found]
            if strays := [detector for detector in detectors if not hasattr(detector, "factory")]:
                raise TypeError(f"{strays[0]!r} was not declared with @detector")
            return cls(
                name,
                entry_point,
                hook=hook,
                detectors=detectors,
                readers=[reader for found in hook.interlock_readers() for reader in found],
                presets={preset: path for found in hook.interlock_presets() for preset, path in found.items()},
                matcher=next(iter(hook.interlock_matcher()), None),
            )
        except (Exception, SystemExit) as error:
            return cls(name, entry_point, f"{type(error).__name__}: {error}")


class Packs:
    """Packs load on first use. `extra` adds or replaces some by name; with `only`, no other is even imported."""

    def __init__(self, extra: Mapping[str, object] | None = None, only: Collection[str] | None = None) -> None:
        self._extra, self._only = extra or {}, only

    @cached_property
    def all(self) -> list[Pack]:
        found = [(entry.name, entry) for entry in installed_entry_points() if entry.name not in self._extra]
        sources = sorted([*found, *self._extra.items()], key=lambda pair: pair[0])
        return [Pack.load(name, source) for name, source in sources if self._only is None or name in self._only]

    @property
    def is_restricted(self) -> bool:
        return self._only is not None

    @property
    def broken(self) -> list[Pack]:
        return [pack for pack in self.all if pack.error]

    @cached_property
    def _detectors(self) -> dict[str, list[tuple[Pack, Detector[...]]]]:
        claims: dict[str, list[tuple[Pack, Detector[...]]]] = {}
        for pack in self.all:
            for detector in pack.detectors:
                for name in {detector.id, detector.name}:
                    claims.setdefault(name, []).append((pack, detector))
        return claims

    def detector(self, name: str) -> Detector[...] | None:
        """The detector with this id or factory name."""
        if (detector := _only("detector", name, self._detectors.get(name, []))) is None:
            return None
        return _only("detector", detector.id, self._detectors[detector.id])

    def reader(self, id: str, needed_by: str = "a rule") -> Reader:
        claims = [(pack, reader) for pack in self.all for reader in pack.readers if reader.id == id]
        if (reader := _only("reader", id, claims)) is None:
            raise PolicyError(f"{needed_by} needs the reader {id!r}, which no pack provides{self.blame()}")
        return reader

    def preset(self, name: str) -> os.PathLike[str] | None:
        return _only("preset", name, [(pack, pack.presets[name]) for pack in self.all if name in pack.presets])

    def matcher(self) -> Matcher:
        return next((pack.matcher for pack in self.all if pack.matcher), aho_corasick)

    def blame(self) -> str:
        """The end of a message about something missing: the packs that might have held it."""
        hints = [f"; the pack {pack.name!r} failed to load ({pack.error})" for pack in self.broken]
        if self._only is not None and (unlisted := {entry.name for entry in installed_entry_points()} - {*self._only}):
            hints.append(f"; the policy's `packs` leaves out {', '.join(sorted(unlisted))}")
        return "".join(hints)

    def event_hooks(self, names: Iterable[str]) -> tuple[list[AnyRule], Observer | None]:
        """The named packs' inspecting hooks as rules, and one function that runs their observing hooks."""
        rules: list[AnyRule] = []
        observers: list[Pack] = []
        for name in names:
            pack = _only("pack", name, [(pack, pack) for pack in self.all if pack.name == name])
            if pack is None:
                raise PolicyError(f"no pack named {name!r} is installed")
            if pack.error:
                rules.append(failing_rule(name, f"the pack could not be loaded: {pack.error}"))
                continue
            if not pack.has_event_hooks:
                raise PolicyError(f"the pack {name!r} has no per-event hooks; name its detectors instead")
            rules += [_inspecting_rule(pack)] if pack.hook.interlock_inspect.get_hookimpls() else []
            observers += [pack] if pack.hook.interlock_observe.get_hookimpls() else []

        def observe(event: Event, decision: Decision) -> Decision:
            for pack in observers:
                try:
                    pack.hook.interlock_observe(event=event, decision=decision)
                except Exception as error:
                    decision = Decision.failure(pack.name, f"its observer raised {type(error).__name__}")
            return decision

        return rules, observe if observers else None


def installed_entry_points() -> list[EntryPoint]:
    if BUNDLED not in sys.path:
        sys.path.append(BUNDLED)  # last, so that a pack installed on its own supersedes its bundled copy
    return list(entry_points(hooks.ENTRY_POINT_GROUP))


@cache
def installed_packs() -> Packs:
    return Packs()


_in_use: ContextVar[Packs | None] = ContextVar("interlock_packs", default=None)


@contextmanager
def using(packs: Packs | None) -> Iterator[None]:
    """Inside this block, a detector that asks for another pack's work gets it from these packs and no others."""
    token = _in_use.set(packs or _in_use.get())
    try:
        yield
    finally:
        _in_use.reset(token)


def packs_in_use() -> Packs:
    """Those of the policy that is being built or applied. Where there is no policy, every installed pack."""
    return _in_use.get() or installed_packs()


def failing_rule(culprit: str, cause: str) -> AnyRule:
    """Stands in for something that a policy needs and that could not be loaded: it refuses everything."""
    return _on_every_event(culprit, lambda event: Decision.failure(culprit, cause))


def _inspecting_rule(pack: Pack) -> AnyRule:
    return _on_every_event(pack.name, lambda event: next(iter(pack.hook.interlock_inspect(event=event)), None))


def _on_every_event(id: str, rule: AnyRule) -> AnyRule:
    vars(rule).update(id=id, phase=PHASES)
    return rule


def _only(kind: str, name: str, claims: list[tuple[Pack, T]]) -> T | None:
    if len(claims) > 1:
        owners = " and ".join(_describe(pack) for pack, _ in claims)
        raise PolicyError(f"the {kind} {name!r} is claimed twice, by {owners}")
    return claims[0][1] if claims else None


def _describe(pack: Pack) -> str:
    return f"the pack {pack.name!r}" + (
        f" ({pack.entry_point.distribution})" if pack.entry_point and pack.entry_point.metadata else ""
    )
