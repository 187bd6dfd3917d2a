"""Run a detector's declared examples through the real engine."""

from __future__ import annotations

from interlock_core import Decision, Detector, Example, PolicyEngine, Span


def decide(detector: Detector[...], example: Example, *, prefilter: bool = True) -> Decision:
    """The decision on an example, by a fresh rule in a fresh span, after the example's earlier events."""
    engine, span = PolicyEngine([detector.sample()], prefilter=prefilter), Span("example")
    for earlier in example.earlier:
        engine.evaluate(earlier.event(span))
    return engine.evaluate(example.event(span))
