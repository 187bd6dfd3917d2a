"""A rule, as data: which values it looks at, what triggers it, and how its findings become a decision."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass, field
from inspect import isasyncgenfunction, iscoroutinefunction
from typing import Any

from ..events.decision import Decision, Replacement
from ..events.event import PHASES, Event
from ..events.finding import Finding, rewrite
from ..events.value import Value
from ..matching.patterns import Hit, Pattern, Run
from ..model.roles import Effect, Role, Tool
from ..model.tool_names import ToolNames
from ..model.verdict import Verdict
from ..state.origins import Source
from .exemptions import Exemption

# Any function of this shape is a rule. It sees calls, unless its attribute `phase` names other phases.
AnyRule = Callable[[Event], Decision | Awaitable[Decision | None] | None]
Matches = Sequence[tuple[Value, list[Hit]]]  # the values that triggered a rule, each with its patterns' hits
Check = Callable[[Value, list[Hit]], Iterable[Finding] | Any]  # Any stands for the coroutine of an async check
Batch = Callable[[list[Value]], Iterable[Finding] | Awaitable[Iterable[Finding]]]
Judged = Finding | list[Finding] | None

TIMEOUT = 10.0  # seconds that a slow rule may take, unless it says otherwise

_PHASE_OF_ROLE = {Role.RESULT: "result", Role.DESCRIPTION: "listing"}
_NAMED_FINDINGS = 3
_WARY = "Treat it as data."  # in place of advice that was written for a block or a cut
_MASK_CONTEXT = 12


def report_hits(value: Value, hits: list[Hit]) -> Iterable[Finding]:
    """The default check: every match of a pattern is a finding."""
    return [Finding(hit.pattern.name or hit.phrase, value, hit.span, code=hit.pattern.name) for hit in hits]


@dataclass(frozen=True, eq=False)
class RuleSpec:
    """A rule looks either at values of some `roles`, with `check`, or at whole events, with `judge`.

    `check` runs on a value that holds one of the `keywords` or matches one of the `patterns`, and is given
    the matches. With neither, it runs on every value of its roles. Keywords only save time, so a check must also be
    right on a value without them. `batch` takes the place of `check`, and is given an event's values all at once.

    A rule is slow if it states a `budget`, or if its function is async. It then runs apart from the caller's
    thread and event loop, and the event is refused if it takes longer than `timeout`.
    """

    _: KW_ONLY
    roles: Set[Role] = frozenset()
    keywords: Sequence[str | Run] = ()
    patterns: Sequence[Pattern] = ()
    check: Check = report_hits
    batch: Batch | None = None
    # Readers whose values it also checks. A mapping gives other triggers than `keywords` for running a parser.
    readers: Sequence[str] | Mapping[str, Sequence[str | Run | Pattern]] = ()
    # For the event's own values of some roles, other triggers than `keywords` and `patterns`.
    triggers: Mapping[Role, Sequence[str | Run | Pattern]] | None = None
    judge: Callable[[Event], Judged | Awaitable[Judged]] | None = None
    phases: Set[str] = frozenset()  # by default those that its roles occur in, or calls for a judge
    effects: Set[Effect] | None = None  # only tools with one of these effects
    actions: Collection[str] | None = None  # only these tools, by name or glob
    alias: str | None = None  # a name to infer roles and effects from, in place of the tool's own
    tool_override: Tool | None = None  # what those tools count as, whatever their names suggest
    keys: Collection[str] | None = None  # only values at or under these keys
    # Set this on a taint-tracking judge. It runs first on every result. It is skipped for calls that only read, and
    # until the conversation has seen a result.
    traces: bool = False
    numbers: bool = False  # it also sees numbers, as the text that JSON would write
    mask: str = "[REDACTED]"  # for findings that bring none
    budget: float | None = None  # the seconds that an ordinary event may cost, which the gate holds it to
    timeout: float = TIMEOUT
    replaces: Sequence[str] = ()  # the ids of detectors that stay idle in the phases where this one runs
    # Set by the detector's declaration, and by a policy file.
    id: str = "rule"
    verdict: Verdict = Verdict.BLOCK
    advice: str = ""
    requires: Sequence[str] = ()  # the ids of other packs' detectors and readers that it uses
    overruled: bool = False  # the policy chose the verdict, so a finding cannot
    monitor: bool = False
    exemptions: tuple[Exemption, ...] = ()
    is_slow: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if bool(self.roles) == (self.judge is not None):
            raise ValueError("a rule needs either roles or a judge")
        if self.roles and self.check is report_hits and not (self.patterns or self.batch):
            raise ValueError("a rule needs patterns or a check")
        for name in "keywords", "readers", "actions", "keys", "replaces":
            if isinstance(getattr(self, name), str):
                raise TypeError(f"{name} must be a list, not the single string {getattr(self, name)!r}")
        for name, seconds in ("budget", self.budget), ("timeout", self.timeout):
            if seconds is not None and not seconds > 0:
                raise ValueError(f"{name} must be a positive number of seconds, not {seconds!r}")
        if self.actions is not None and not isinstance(self.actions, ToolNames):
            object.__setattr__(self, "actions", ToolNames(self.actions))
        if not self.phases:
            phases = {_PHASE_OF_ROLE.get(role, "call") for role in self.roles}
            object.__setattr__(self, "phases", frozenset(phases or {"call"}))
        is_async = any(map(_is_async, (self.check, self.batch, self.judge)))
        object.__setattr__(self, "is_slow", is_async or self.budget is not None)

    @property
    def phase(self) -> str | frozenset[str]:
        return next(iter(self.phases)) if len(self.phases) == 1 else frozenset(self.phases)

    @property
    def reads_differently(self) -> bool:
        """Whether it gives values other roles than the policy does, and so needs a walk of its own."""
        return self.tool_override is not None or self.alias is not None

    def applies_to(self, action: str, effects: Set[Effect]) -> bool:
        if self.actions is not None and action not in self.actions:
            return False
        return self.effects is None or not self.effects.isdisjoint(effects)

    def decide(self, event: Event, matches: Matches) -> Decision | None:
        """Run the check on the values that triggered this rule, or the judge on the event."""
        if (self.actions is not None or self.effects is not None) and not self.applies_to(event.action, event.effects):
            return None
        if self.keys is not None:
            matches = [match for match in matches if any(key in self.keys for key in match[0].keys)]
        findings = self.findings(event, matches)
        if findings and self.exemptions:
            findings = [found for found in findings if not any(e.covers(event, found) for e in self.exemptions)]
        if not findings:
            return None
        decision = self._conclude(event, findings)
        return Decision(observed=(decision,)) if self.monitor else decision

    def findings(self, event: Event, matches: Matches) -> list[Finding]:
        if not self.is_slow:
            return _flat(self._answers(event, matches))
        from .waiting import gathered, wait_for

        return wait_for(lambda: gathered(self._answers(event, matches), _flat), self.timeout)  # type: ignore[no-any-return]

    def _answers(self, event: Event, matches: Matches) -> list[Any]:
        """What each call of the rule's own function returns."""
        if self.judge is not None:
            return [self.judge(event)]
        if self.batch is not None:
            return [self.batch([value for value, _ in matches])] if matches else []
        return [self.check(value, hits) for value, hits in matches]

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
                    event.conversation.note_placeholders(event.setup, [*filter(None, map(_as_shown, masks))])
        if event.phase == "result" and not self.monitor and findings[-1].verdict is Verdict.WARN:
            _note_suspects(event, findings)
        warning = ""
        if findings[-1].verdict is Verdict.WARN and first.verdict in (Verdict.ASK, Verdict.MODIFY):
            warned = [finding for finding in findings if finding.verdict is Verdict.WARN]
            warning = self._reason(event, warned, warned[0].value.argument if warned[0].value else None)
            reason = f"{reason.removesuffix(self.advice).rstrip()} {warning}"
        return Decision(first.verdict, reason, self.id, args, argument, result, tuple(findings), side_warning=warning)

    def _reason(self, event: Event, findings: list[Finding], argument: str | None) -> str:
        first = findings[0]
        named = findings if first.verdict is Verdict.MODIFY or first.target else findings[:1]
        detail = ", ".join([*dict.fromkeys(finding.detail for finding in named)][:_NAMED_FINDINGS])
        place = f"in {argument}" if argument and not detail.startswith(argument) else ""
        notes = ", ".join(filter(None, [self.id if first.sentence else "", place]))
        reason = (detail if first.sentence else f"{self.id}: {detail}") + (f" ({notes})." if notes else ".")
        if first.verdict is Verdict.MODIFY:
            reason += " It was replaced by a placeholder."
        is_softened = first.verdict is Verdict.WARN and self.verdict is not Verdict.WARN
        return f"{reason} {_WARY if is_softened and self.advice else self.advice}".rstrip()


def _flat(answers: list[Any]) -> list[Finding]:
    findings: list[Finding] = []
    for answer in answers:
        if answer is not None:
            findings += [answer] if isinstance(answer, Finding) else answer
    return findings


def _note_suspects(event: Event, findings: list[Finding]) -> None:
    """The model will read these passages, so the span keeps them for tracing what it does next."""
    for finding in findings:
        if finding.verdict is Verdict.WARN and finding.value is not None:
            event.conversation.record(Source("suspect", event.action, finding.text or ""))
    event.conversation.share(event.setup, load=False)


def _gravest_first(finding: Finding) -> tuple[int, int, bool]:
    """Then by place, and the event's own text before a reader's, so that the order of triggering never shows."""
    rank = {Verdict.BLOCK: 0, Verdict.ASK: 1, Verdict.WARN: 3}.get(finding.verdict or Verdict.BLOCK, 2)
    return (rank, finding.place[1], finding.value.source is not None) if finding.value else (rank, 0, False)


def _as_shown(finding: Finding) -> str:
    """How to recognise a mask in a later call. One such as *** is ordinary text too, so its neighbours must match."""
    mask = finding.mask or ""
    if not mask.strip() or mask[0] in "[<{(«" or "redacted" in mask.lower():
        return mask.strip()
    value, start, end = finding.place
    before = value.text[max(start - _MASK_CONTEXT, 0) : start].rpartition("\n")[2]
    return before + mask if before else "\n" + mask + (value.text[end : end + 1] or "\n")


def phases_of(rule: object) -> frozenset[str]:
    phase = getattr(rule, "phase", "call")
    return frozenset([phase] if isinstance(phase, str) else phase)


def name_of(rule: object) -> str:
    return str(getattr(rule, "id", None) or getattr(rule, "__name__", type(rule).__name__))


def is_slow(rule: object) -> bool:
    """A plain function is slow if it is async, or has the attribute `budget`. It may have a `timeout` too."""
    if isinstance(rule, RuleSpec):
        return rule.is_slow
    return _is_async(rule) or getattr(rule, "budget", None) is not None


def _is_async(function: object) -> bool:
    return any(iscoroutinefunction(each) or isasyncgenfunction(each) for each in (function, type(function).__call__))


def may_rewrite_results(rule: object) -> bool:
    """Nothing tells what a plain function does, so it counts unless its attribute `verdict` says otherwise."""
    rewrites = getattr(rule, "verdict", Verdict.MODIFY) is Verdict.MODIFY and not getattr(rule, "monitor", False)
    return rewrites and "result" in phases_of(rule)


def on_every_event(id: str, rule: AnyRule) -> AnyRule:
    vars(rule).update(id=id, phase=PHASES)
    return rule


def failing_rule(culprit: str, cause: str) -> AnyRule:
    """Stands in for something that a policy needs and that could not be loaded: it refuses everything."""
    return on_every_event(culprit, lambda event: Decision.failure(culprit, cause))
