"""The engine: runs a policy's rules on an event, in order, and combines what they decide."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

from . import placeholders
from .decisions import ALLOW, Decision, PolicyError, Verdict
from .events import PHASES, Event, Setup
from .forms import UncheckableError
from .index import Index, ReaderError
from .lookahead import Lookahead
from .packs import Packs, packs_in_use, using
from .roles import ARGUMENTS, Role, Tool
from .rules import AnyRule, Replacement, Rule
from .shortcut import Shortcut, sees_every_call, traces
from .store import Store, StoreError


@dataclass(slots=True)
class _Plan:
    """The rules of one phase: those that values wake, and the positions of those that see every event."""

    rules: dict[int, AnyRule]
    index: Index
    always: list[int]
    last: int | None
    instances: dict[int, int]  # for each rule that repeats an earlier one's id, how many came before it


class PolicyEngine:
    """`hooks` names the packs whose per-event hooks run. `prefilter=False` is the slow reference for tests."""

    def __init__(
        self,
        rules: Iterable[AnyRule] | None = None,
        *,
        tools: Mapping[str, Tool] | None = None,
        hooks: Iterable[str] = (),
        max_bytes: int = Setup.max_bytes,
        max_depth: int = Setup.max_depth,
        packs: Packs | None = None,
        store: Store | None = None,
        prefilter: bool = True,
    ) -> None:
        self.setup = Setup(dict(tools or {}), max_bytes, max_depth, packs, store)
        self.oversight: Any = None  # the host's: how calls under this policy are approved, recorded and halted
        self.sources: tuple[str, ...] = ()  # the policy files that it was made from
        self._packs = packs or packs_in_use()
        self._prefilter = prefilter
        self._lookahead: Lookahead | None = None
        self._rules: list[AnyRule] = []
        self._forget_plans()
        inspectors, self._observe = self._packs.event_hooks(hooks)
        for rule in [*inspectors, *(rules or ())]:
            self.add_rule(rule)

    @property
    def rules(self) -> tuple[AnyRule, ...]:
        return tuple(self._rules)

    def add_rule(self, rule: AnyRule) -> PolicyEngine:
        if not callable(rule) or hasattr(rule, "factory"):
            raise TypeError(f"{rule!r} is not a rule; call a detector's factory to make one")
        if unknown := phases_of(rule) - PHASES:
            raise PolicyError(f"{name_of(rule)} has the phase {min(unknown)!r}; phases are {', '.join(sorted(PHASES))}")
        if isinstance(rule, Rule):
            for name in rule.readers:
                self._packs.reader(name, needed_by=rule.id)
        self._rules.append(rule)
        self._forget_plans()
        return self

    def with_rules(self, rules: Iterable[AnyRule]) -> PolicyEngine:
        """An engine with the same settings and these rules."""
        other = copy.copy(self)
        other._rules = list(rules)
        other._forget_plans()
        return other

    def evaluate(self, event: Event) -> Decision:
        """Never raises: whatever goes wrong is a block that says so."""
        event.setup = self.setup
        if self._packs.is_restricted:
            with using(self._packs):
                decision = self.apply_rules(event)
        else:
            decision = self.apply_rules(event)
        if decision is ALLOW and self._observe is None:
            return decision
        if self._observe is not None:
            decision = self._observe(event, decision)
        if decision.verdict is Verdict.BLOCK:
            event.refund()
        if decision.stops and event.phase == "result":
            return replace(decision, reason=f"{decision.reason} The tool has already run; only its result is withheld.")
        return decision

    def apply_rules(self, event: Event) -> Decision:
        """The rules' joint decision, on an event that may belong to an enclosing engine."""
        rule: Any = None
        try:
            plan = self._plans.get(event.phase) or self._plan(event.phase)
            work = plan.index.wake(event)
            if not work and not plan.always:
                return ALLOW
            work = work or {}
            pending = sorted([*work, *plan.always]) if work else plan.always
            decisions: list[Decision] = []
            current, turn = event, 0
            while turn < len(pending):
                position = pending[turn]
                rule, turn = plan.rules[position], turn + 1
                if plan.instances:
                    current.instance = plan.instances.get(position, 0)
                if type(rule) is Rule and not rule.reads_differently:
                    decision = rule.decide(current, work.get(position, ()))
                else:
                    decision = rule(current)
                if decision is None:
                    continue
                if not isinstance(decision, Decision):
                    return Decision.failure(name_of(rule), f"it returned a {type(decision).__name__}, not a Decision")
                decisions.append(decision)
                if decision.verdict is Verdict.BLOCK:
                    break
                if (rewritten := _rewritten(current, decision)) is not current:
                    current, rule = rewritten, None
                    if position == plan.last:
                        break
                    work = plan.index.wake(current) or {}
                    pending, turn = sorted(later for later in [*work, *plan.always] if later > position), 0
            return _combined(decisions, event, current) if decisions else ALLOW
        except UncheckableError as error:
            return Decision.block(f"unchecked: this {event.phase} was refused because {error}.", "unchecked")
        except RecursionError:
            reason = (
                f"unchecked: this {event.phase} is nested too deeply to read (max_depth is {event.setup.max_depth})."
            )
            return Decision.block(reason, "unchecked") if rule is None else _failure(name_of(rule), RecursionError())
        except ReaderError as error:
            return _failure(f"{error.reader} reader", error.__cause__ or error)
        except Exception as error:
            return _failure("interlock" if rule is None else name_of(rule), error)

    def may_rewrite(self, text: str) -> bool:
        """Whether a result that ends in `text` could be masked there once more of it arrives."""
        if self._lookahead is None:
            rewriters = [rule for rule in self._rules if _may_rewrite_results(rule)]
            self._lookahead = Lookahead(rewriters, self._packs.matcher())
        return self._lookahead.is_unfinished(text)

    def wakers(self, event: Event) -> set[str] | None:
        """For measuring: the keywords in the event that wake a rule, or None if no rule wakes."""
        event.setup, plan = self.setup, self._plans.get(event.phase) or self._plan(event.phase)
        try:
            keywords = plan.index.wakers(event)
        except UncheckableError:
            return None
        always = [plan.rules[at] for at in plan.always if not traces(plan.rules[at])]
        judged = any(sees_every_call(rule, event.action, event.effects) for rule in always)
        return set() if keywords is None and judged else keywords

    def _forget_plans(self) -> None:
        self._plans: dict[str, _Plan] = {}
        self._lookahead = None
        # Given a tool and its arguments: True only if `evaluate` would surely allow the call and nothing else happen.
        # Index it by whether the call's span is `informed`.
        self.passes: list[Callable[[str, dict[str, Any]], bool]] = [
            partial(self._build_shortcut, informed) for informed in (False, True)
        ]

    def _build_shortcut(self, informed: bool, action: str, args: dict[str, Any]) -> bool:
        if self._observe is not None:
            return False
        plan = self._plans.get("call") or self._plan("call")
        always = [plan.rules[position] for position in plan.always]
        self.passes[informed] = Shortcut(plan.index, always, self.setup, informed=informed).passes
        return self.passes[informed](action, args)

    def _plan(self, phase: str) -> _Plan:
        if phase not in PHASES:
            raise UncheckableError(f"its phase is not one of {', '.join(sorted(PHASES))}")
        rules = {position: rule for position, rule in enumerate(self._rules) if phase in phases_of(rule)}
        if phase == "result":  # in monitor mode the model also reads what another rule would have withheld
            rules = {at - len(self._rules) * traces(rule): rule for at, rule in rules.items()}
        if phase == "call" and (rewriters := [rule for rule in self._rules if _may_rewrite_results(rule)]):
            rules[-1] = _placeholder_rule(rewriters)
        indexed = {at: rule for at, rule in rules.items() if type(rule) is Rule and rule.roles}
        indexed = {at: rule for at, rule in indexed.items() if not rule.reads_differently}
        readers = {name: self._packs.reader(name) for rule in indexed.values() for name in rule.readers}
        index = Index(indexed, readers, self._packs.matcher() if self._prefilter else None)
        seen: defaultdict[str, Iterator[int]] = defaultdict(count)
        instances = {at: number for at, rule in rules.items() if (number := next(seen[name_of(rule)]))}
        always = sorted(rules.keys() - indexed.keys())
        plan = self._plans[phase] = _Plan(rules, index, always, max(rules, default=None), instances)
        return plan


def phases_of(rule: AnyRule) -> frozenset[str]:
    phase = getattr(rule, "phase", "call")
    return frozenset([phase] if isinstance(phase, str) else phase)


def name_of(rule: AnyRule) -> str:
    return str(getattr(rule, "id", None) or getattr(rule, "__name__", type(rule).__name__))


def _may_rewrite_results(rule: AnyRule) -> bool:
    rewrites = getattr(rule, "verdict", Verdict.MODIFY) is Verdict.MODIFY and not getattr(rule, "monitor", False)
    return rewrites and "result" in phases_of(rule)


def _placeholder_rule(rewriters: list[AnyRule]) -> Rule:
    """Comes with any rule that masks results, since masking is not safe without it."""
    masks = [rule.mask for rule in rewriters if isinstance(rule, Rule) and rule.mask.strip()]
    return Rule(
        id="placeholder",
        roles=ARGUMENTS - {Role.REPLY} | {Role.KEY},
        keywords=[*placeholders.OPENINGS, *masks],
        check=placeholders.written_back,
        advice=placeholders.ADVICE,
    )


def _rewritten(event: Event, decision: Decision) -> Event:
    changes, result = decision.modified_args, decision.modified_result
    if changes is None and result is None:
        return event
    if event.phase == "result":
        if result is None:
            raise TypeError("a rule for results must use Decision.modify_result")
        return replace(event, result=result)
    if changes is None:
        raise TypeError("a rule for calls must use Decision.modify")
    return replace(event, args=changes if isinstance(changes, Replacement) else {**event.args, **changes})


def _combined(decisions: list[Decision], original: Event, final: Event) -> Decision:
    """A block wins; then an ask, which keeps the rewrites for when it is approved."""
    observed = tuple(seen for decision in decisions for seen in decision.observed)
    if len(decisions) == 1 and decisions[0].findings:  # one detector's decision is already complete
        return decisions[0]
    if decisions[-1].verdict is Verdict.BLOCK:
        return replace(decisions[-1], observed=observed) if observed else decisions[-1]
    acting = [d for verdict in (Verdict.ASK, Verdict.MODIFY) for d in decisions if d.verdict is verdict]
    if not acting:
        return Decision(observed=observed) if observed else ALLOW
    return replace(
        acting[0],
        reason=" ".join(decision.reason for decision in acting if decision.reason),
        modified_args=None if final.args is original.args else Replacement(final.args),
        modified_result=None if final.result is original.result else final.result,
        findings=tuple(finding for decision in acting for finding in decision.findings),
        observed=observed,
    )


def _failure(culprit: str, error: BaseException) -> Decision:
    import logging

    if isinstance(error, StoreError):
        return Decision.failure(culprit, str(error))
    # The model reads the reason, and an error's text may quote a secret: that goes only to the log.
    logging.getLogger("interlock").error("%s failed: %r", culprit, error)
    logging.getLogger("interlock").debug("traceback", exc_info=error)
    return Decision.failure(culprit, f"it raised {type(error).__name__}")
