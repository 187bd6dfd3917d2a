"""Run a detector's declared examples through the real engine."""

from __future__ import annotations

from interlock_core import Decision, Detector, Example, PolicyEngine, Span, Verdict
from interlock_core.packs import Packs


def example_fault(detector: Detector[...], example: Example, *, fires: bool, packs: Packs | None = None) -> str | None:
    """Why the example does not hold, with the keyword scan or without it. None if it does."""
    (scanned, acted), (searched, acted_unfiltered) = (_run(detector, example, packs, on) for on in (True, False))
    if failed := next((each for each in (scanned, searched) if each.failed), None):
        return failed.reason
    if acted_unfiltered != fires:
        return "it does not fire" if fires else f"it fires: {searched.reason}"
    if acted != fires or scanned != searched:
        return "the keyword scan changes the outcome: no keyword stands where the match begins"
    return None


def _run(detector: Detector[...], example: Example, packs: Packs | None, prefilter: bool) -> tuple[Decision, bool]:
    """By a fresh rule in a fresh span: the decision, and whether the detector acted."""
    engine, span = PolicyEngine([detector.sample()], packs=packs, prefilter=prefilter), Span("example")
    for earlier in example.earlier:
        engine.evaluate(earlier.event(span))
    event = example.event(span)
    if event.phase == "call" and prefilter and engine.passes(event.action, dict(event.args)):
        return Decision.allow(), False
    decision = engine.evaluate(event)
    if detector.verdict is Verdict.ALLOW:  # a stamp
        return decision, event.labels != example.labels
    return decision, decision.policy_id == detector.id
