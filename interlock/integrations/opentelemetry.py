"""Decisions as OpenTelemetry span events and metrics. They carry names and verdicts, never values or reasons."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace

from interlock_core import Decision, Event, hookimpl

from .. import __version__
from ..runtime import installation

try:
    from opentelemetry import metrics, trace
except ImportError as error:
    raise ImportError("this needs Interlock's extra [opentelemetry]") from error

# The usual buckets begin at milliseconds, where every decision would fall into the first.
_BUCKETS = [scale * step for scale in (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1) for step in (1, 2.5, 5)]


def instrument(meter_provider: metrics.MeterProvider | None = None) -> Callable[[], None]:
    """Report every decision in this process, until the returned function is called."""
    meter = metrics.get_meter("interlock", __version__, meter_provider)
    decisions = meter.create_counter("interlock.decisions", "{decision}", "Checks of calls, results and listed tools")
    duration = meter.create_histogram(
        "interlock.duration",
        "s",
        "Time to decide, without waiting for approval",
        explicit_bucket_boundaries_advisory=_BUCKETS,
    )

    @hookimpl
    def report(event: Event, decision: Decision, seconds: float) -> None:
        duration.record(seconds, {"interlock.phase": event.phase})
        span = trace.get_current_span()
        for each in decision, *decision.observed:
            attributes: dict[str, str | bool] = {
                "interlock.phase": event.phase,
                "interlock.verdict": each.verdict.word,
                "interlock.detector": each.policy_id or "",
                "interlock.monitor": each is not decision,
            }
            decisions.add(1, attributes)
            if span.is_recording():  # a model can make up tool names, so they stay out of the metrics
                span.add_event("interlock.decision", {**attributes, "gen_ai.tool.name": event.action})

    return installation.watch("opentelemetry", SimpleNamespace(interlock_observe=report))
