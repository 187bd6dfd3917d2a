"""The two hooks that events pass through, and how they are called."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import pluggy

from ..events.decision import Decision
from ..events.event import Event
from ..model.errors import GuardError
from ..rules.rule import AnyRule, Matches, RuleSpec

hookspec = pluggy.HookspecMarker("interlock")
hookimpl = pluggy.HookimplMarker("interlock")


class EventHooks:
    @staticmethod
    @hookspec(firstresult=True)
    def interlock_inspect(event: Event, rule: AnyRule, matches: Matches) -> Decision | None:
        """Run one triggered rule on an event. A wrapper of this hook surrounds every rule that runs."""

    @staticmethod
    @hookspec
    def interlock_observe(event: Event, decision: Decision, seconds: float) -> None:
        """See each decision, and how long the rules took to reach it."""


def inspector(*wrappers: object) -> Callable[..., Decision | None]:
    """The inspecting hook, with one implementation and these wrappers. It is called once for each triggered rule.

    A pluggy call costs more with each implementation, so the rules are its arguments and are not registered.
    """
    return _hooks(_RunsRule, *wrappers).interlock_inspect  # type: ignore[no-any-return]


class _RunsRule:
    @staticmethod
    @hookimpl
    def interlock_inspect(event: Event, rule: Any, matches: Matches) -> Any:
        is_indexed = isinstance(rule, RuleSpec) and not rule.reads_differently
        return rule.decide(event, matches) if is_indexed else rule(event)


class Observers:
    """Implementations of `interlock_observe`, by name: packs, the audit log, telemetry and metrics.

    pluggy stops at the first implementation that raises, so each is called apart from the others.
    """

    def __init__(self, plugins: Iterable[tuple[str, object]] = ()) -> None:
        self.plugins = list(plugins)
        self._hooks = [(name, _hooks(plugin).interlock_observe) for name, plugin in self.plugins]

    def notify(self, event: Event, decision: Decision, seconds: float) -> Decision:
        """The decision; or, if an observer failed, the block that says so, which the later observers see."""
        for name, hook in self._hooks:
            try:
                hook(event=event, decision=decision, seconds=seconds)
            except Exception as error:
                cause = str(error) if isinstance(error, GuardError) else getattr(error, "strerror", None)
                said = f"the decision could not be recorded: {(cause or type(error).__name__).rstrip('.')}"
                decision = Decision.failure(name, said)
        return decision


def _hooks(*plugins: object) -> Any:
    manager = pluggy.PluginManager("interlock")
    manager.add_hookspecs(EventHooks)
    for plugin in plugins:
        manager.register(plugin)
    return manager.hook
