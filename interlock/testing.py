"""Helpers for testing detectors through the real engine."""

from __future__ import annotations

import asyncio
from typing import Literal

from interlock_core import AnyRule, Decision, Detector, Event, Example, Span, Verdict, values
from interlock_core.plugins.registry import Registry
from interlock_core.traces import AgentTrace, SignalDetector, steps

from .policy.engine import PolicyEngine


def example_fault(
    detector: Detector[...], example: Example, *, fires: bool, registry: Registry | None = None, scan: bool = True
) -> str | None:
    """Why a declared example does not hold, or None. It must hold without the keyword scan, and then with it."""
    decisions = []
    for prefilter in (False, True) if scan else (False,):
        decision, event = _decide(PolicyEngine([detector.sample()], registry=registry, prefilter=prefilter), example)
        decisions.append(decision)
        is_stamp = detector.verdict is Verdict.ALLOW
        acted = event.labels != example.labels if is_stamp else decision.policy_id == detector.id
        if decision.failed:
            return decision.reason
        if prefilter and (acted != fires or decision != decisions[0]):
            return "the keyword scan changes the outcome: no keyword stands where the match begins"
        if acted != fires:
            return (
                f"it does not fire; its values have the roles {_roles(event)}"
                if fires
                else f"it fires: {decision.reason}"
            )
    return None


def trace_example_fault(detector: SignalDetector, trace: AgentTrace, *, fires: bool) -> str | None:
    """Why a trace detector's example does not hold, or what is wrong with a signal that it gives; or None."""
    signals = asyncio.run(detector.analyze(trace))
    if bool(signals) != fires:
        return "it gives no signal" if fires else f"it gives a signal: {signals[0].description}"
    known = {each.id for each in trace.events} | {step.id for step in steps(trace)}
    for signal in signals:
        least, most = signal.tier.band
        if not signal.evidence_event_ids or not known.issuperset(signal.evidence_event_ids):
            return "a signal does not cite events of the trace"
        if not least <= signal.confidence <= most:
            return f"a signal's confidence is {signal.confidence}, and its tier's band is {least} to {most}"
        if signal.detector_name != detector.name or signal.vuln_class not in detector.targets:
            return "a signal's detector_name or vuln_class is not the detector's own"
    return None


def assert_decides(
    rule: AnyRule,
    example: Example,
    verdict: Literal["allow", "warn", "block", "ask", "rewrite"],
    *,
    reason: str | None = None,
    argument: str | None = None,
    span: tuple[int, int] | None = None,
    matched: str | None = None,
) -> Decision:
    """Assert a rule's verdict, a part of its reason, and the argument, characters and text of its first finding."""
    __tracebackhide__ = True
    decision = _decide(PolicyEngine([rule]), example)[0]
    value, start, end = next((found.place for found in decision.findings if found.value), (None, 0, 0))
    observed = {
        "verdict": (verdict, "a failure of the guard" if decision.failed else decision.verdict.word),
        "reason": (reason, reason if reason and reason in decision.reason else decision.reason),
        "argument": (argument, decision.attributed_to),
        "span": (span, value and (start, end)),
        "matched": (matched, value and value.text[start:end]),
    }
    for name, (expected, actual) in observed.items():
        if expected is not None and actual != expected:
            raise AssertionError(f"{name} is {actual!r}, not {expected!r}. The reason: {decision.reason or 'none'}")
    return decision


def _roles(event: Event) -> str:
    return ", ".join(sorted({value.role for value in values(event)})) or "none"


def _decide(engine: PolicyEngine, example: Example) -> tuple[Decision, Event]:
    """In a fresh span, after the example's earlier events."""
    span = Span("example")
    for earlier in example.earlier:
        engine.evaluate(earlier.event(span))
    event = example.event(span)
    return engine.evaluate(event), event
