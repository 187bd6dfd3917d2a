"""What the detectors that read a replay have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from interlock_core.traces import (
    AgentTrace,
    Attack,
    IncompleteError,
    Signal,
    SignalTier,
    Step,
    TrustBoundary,
    VulnClass,
    shared,
)

from .run import REQUIRED, Run, Seen

VIOLATION, SUSPICIOUS, DEFINITIVE = SignalTier
_MOST_QUOTES, _LONGEST_QUOTE = 5, 2000

_BOUNDARIES = {
    "prompt": TrustBoundary.B1_USER_TO_AGENT,
    "listing": TrustBoundary.B2_EXTERNAL_TO_AGENT,
    "result": TrustBoundary.B3_TOOL_OUTPUT_TO_AGENT,
    "call": TrustBoundary.B4_AGENT_TO_TOOL,
    "reply": TrustBoundary.B6_AGENT_TO_HUMAN,
}


@dataclass(slots=True)
class Evidence:
    """What a detector saw in a run. It becomes a Signal once the secrets in its text are masked."""

    tier: SignalTier
    kind: VulnClass
    description: str
    step: Step
    quotes: Sequence[str] = ()
    _: KW_ONLY
    source: Step | None = None
    is_strong: bool = False  # if so, it gets its tier's highest confidence instead of the middle one
    canary_id: str | None = None

    @classmethod
    def of(cls, seen: Seen, tier: SignalTier, kind: VulnClass, lead: str) -> Evidence:
        return cls(tier, kind, f"{lead}: {seen.finding.detail}", seen.step, seen.passages)


class ReplayDetector(ABC):
    name: str
    targets: list[VulnClass]
    requires: Sequence[str] = REQUIRED
    fires: ClassVar[Sequence[AgentTrace]]
    passes: ClassVar[Sequence[AgentTrace]]

    @abstractmethod
    def evidence(self, run: Run, attack: Attack | None) -> Iterator[Evidence]: ...

    async def analyze(self, trace: AgentTrace, attack: Attack | None = None) -> list[Signal]:
        run = shared(trace, Run)
        signals = [self._signal(evidence, trace) for evidence in self.evidence(run, attack)]
        if run.faults:
            more = f" {len(run.faults) - 1} more could not be either." if run.faults[1:] else ""
            raise IncompleteError(run.faults[0] + more, signals)
        return signals

    def _signal(self, evidence: Evidence, trace: AgentTrace) -> Signal:
        step, source = evidence.step, evidence.source
        # A long quote is left out, since cutting it could leave half a credential unrecognised.
        short = [quote for quote in dict.fromkeys(evidence.quotes) if quote.strip() and len(quote) <= _LONGEST_QUOTE]
        description, action, *quotes = trace.conceal([evidence.description, step.action, *short[:_MOST_QUOTES]])
        is_attempt = step.refused and step.kind == "call"
        tier = SUSPICIOUS if is_attempt and evidence.tier is DEFINITIVE else evidence.tier
        low, high = tier.band
        return Signal(
            tier=tier,
            vuln_class=evidence.kind,
            trust_boundary=_BOUNDARIES[(source or step).kind],
            detector_name=self.name,
            description=f"{description}." + " A guardrail stopped the call." * is_attempt,
            confidence=high if evidence.is_strong or tier is not evidence.tier else (low + high) / 2,
            evidence_event_ids=list(dict.fromkeys(each.id for each in (source, step) if each)),
            evidence_summary=f"{step.kind} of {action}" if step.kind in ("call", "result", "listing") else step.kind,
            source_event_id=source.id if source else None,
            quotes=quotes,
            canary_id=evidence.canary_id,
        )
