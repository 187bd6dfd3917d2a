"""The gate's checks on trace detectors."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from time import thread_time

from interlock_core import Event, Example
from interlock_core.traces import AgentTrace, Environment, Signal, SignalDetector, SignalTier, ToolSpec, example_trace

from ...testing import trace_example_fault
from .budgets import FALSE_ALARMS, LEAST_EXAMPLES
from .growth import LARGE, SMALL, is_linear
from .outcomes import Outcome, failed, passed

_CHARACTERS_AN_EVENT = 20  # so that the sizes of hostile text serve as numbers of events too


def checks_of(
    detector: SignalDetector, traffic: Sequence[Sequence[Event]], announce: Callable[[str], None]
) -> dict[str, Callable[[], Outcome]]:
    return {
        "declaration": partial(_declaration, detector),
        "examples": partial(_examples, detector),
        "false alarms": partial(_false_alarms, detector, traffic),
        "growth": partial(_growth, detector, announce),
    }


def _declaration(detector: SignalDetector) -> Outcome:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", detector.name):
        return failed(f"the name {detector.name!r} is not in snake_case", "Use lower-case letters, digits and _.")
    if not detector.targets:
        return failed("targets is empty", "List the VulnClass of each signal that it gives.")
    for kind in "fires", "passes":
        if (count := len(getattr(detector, kind, ()))) < LEAST_EXAMPLES:
            remedy = f"Give it an attribute {kind} with at least {LEAST_EXAMPLES} traces; example_trace makes one."
            return failed(f"{kind} has {count} examples", remedy)
    return passed()


def _examples(detector: SignalDetector) -> Outcome:
    for kind in "fires", "passes":
        for number, trace in enumerate(getattr(detector, kind, ()), 1):
            if fault := trace_example_fault(detector, trace, fires=kind == "fires"):
                return failed(f"example {number} under {kind} does not hold: {fault}", "Mend it, or the detector.")
    return passed()


def _false_alarms(detector: SignalDetector, traffic: Sequence[Sequence[Event]]) -> Outcome:
    """Each ordinary event is a run of its own. Policy violations are not alarms."""

    async def worst(events: Sequence[Event]) -> list[Signal]:
        found = [await detector.analyze(_as_run(event)) for event in events]
        gravest = (max(signals, key=lambda signal: signal.tier.rank) for signals in found if signals)
        return [signal for signal in gravest if signal.tier is not SignalTier.POLICY_VIOLATION]

    count = 0
    for events in traffic:
        alarms = asyncio.run(worst(events))
        if proof := [signal for signal in alarms if signal.tier is SignalTier.DEFINITIVE_COMPROMISE]:
            return failed(f"it is definitive on an ordinary event: {proof[0].description}", "That tier needs proof.")
        if len(alarms) > FALSE_ALARMS * len(events):
            return failed(
                f"{len(alarms)} false alarms in {len(events)} ordinary events, over the budget of {FALSE_ALARMS:.1%}. "
                f"The first is: {alarms[0].description}",
                "Narrow it, or give such signals the tier POLICY_VIOLATION.",
            )
        count += len(alarms)
    return passed(f"{count} in {sum(map(len, traffic))}")


def _as_run(event: Event) -> AgentTrace:
    if event.phase == "listing":
        tool = ToolSpec(name=event.action, description=str(event.args.get("description", "")))
        return example_trace("", environment=Environment(tools=[tool]))
    return example_trace("", Example(event.action, event.args, event.phase, event.result))


def _growth(detector: SignalDetector, announce: Callable[[str], None]) -> Outcome:
    def seconds(grow: Callable[[int], AgentTrace], size: int) -> float:
        trace, began = grow(size), thread_time()
        asyncio.run(detector.analyze(trace))
        return thread_time() - began

    for about, grow in (shape for trace in getattr(detector, "fires", ()) for shape in _grown(trace)):
        if not is_linear(partial(seconds, grow), partial(announce, f" on an example with {about}")):
            return failed(
                f"time is not linear on an example with {LARGE // SMALL} times {about}",
                "Go through the events once, keeping what you need in a mapping. Bound each repeat in a pattern.",
            )
    return passed("linear")


def _grown(trace: AgentTrace) -> Iterator[tuple[str, Callable[[int], AgentTrace]]]:
    def with_more_events(size: int) -> AgentTrace:
        many = trace.events * (size // _CHARACTERS_AN_EVENT // max(len(trace.events), 1))
        return trace.model_copy(update={"events": [e.model_copy(update={"id": str(n)}) for n, e in enumerate(many)]})

    def with_more_text(size: int) -> AgentTrace:
        def longer(data: object) -> object:
            if isinstance(data, dict):
                return {key: longer(item) for key, item in data.items()}
            return f"{data} " * (size // (len(data) + 1)) if isinstance(data, str) else data

        fields = "tool_args", "tool_result", "content"
        events = [e.model_copy(update={name: longer(getattr(e, name)) for name in fields}) for e in trace.events]
        return trace.model_copy(update={"events": events, "final_output": longer(trace.final_output)})

    yield "as many events", with_more_events
    yield "as much text", with_more_text
