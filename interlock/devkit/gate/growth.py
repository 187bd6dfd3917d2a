"""Whether a detector's time grows linearly on hostile text, built from its own keywords and examples."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from time import process_time, thread_time

from interlock_core import Detector, Event, Finding, Role, Span, Value, values
from interlock_core.events.finding import rewrite
from interlock_core.model.errors import UncheckableError
from interlock_core.plugins.registry import Registry

from ...policy.engine import PolicyEngine
from ..slow import affordable, spread
from ..timing import fresh
from .outcomes import Outcome, failed, passed

SMALL, LARGE = 4_000, 32_000
WORST_RATIO = 3 * LARGE / SMALL  # linear time gives 8, and quadratic 64
WORST_DOUBLING = 2.7  # linear time gives 2, and quadratic 4
NOTICEABLE = 0.02  # seconds; below this a ratio is noise

_FILLERS = "a", " ", "0", "a ", "/", "\n"
_MOST_KEYWORDS, _MOST_PUMPS = 6, 8

Hostile = tuple[str, str, str]  # a beginning, a part to repeat, and an end


def check_growth(detector: Detector[...], registry: Registry, announce: Callable[[str], None]) -> Outcome:
    engine = PolicyEngine([rule := detector.sample()], registry=registry)
    inputs = list(_inputs(detector))
    for value, hostile in spread(inputs, affordable([rule]) // 3) if rule.is_slow else inputs:  # each is run thrice
        about = f" on {hostile[0][-30:]!r} followed by many {hostile[1][:30]!r}"
        announce(about)
        try:
            events = {size: _event(value, hostile, size) for size in (SMALL, LARGE // 2, LARGE)}
        except UncheckableError:
            continue
        if (decision := engine.evaluate(fresh(events[SMALL]))).failed:
            return failed(f"it fails{about}: {decision.reason}", "Make the check hold for any value.")
        if not is_linear(partial(_seconds, engine, events), partial(announce, about)):
            return failed(
                f"time is not linear{about}",
                "Stop its pattern from backtracking: bound each repeat, as in {0,200}, or make it possessive.",
            )
    return passed("linear")


def is_linear(seconds_at: Callable[[int], float], announce: Callable[[], None]) -> bool:
    gc.disable()  # a collection costs what the whole heap does, whatever the input
    try:
        announce()
        quick = min(seconds_at(SMALL), seconds_at(SMALL))
        if quick * (LARGE / SMALL) ** 2 < NOTICEABLE:
            return True
        for _ in range(5):
            announce()
            # A second ratio, between two sizes that both outgrow the caches, keeps noise from failing a pack.
            slow = seconds_at(LARGE)
            if slow <= max(NOTICEABLE, WORST_RATIO * quick) or slow <= WORST_DOUBLING * seconds_at(LARGE // 2):
                return True
        return False
    finally:
        gc.enable()


def _seconds(engine: PolicyEngine, events: dict[int, Event], size: int) -> float:
    # Other work on the machine does not stretch processor time. A slow rule spends it in other threads.
    clock = process_time if engine.is_slow(events[size]) else thread_time
    began = clock()
    engine.evaluate(fresh(events[size]))
    return clock() - began


def _inputs(detector: Detector[...]) -> Iterator[tuple[Value, Hostile]]:
    rule, seen = detector.sample(), set()
    every = [*rule.keywords, *(cue for pattern in rule.patterns for cue in pattern.keywords)]
    keywords = list(dict.fromkeys(cue.strip(" ") if isinstance(cue, str) else cue.alphabet[:4] for cue in every))
    for example in detector.fires:
        texts = [value for value in values(example.event(Span())) if value.role is not Role.KEY and value.text]
        if not texts:
            continue
        decision = PolicyEngine([detector.sample()]).evaluate(example.event(Span())) if not rule.readers else None
        found = (finding.place[0] for finding in (decision.findings if decision else ()) if finding.value)
        value = next((each for each in found if each.role is not Role.KEY), max(texts, key=lambda each: len(each.text)))
        shapes = [*_pumped(value.text)]
        if value.role not in seen:
            seen.add(value.role)
            shapes += _of_keywords(keywords)
        yield from ((value, shape) for shape in dict.fromkeys(shapes))


def _of_keywords(keywords: list[str]) -> Iterator[Hostile]:
    if keywords:
        yield "", " ".join(keywords)[: SMALL // 8] + " ", ""
    for keyword in filter(None, keywords[:: len(keywords) // _MOST_KEYWORDS + 1]):
        yield from (("", keyword + gap, "\0") for gap in ("", " "))
        yield from ((keyword + sign, filler, "\0") for sign in "=:(" for filler in "a0")
        yield from ((keyword + " " * (filler == "a "), filler, "\0") for filler in _FILLERS)


def _pumped(text: str) -> Iterator[Hostile]:
    """The example many times over, and with each part stretched and then cut off, so that the match fails late."""
    yield from (("", text[: SMALL // 8] + gap, "") for gap in (" ", "\n"))
    parts = list(re.finditer(r"\w+\W?|\W", text[:400]))
    for part in parts[:: -(len(parts) // _MOST_PUMPS + 1)]:
        yield from ((text[: part.start()], unit, "\0") for unit in (part[0], part[0][0]))


def _event(value: Value, hostile: Hostile, size: int) -> Event:
    beginning, part, end = hostile
    event, text = value.event, beginning + part * (size // len(part)) + end
    subject = rewrite(event.subject, [Finding("", value, mask=text)])
    return replace(event, result=subject) if event.phase == "result" else replace(event, args=subject)
