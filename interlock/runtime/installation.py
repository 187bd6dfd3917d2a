"""The policy in force for this process."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from inspect import iscoroutinefunction
from os import PathLike
from typing import TYPE_CHECKING, Protocol

from interlock_core import AnyRule, Decision, Event
from interlock_core import PolicyEngine as CoreEngine
from interlock_core.engine.dispatch import Observers
from interlock_core.events.decision import ALLOW
from interlock_core.rules.rule import failing_rule

from ..policy import load_policy, load_preset
from ..policy.controls import AuditPlugin, Channel, OperatorControls
from ..policy.engine import PolicyEngine

if TYPE_CHECKING:
    from ..control.answers import Approver

Audit = Callable[[Event, Decision], object]


class Engine(Protocol):
    def evaluate(self, event: Event) -> Decision: ...


class _NoPolicy:
    warned = False

    def evaluate(self, event: Event) -> Decision:
        if not self.warned:
            self.warned = True
            message = 'Interlock has no policy, so nothing is checked. Call interlock.install(preset="default").'
            warnings.warn(message, RuntimeWarning, stacklevel=6)
        return ALLOW


@dataclass(frozen=True, slots=True)
class Installation:
    engine: Engine
    approver: Approver | Channel | None = None
    approval_timeout: float | None = None
    audit: Audit | None = None
    controls: OperatorControls = field(default_factory=OperatorControls)  # also for engines with none of their own
    watchers: tuple[tuple[str, object], ...] = ()  # observing plugins that outlast a change of policy, by name
    observers: Observers | None = field(init=False)  # those and `audit`

    def __post_init__(self) -> None:
        plugins = [*([("audit", AuditPlugin(self.audit))] if self.audit else []), *self.watchers]
        object.__setattr__(self, "observers", Observers(plugins) if plugins else None)


installed = Installation(_NoPolicy())


def install(
    rules: Iterable[AnyRule] | None = None,
    *,
    engine: Engine | None = None,
    preset: str | None = None,
    policy: str | PathLike[str] | None = None,
    approver: Approver | Channel | None = None,
    approval_timeout: float | None = None,
    audit: Audit | str | PathLike[str] | None = None,
) -> Engine:
    """Put a policy in force for the whole process, in place of any earlier one, and return its engine.

    Give one of `engine`, `preset` and `policy`; `rules` are added after its own, or stand alone.
    With none of them it is the `default` preset.
    """
    global installed
    try:
        if not (approver in (None, "terminal", "queue") or callable(approver)):
            raise TypeError(f'approver must be "terminal", "queue" or a function, not {approver!r}')
        if approval_timeout is not None and not approval_timeout >= 0:
            raise ValueError(f"approval_timeout must be a number of seconds, not {approval_timeout!r}")
        if not (isinstance(audit, str | PathLike | None) or callable(audit)):
            raise TypeError(f"audit must be a file's path or a function of an event and a decision, not {audit!r}")
        if iscoroutinefunction(audit):
            raise TypeError("audit must be a plain function, since decisions are also made outside any event loop")
        engine = _engine(rules, engine, preset, policy)
        controls = getattr(engine, "controls", None) or OperatorControls()
        if approver == "queue":
            protect(engine)
        if isinstance(audit, str | PathLike):
            from ..audit import AuditLog

            log = AuditLog(audit, keys=controls.keyring.folder)
            audit = None if controls.audit and controls.audit.path == log.path else log
            protect(engine, log.path)
    except Exception as error:
        # A program that catches this error must not carry on unguarded.
        if isinstance(installed.engine, _NoPolicy):
            installed = replace(
                installed, engine=PolicyEngine([failing_rule("interlock", f"the policy did not load: {error}")])
            )
        raise
    installed = Installation(engine, approver, approval_timeout, audit, controls, installed.watchers)
    return engine


def protect(engine: Engine, log: str | None = None) -> None:
    """With a queue the agent must not run the operator's commands. Where the guard protects itself, so is its log."""
    if isinstance(engine, CoreEngine):
        guard = engine.registry.detector("self_protection")
        is_protected = any(getattr(rule, "id", None) == "self_protection" for rule in engine.rules)
        if guard and is_protected == bool(log):
            engine.add_rule(guard(policy_files=[log, f"{log}.*"] if log else []))


def watch(name: str, plugin: object) -> Callable[[], None]:
    """Have a plugin's `interlock_observe` see every decision, under any policy, until the result is called."""
    global installed
    installed = replace(installed, watchers=(*installed.watchers, (name, plugin)))

    def stop() -> None:
        global installed
        installed = replace(installed, watchers=tuple(each for each in installed.watchers if each[1] is not plugin))

    return stop


def _engine(
    rules: Iterable[AnyRule] | None, engine: Engine | None, preset: str | None, policy: str | PathLike[str] | None
) -> Engine:
    if sum(source is not None for source in (engine, preset, policy)) > 1:
        raise TypeError("give only one of engine, preset and policy; a policy file can extend a preset")
    if isinstance(rules, str):
        raise TypeError(f"rules must be a list; for a preset write install(preset={rules!r})")
    if policy is not None:
        engine = load_policy(policy)
    elif preset is not None or (engine is None and rules is None):
        engine = load_preset("default" if preset is None else preset)
    elif engine is None:
        engine = PolicyEngine()
    elif not hasattr(engine, "evaluate"):
        raise TypeError(f"engine must have an evaluate method, and a {type(engine).__name__} has none")
    for rule in rules or ():
        if not isinstance(engine, CoreEngine):
            raise TypeError(f"rules cannot be added to a {type(engine).__name__}")
        engine.add_rule(rule)
    return engine
