"""The engine: runs the rules that an event triggers, in order, and combines what they decide."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any, Self

from ..events.decision import ALLOW, Decision
from ..events.event import PHASES, Event
from ..events.reader import Reader
from ..events.setup import Setup
from ..matching.automaton import Matcher
from ..model.errors import PolicyError, UncheckableError
from ..model.roles import ACTS, CHANGES
from ..model.verdict import Verdict
from ..rules.rule import TIMEOUT, AnyRule, RuleSpec, is_slow, may_rewrite_results, name_of, phases_of
from .combining import combined, rewritten
from .dispatch import Observers, inspector
from .index import Index, ReaderError, Work
from .lookahead import Lookahead


class Phase:
    """The rules of one phase, by their position in the order in which they run."""

    def __init__(self, rules: Sequence[Any], reader: Callable[[str], Reader], matcher: Matcher | None) -> None:
        self.rules = [rule if isinstance(rule, RuleSpec) or not is_slow(rule) else _waited_for(rule) for rule in rules]
        self.is_slow = any(map(is_slow, rules))
        specs = {at: rule for at, rule in enumerate(rules) if isinstance(rule, RuleSpec) and not rule.reads_differently}
        indexed = {at: rule for at, rule in specs.items() if rule.roles}
        self.index = Index(indexed, {id: reader(id) for rule in indexed.values() for id in rule.readers}, matcher)
        self._tracers = [at for at, rule in specs.items() if rule.traces and not rule.roles]
        self._always = [at for at in range(len(rules)) if at not in indexed and at not in self._tracers]
        self._with_tracers = sorted([*self._always, *self._tracers])
        # For each rule that repeats an earlier one's id, how many came before it. Their counters are kept apart.
        seen, self.instances = Counter[str](), dict[int, int]()
        for at, name in enumerate(map(name_of, rules)):
            self.instances |= {at: seen[name]} if seen[name] else {}
            seen[name] += 1

    def triggered(self, event: Event) -> tuple[list[int], Work]:
        """The positions of the rules to run, and the matches of those that look at values."""
        work = self.index.trigger(event)
        judges = self._with_tracers if self._tracers and _needs_tracing(event) else self._always
        return (sorted([*work, *judges]), work) if work else (judges, _NO_WORK)


_NO_WORK: Work = {}


def _replaces(other: Any, rule: AnyRule) -> bool:
    """A rule that only watches cannot take the place of one that acts."""
    return name_of(rule) in other.replaces and getattr(other, "monitor", False) <= getattr(rule, "monitor", False)


def _waited_for(rule: AnyRule) -> AnyRule:
    from ..rules.waiting import wait_for

    def wait(event: Event) -> Any:
        return wait_for(lambda: rule(event), getattr(rule, "timeout", TIMEOUT))

    vars(wait).update(id=name_of(rule))
    return wait


def _needs_tracing(event: Event) -> bool:
    """A call can only have been hijacked if it does more than read, in a span that has read something."""
    if event.phase != "call":
        return True
    if not event.conversation.tainted:
        return False
    return not CHANGES.isdisjoint(event.effects) or any(piece[1] in ACTS for piece in event.pieces or ())


class Engine:
    """`reader` finds a reader by its id. With no `matcher`, every rule sees every value: the slow reference for tests.

    `wrappers` are plugins that wrap the inspecting hook, and `observers` see each decision.
    """

    def __init__(
        self,
        rules: Iterable[AnyRule],
        setup: Setup,
        reader: Callable[[str], Reader],
        matcher: Matcher | None,
        wrappers: Iterable[object] = (),
        observers: Observers | None = None,
    ) -> None:
        self.setup, self._reader, self._matcher = setup, reader, matcher
        self._wrappers, self._observers = tuple(wrappers), observers
        self._inspect = inspector(*self._wrappers)
        self._rules: list[AnyRule] = []
        self._phases: dict[str, Phase] = {}
        self._lookahead: Lookahead | None = None
        for rule in rules:
            self.add_rule(rule)

    @property
    def rules(self) -> tuple[AnyRule, ...]:
        return tuple(self._rules)

    def add_rule(self, rule: AnyRule) -> Self:
        if not callable(rule) or hasattr(rule, "factory"):
            raise TypeError(f"{rule!r} is not a rule; call a detector's factory to make one")
        if unknown := phases_of(rule) - PHASES:
            raise PolicyError(f"{name_of(rule)} has the phase {min(unknown)!r}; phases are {', '.join(sorted(PHASES))}")
        self._rules.append(rule)
        self._phases, self._lookahead = {}, None
        return self

    def with_rules(self, rules: Iterable[AnyRule]) -> Self:
        """An engine with the same settings and these rules."""
        other = copy.copy(self)
        other._rules, other._phases, other._lookahead = list(rules), {}, None
        return other

    def with_wrapper(self, plugin: object) -> Self:
        """The same engine, with one more plugin that wraps `interlock_inspect`."""
        other = copy.copy(self)
        other._wrappers = (*self._wrappers, plugin)
        other._inspect = inspector(*other._wrappers)
        return other

    def evaluate(self, event: Event) -> Decision:
        """Never raises: whatever goes wrong is a block that says so."""
        event.setup = self.setup
        if self._observers is None:
            if (decision := self.apply_rules(event)) is ALLOW:
                return decision
        else:
            began = perf_counter()
            decision = self._observers.notify(event, self.apply_rules(event), perf_counter() - began)
        if decision.verdict is Verdict.BLOCK:
            event.refund()
        if decision.stops and event.phase == "result":
            return replace(decision, reason=f"{decision.reason} The tool has already run; only its result is withheld.")
        return decision

    def apply_rules(self, event: Event) -> Decision:
        """The rules' joint decision, on an event that may belong to an enclosing engine."""
        try:
            phase = self._phases.get(event.phase) or self.phase(event.phase)
            pending, work = phase.triggered(event)
            return self._run(phase, event, pending, work) if pending else ALLOW
        except UncheckableError as error:
            return Decision.block(f"unchecked: this {event.phase} was refused because {error}.", "unchecked")
        except RecursionError:
            limit = f"max_depth is {event.setup.max_depth}"
            return Decision.block(f"unchecked: this {event.phase} is nested too deeply to read ({limit}).", "unchecked")
        except ReaderError as error:
            return Decision.crash(f"{error.reader} reader", error.__cause__ or error)
        except Exception as error:
            return Decision.crash("interlock", error)

    def is_slow(self, event: Event) -> bool:
        """Whether evaluating the event may wait for a slow rule, and so must be kept off an event loop."""
        if (phase := self._phases.get(event.phase)) is None:
            return any(map(is_slow, self._rules))
        return phase.is_slow

    def may_rewrite(self, text: str) -> bool:
        """Whether a result that ends in `text` could be masked there once more of it arrives."""
        if self._lookahead is None:
            self._lookahead = Lookahead([*filter(may_rewrite_results, self._rules)], self._matcher)
        return self._lookahead.is_unfinished(text)

    def phase(self, name: str) -> Phase:
        if name not in PHASES:
            raise UncheckableError(f"its phase is not one of {', '.join(sorted(PHASES))}")
        if name not in self._phases:
            self._phases[name] = Phase(self._rules_of(name), self._reader, self._matcher)
        return self._phases[name]

    def _rules_of(self, phase: str) -> list[AnyRule]:
        rules = [rule for rule in self._rules if phase in phases_of(rule)]
        for other in [rule for rule in rules if getattr(rule, "replaces", ())]:
            rules = [rule for rule in rules if not _replaces(other, rule)]
        if phase == "result":  # in monitor mode the model reads what a rule would withhold, so it is recorded first
            rules.sort(key=lambda rule: not getattr(rule, "traces", False))
        return rules

    def _run(self, phase: Phase, original: Event, pending: list[int], work: Work) -> Decision:
        decisions: list[Decision] = []
        event, turn = original, 0
        while turn < len(pending):
            position, turn = pending[turn], turn + 1
            rule = phase.rules[position]
            if phase.instances:
                event.instance = phase.instances.get(position, 0)
            try:
                if (decision := self._inspect(event=event, rule=rule, matches=work.get(position, ()))) is None:
                    continue
                if not isinstance(decision, Decision):
                    return Decision.failure(name_of(rule), f"it returned a {type(decision).__name__}, not a Decision")
                changed = event if decision.verdict is Verdict.BLOCK else rewritten(event, decision)
            except (UncheckableError, ReaderError):
                raise
            except Exception as error:
                return Decision.crash(name_of(rule), error)
            decisions.append(decision)
            is_last = position == len(phase.rules) - 1
            if changed is not event and not is_last:  # later rules see the rewritten event, which is scanned afresh
                pending, work = phase.triggered(changed)
                pending, turn = [later for later in pending if later > position], 0
            event = changed
            if decision.verdict is Verdict.BLOCK:
                break
        return combined(decisions, original, event) if decisions else ALLOW
