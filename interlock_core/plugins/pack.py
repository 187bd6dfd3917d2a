"""One loaded pack, and what it contributes. A fault in it is kept here, so that it breaks no other."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pluggy

from ..engine.dispatch import EventHooks
from ..events.reader import Reader
from ..matching.automaton import Matcher
from ..model.errors import PolicyError
from ..rules.rule import RuleSpec
from . import hooks
from .entry_points import EntryPoint


@dataclass(eq=False)
class Pack:
    name: str
    entry_point: EntryPoint | None = None
    error: str | None = None  # why it could not be loaded; it then contributes nothing
    plugin: object = None  # the module that holds its hooks
    hook: Any = None
    detectors: list[Any] = field(default_factory=list)  # each a Detector
    readers: list[Reader] = field(default_factory=list)
    maskers: dict[str, Callable[..., RuleSpec]] = field(default_factory=dict)
    presets: dict[str, os.PathLike[str]] = field(default_factory=dict)
    matcher: Matcher | None = None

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
            manager.add_hookspecs(EventHooks)
            manager.register(plugin, name)
            manager.check_pending()
            hook = manager.hook
            detectors = [detector for found in hook.interlock_detectors() for detector in found]
            if strays := [detector for detector in detectors if not hasattr(detector, "factory")]:
                raise TypeError(f"{strays[0]!r} was not declared with @detector")
            return cls(
                name,
                entry_point,
                plugin=plugin,
                hook=hook,
                detectors=detectors,
                readers=[reader for found in hook.interlock_readers() for reader in found],
                maskers={kind: factory for found in hook.interlock_maskers() for kind, factory in found.items()},
                presets={preset: path for found in hook.interlock_presets() for preset, path in found.items()},
                matcher=next(iter(hook.interlock_matcher()), None),
            )
        except (Exception, SystemExit) as error:
            return cls(name, entry_point, f"{type(error).__name__}: {error}")

    @property
    def inspects(self) -> bool:
        return bool(self.hook.interlock_inspect.get_hookimpls()) and not self.wraps

    @property
    def wraps(self) -> bool:
        return any(each.wrapper or each.hookwrapper for each in self.hook.interlock_inspect.get_hookimpls())

    @property
    def observes(self) -> bool:
        return bool(self.hook.interlock_observe.get_hookimpls())

    @property
    def has_event_hooks(self) -> bool:
        return self.inspects or self.wraps or self.observes

    def trace_detectors(self, judge: Any = None) -> list[Any]:
        """Its `SignalDetector`s. A pack that cannot be loaded may have had some, so that is an error too."""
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

    def __str__(self) -> str:
        is_installed = self.entry_point is not None and self.entry_point.metadata
        return f"the pack {self.name!r}" + (f" ({self.entry_point.distribution})" if is_installed else "")  # type: ignore[union-attr]
