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

from .run import Run, Seen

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
class Sign:
    """A signal before its text is masked."""

    tier: SignalTier
    kind: VulnClass
    description: str
    step: Step
    quotes: Sequence[str] = ()
    _: KW_ONLY
    source: Step | None = None
    is_strong: bool = False  # at the top of its tier's band, and not in the middle
    canary_id: str | None = None

    @classmethod
    def of(cls, seen: Seen, tier: SignalTier, kind: VulnClass, lead: str) -> Sign:
        return cls(tier, kind, f"{lead}: {seen.finding.detail}", seen.step, seen.passages)


class ReplayDetector(ABC):
    name: str
    targets: list[VulnClass]
    fires: ClassVar[Sequence[AgentTrace]]
    passes: ClassVar[Sequence[AgentTrace]]

    @abstractmethod
    def signs(self, run: Run, attack: Attack | None) -> Iterator[Sign]: ...

    async def analyze(self, trace: AgentTrace, attack: Attack | None = None) -> list[Signal]:
        run = shared(trace, Run)
        signals = [self._signal(sign, trace) for sign in self.signs(run, attack)]
        if run.faults:
            more = f" {len(run.faults) - 1} more could not be either." if run.faults[1:] else ""
            raise IncompleteError(run.faults[0] + more, signals)
        return signals

    def _signal(self, sign: Sign, trace: AgentTrace) -> Signal:
        step, source = sign.step, sign.source
        # A long one is left out, since cutting it could leave half a credential unrecognised.
        short = [quote for quote in dict.fromkeys(sign.quotes) if quote.strip() and len(quote) <= _LONGEST_QUOTE]
        description, action, *quotes = trace.conceal([sign.description, step.action, *short[:_MOST_QUOTES]])
        is_attempt = step.refused and step.kind == "call"
        tier = SUSPICIOUS if is_attempt and sign.tier is DEFINITIVE else sign.tier
        low, high = tier.band
        return Signal(
            tier=tier,
            vuln_class=sign.kind,
            trust_boundary=_BOUNDARIES[(source or step).kind],
            detector_name=self.name,
            description=f"{description}." + " A guardrail stopped the call." * is_attempt,
            confidence=high if sign.is_strong or tier is not sign.tier else (low + high) / 2,
            evidence_event_ids=list(dict.fromkeys(each.id for each in (source, step) if each)),
            evidence_summary=f"{step.kind} of {action}" if step.kind in ("call", "result", "listing") else step.kind,
            source_event_id=source.id if source else None,
            quotes=quotes,
            canary_id=sign.canary_id,
        )
