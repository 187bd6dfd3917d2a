"""Prometheus metrics. No label comes from a request, so their number is fixed."""

from __future__ import annotations

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from interlock_core import Decision, Event, Verdict, hookimpl
from interlock_core.events.event import PHASES

from ..control.modes import Mode
from ..runtime import installation

_BUCKETS = (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 1, 10)


class Metrics:
    content_type = CONTENT_TYPE_LATEST

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        decisions = Counter("interlock_decisions", "Decisions made.", ["phase", "verdict"], registry=registry)
        seconds = Histogram(
            "interlock_check_seconds", "Time to decide.", ["phase"], buckets=_BUCKETS, registry=registry
        )
        self._mode = Gauge("interlock_mode", "1 for the mode in force.", ["mode"], registry=registry)
        self._counts = {(phase, each): decisions.labels(phase, each.word) for phase in PHASES for each in Verdict}
        self._times = {phase: seconds.labels(phase) for phase in PHASES}
        installation.watch("metrics", self)

    def exposition(self) -> bytes:
        current = installation.installed.controls.modes.current().mode
        for mode in Mode:
            self._mode.labels(mode).set(mode is current)
        return generate_latest(self._registry)

    @hookimpl
    def interlock_observe(self, event: Event, decision: Decision, seconds: float) -> None:
        self._counts[event.phase, decision.verdict].inc()
        self._times[event.phase].observe(seconds)
