"""A rule: what a detector's factory returns."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING

from . import placeholders
from .decisions import ALLOW, Decision, Verdict
from .events import Event
from .exemptions import Exemption
from .findings import Finding
from .locks import cached_property
from .patterns import Hit, Pattern, Run
from .rewriting import rewrite
from .roles import Effect, Role, Tool
from .tool_names import ToolNames
from .value import Value

if TYPE_CHECKING:
    from .engine import PolicyEngine

# Any function of this shape is a rule. It sees calls, unless its attribute `phase` names other phases.
AnyRule = Callable[[Event], Decision | None]
Check = Callable[[Value, list[Hit]], Iterable[Finding]]

_PHASE_OF_ROLE = {Role.RESULT: "result", Role.DESCRIPTION: "listing"}
_NAMED_FINDINGS = 3


def report_hits(value: Value, hits: list[Hit]) -> Iterable[Finding]:
    """The default check: every match of a pattern is a finding."""
    return [Finding(hit.pattern.name or hit.phrase, value, hit.span) for hit in hits]


@dataclass(frozen=True, eq=False)
class Rule:
    """A rule looks either at values of some `roles`, with `check`, or at whole events, with `judge`.

    `check` runs on a value that holds one of the `keywords` or matches one of the `patterns`, and is given
    the matches. With neither, it runs on every value of its roles.
    """

    _: KW_ONLY
    roles: Set[Role] = frozenset()
    keywords: Sequence[str | Run] = ()
    patterns: Sequence[Pattern] = ()
    check: Check = report_hits
    # Readers whose values it also checks. A mapping gives other triggers than `keywords` for waking a parser.
    readers: Sequence[str] | Mapping[str, Sequence[str | Run | Pattern]] = ()
    # For the event's own values of some roles, other triggers than `keywords` and `patterns`.
    triggers: Mapping[Role, Sequence[str | Run | Pattern]] | None = None
    judge: Callable[[Event], Finding | list[Finding] | None] | None = None
    phases: Set[str] = frozenset()  # by default those that its roles occur in, or calls for a judge
    effects: Set[Effect] | None = None  # only tools with one of these effects
    actions: Collection[str] | None = None  # only these tools, by name or glob
    alias: str | None = None  # the name that it takes every tool to have
    assume: Tool | None = None  # what those tools count as, whatever their names suggest
    keys: Collection[str] | None = None  # only values at or under these keys
    # A judge that keeps the span's origins. It sees each result first, and may be spared calls that only read or
    # that come before any reading.
    traces: bool = False
    numbers: bool = False  # it also sees numbers, as the text that JSON would write
    mask: str = "[REDACTED]"  # for findings that bring none
    # Set by the detector's declaration, and by a policy file.
    id: str = "rule"
    verdict: Verdict = Verdict.BLOCK
    advice: str = ""
    overruled: bool = False  # the policy chose the verdict, so a finding cannot
    monitor: bool = False
    exemptions: tuple[Exemption, ...] = ()

    def __post_init__(self) -> None:
        if bool(self.roles) == (self.judge is not None):
            raise ValueError("a rule needs either roles or a judge")
        if self.roles and self.check is report_hits and not self.patterns:
            raise ValueError("a rule needs patterns or a check")
        for name in "keywords", "readers", "actions", "keys":
            if isinstance(getattr(self, name), str):
                raise TypeError(f"{name} must be a list, not the single string {getattr(self, name)!r}")
        if self.actions is not None and not isinstance(self.actions, ToolNames):
            object.__setattr__(self, "actions", ToolNames(self.actions))
        if not self.phases:
            phases = {_PHASE_OF_ROLE.get(role, "call") for role in self.roles}
            object.__setattr__(self, "phases", frozenset(phases or {"call"}))

    @property
    def phase(self) -> str | frozenset[str]:
        return next(iter(self.phases)) if len(self.phases) == 1 else frozenset(self.phases)

    @property
    def reads_differently(self) -> bool:
        """Whether it gives values other roles than the policy does, and so needs a walk of its own."""
        return self.assume is not None or self.alias is not None

    def __call__(self, event: Event) -> Decision | None:
        if self.actions is not None and event.action not in self.actions:
            return None
        if self.alias is not None:
            event = replace(event, action=self.alias)
        if self.assume is not None:
            declared = event.profile.declared | dict(self.assume.roles)
            event = replace(event, tool=Tool(self.assume.effects or event.effects, declared))
        if (engine := self._alone.get(packs := event.setup.packs)) is None:
            from .engine import PolicyEngine

            engine = self._alone[packs] = PolicyEngine(
                [replace(self, actions=None, assume=None, alias=None)], packs=packs
            )
        decision = engine.apply_rules(event)
        return None if decision is ALLOW else decision

    @cached_property
    def _alone(self) -> dict[object, PolicyEngine]:
        """An engine with only this rule, for each set of packs that events have come with."""
        return {}

    def applies_to(self, action: str, effects: Set[Effect]) -> bool:
        if self.actions is not None and action not in self.actions:
            return False
        return self.effects is None or not self.effects.isdisjoint(effects)

    def decide(self, event: Event, woken: Iterable[tuple[Value, list[Hit]]]) -> Decision | None:
        """Run the check on the values that woke this rule, or the judge on the event."""
        if (self.actions is not None or self.effects is not None) and not self.applies_to(event.action, event.effects):
            return None
        findings: list[Finding] = []
        if self.judge is not None and (judged := self.judge(event)) is not None:
            findings += judged if isinstance(judged, list) else [judged]
        for value, hits in woken:
            if self.keys is None or any(key in self.keys for key in value.keys):
                findings += self.check(value, hits)
        if findings and self.exemptions:
            findings = [found for found in findings if not any(e.covers(event, found) for e in self.exemptions)]
        if not findings:
            return None
        decision = self._conclude(event, findings)
        return Decision(observed=(decision,)) if self.monitor else decision

    def _conclude(self, event: Event, findings: list[Finding]) -> Decision:
        for finding in findings:
            finding.detector = self.id
            finding.verdict = self.verdict if self.overruled or finding.verdict is None else finding.verdict
            finding.mask = self.mask if finding.mask is None else finding.mask
        findings.sort(key=_gravest_first)
        first = findings[0]
        assert first.verdict is not None
        argument = first.value.argument if first.value else None
        reason = self._reason(event, [finding for finding in findings if finding.verdict is first.verdict], argument)
        masks = [finding for finding in findings if finding.verdict is Verdict.MODIFY]
        args = result = None
        if masks and first.verdict is not Verdict.BLOCK:
            if event.phase != "result":
                args = Replacement(rewrite(event.args, masks))
            else:
                result = rewrite(event.result, masks)
                if not self.monitor:
                    placeholders.remember(event, masks)
        return Decision(first.verdict, reason, self.id, args, argument, result, tuple(findings))

    def _reason(self, event: Event, findings: list[Finding], argument: str | None) -> str:
        first = findings[0]
        named = findings if first.verdict is Verdict.MODIFY or first.target else findings[:1]
        detail = ", ".join([*dict.fromkeys(finding.detail for finding in named)][:_NAMED_FINDINGS])
        place = f"in {argument}" if argument and not detail.startswith(argument) else ""
        notes = ", ".join(filter(None, [self.id if first.sentence else "", place]))
        reason = (detail if first.sentence else f"{self.id}: {detail}") + (f" ({notes})." if notes else ".")
        if first.verdict is Verdict.MODIFY:
            reason += " It was replaced by a placeholder."
        return f"{reason} {self.advice}".rstrip()


class Replacement(dict[str, object]):
    """Rewritten arguments that are complete, so they replace the call's instead of being merged over them."""


def _gravest_first(finding: Finding) -> tuple[int, int, bool]:
    """Then by place, and the event's own text before a reader's, so that the order of waking never shows."""
    rank = {Verdict.BLOCK: 0, Verdict.ASK: 1}.get(finding.verdict or Verdict.BLOCK, 2)
    return (rank, finding.place[1], finding.value.source is not None) if finding.value else (rank, 0, False)
