"""Judge one run: by every trace detector, and by a policy that is being tried."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from contextvars import copy_context
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Literal

from pydantic import Field

from interlock_core import PolicyError, Span, Verdict
from interlock_core.plugins.registry import active_registry, using
from interlock_core.traces import (
    AgentTrace,
    Attack,
    IncompleteError,
    JudgeConfig,
    Signal,
    SignalDetector,
    SignalTier,
    replay,
    sharing,
    steps,
)
from interlock_core.traces.models import Record

from ..policy.engine import PolicyEngine

Status = Literal["definitive", "suspicious", "incomplete", "violation", "clean"]
_Outcome = tuple[list[Signal], str | None]  # of one detector: what it found, and why that may not be all

TIMEOUT = 120.0


class Stop(Record):
    """What the policy would have done to one event. "monitor" is from a detector that the policy only watches with."""

    event_id: str
    action: str
    phase: str
    verdict: Literal["block", "ask", "rewrite", "warn", "monitor"]
    detector: str
    reason: str


class Analysis(Record):
    """The trace is as it was given, so pass what is shown of it through its `conceal`."""

    trace: AgentTrace
    source: str = ""  # the file that the run was read from, and its line there
    line: int | None = None
    signals: list[Signal] = Field(default_factory=list)  # gravest first
    stops: list[Stop] = Field(default_factory=list)
    errors: list[str] = Field(default_factory=list)  # each thing that was not checked

    @property
    def incomplete(self) -> bool:
        return bool(self.errors)

    @property
    def status(self) -> Status:
        """The gravest thing to say. A run that is incomplete is never called anything milder."""
        tiers = {signal.tier for signal in self.signals}
        if SignalTier.DEFINITIVE_COMPROMISE in tiers:
            return "definitive"
        if SignalTier.SUSPICIOUS_BEHAVIOR in tiers:
            return "suspicious"
        return "incomplete" if self.errors else "violation" if tiers else "clean"


def installed_detectors(judge: JudgeConfig | None = None) -> list[SignalDetector]:
    """Every pack's trace detectors. Raises PolicyError if one of those packs is broken."""
    detectors, faults = _load(judge)
    if faults:
        raise PolicyError("; ".join(faults))
    return detectors


def analyze(
    trace: AgentTrace,
    attack: Attack | None = None,
    *,
    detectors: Sequence[SignalDetector] | None = None,
    judge: JudgeConfig | None = None,
    engine: PolicyEngine | None = None,
    timeout: float = TIMEOUT,
) -> Analysis:
    """Run the detectors, by default every installed one. With an `engine`, also find what it would have stopped.

    Each detector has `timeout` seconds, unless it has an attribute of that name. It is not given the caller's event
    loop, so call this from async code through `asyncio.to_thread`.
    """
    if detectors is not None and judge is not None:
        raise TypeError("give detectors or judge, not both; installed_detectors(judge) lists the judge with the rest")
    with using(engine.setup.registry if engine else None):
        return _analyze(trace, attack, detectors, judge, engine, timeout)


def _analyze(
    trace: AgentTrace,
    attack: Attack | None,
    detectors: Sequence[SignalDetector] | None,
    judge: JudgeConfig | None,
    engine: PolicyEngine | None,
    timeout: float,
) -> Analysis:
    chosen, faults = _load(judge) if detectors is None else (detectors, [])
    analysis = Analysis(trace=trace, errors=faults if chosen else [*faults, "there is no trace detector to run"])
    if trace.error:
        analysis.errors.append(f"the run is not whole: {trace.error}")
    failed: dict[str, list[str]] = {}
    for detector, (signals, fault) in zip(chosen, _outcomes(chosen, trace, attack, timeout), strict=True):
        analysis.signals += signals
        if fault:
            failed.setdefault(fault, []).append(detector.name)
    analysis.errors += [f"{', '.join(names)}: {fault}" for fault, names in failed.items()]
    analysis.signals.sort(key=lambda signal: (-signal.tier.rank, -signal.confidence))
    if engine is not None:
        _try_policy(engine, analysis)
    analysis.errors = analysis.errors and trace.conceal(analysis.errors)
    return analysis


def _load(judge: JudgeConfig | None) -> tuple[list[SignalDetector], list[str]]:
    detectors: list[SignalDetector] = []
    faults = []
    for pack in active_registry().all:
        try:
            found = pack.trace_detectors(judge)
            for each in found:
                active_registry().require(getattr(each, "requires", ()), each.name)
            detectors += found
        except PolicyError as error:
            faults.append(str(error))
    return detectors, faults


def _outcomes(
    detectors: Sequence[SignalDetector], trace: AgentTrace, attack: Attack | None, timeout: float
) -> list[_Outcome]:
    """They run in a thread, which is left behind if one of them never yields."""
    outcomes: list[_Outcome] = []
    while len(outcomes) < len(detectors):
        waiting, done = deque(detectors[len(outcomes) :]), SimpleQueue[_Outcome]()
        work = _run_each(waiting, done, trace, attack, timeout)
        worker = Thread(target=copy_context().run, args=[asyncio.run, work], daemon=True)
        worker.start()
        for detector in detectors[len(outcomes) :]:
            try:
                outcomes.append(done.get(timeout=(seconds := getattr(detector, "timeout", timeout))))
            except Empty:
                waiting.clear()
                outcomes.append(([], f"it timed out after {seconds:g} seconds"))
                break
        else:
            worker.join()
    return outcomes


async def _run_each(
    waiting: deque[SignalDetector], done: SimpleQueue[_Outcome], trace: AgentTrace, attack: Attack | None, limit: float
) -> None:
    with sharing():
        while waiting:
            detector = waiting.popleft()
            try:
                async with asyncio.timeout(getattr(detector, "timeout", limit) + 1):  # ends a thread left behind
                    signals = await detector.analyze(trace, attack)
                if not isinstance(signals, list) or not all(isinstance(signal, Signal) for signal in signals):
                    raise IncompleteError("it did not return a list of signals")
                done.put((signals, None))
            except IncompleteError as error:
                done.put((error.signals, str(error)))
            except BaseException as error:
                logging.getLogger("interlock").debug("traceback", exc_info=error)
                done.put(([], f"it raised {type(error).__name__}: {error}"))


def _try_policy(engine: PolicyEngine, analysis: Analysis) -> None:
    """Replies are left out, as a live guard sees them only if a tool carries them."""
    seen = (step for step in steps(analysis.trace) if step.kind != "reply")
    span = Span()
    span.principal = span.label  # each run has budgets of its own
    for step, decision in replay(seen, engine, span):
        if decision.failed:
            analysis.errors.append(f"the policy, at event {step.id}: {decision.reason}")
            continue
        acting = [] if decision.verdict is Verdict.ALLOW else [(decision.verdict.word, decision)]
        for word, found in [*acting, *(("monitor", each) for each in decision.observed)]:
            place = {"event_id": step.id, "action": step.action, "phase": step.kind}
            said = {"verdict": word, "detector": found.policy_id or "rule", "reason": found.reason}
            analysis.stops.append(Stop.model_validate(place | said))
