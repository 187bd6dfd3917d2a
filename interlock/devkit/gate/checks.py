"""The gate's checks on a pack and on its live detectors."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

from interlock_core import AnyRule, Detector, Event, Example, Finding, PolicyError, Role, Rule, Span, Verdict, values
from interlock_core.events.finding import rewrite
from interlock_core.plugins.pack import Pack
from interlock_core.plugins.registry import Registry, using

from ...policy.engine import PolicyEngine
from ...policy.plan import Plan, preset_contents
from ...testing import example_fault
from ..pack_source import PackSource
from ..slow import affordable, spread, thinned, waits
from ..timing import best_times, fresh, microseconds
from ..workload import ordinary_events
from . import trace_checks
from .budgets import FALSE_ALARMS, LATENCY, LATENCY_WITHOUT_KEYWORDS, LEAST_EXAMPLES
from .growth import check_growth
from .matchers import check_matcher
from .outcomes import Outcome, failed, noted, passed

_OWASP = r"(?:LLM|ASI|MCP)\d\d:20\d\d"
_ROUNDS = 4, 10, 25
_MOST_REWORDINGS = 40


def steps(
    source: PackSource, given: Sequence[Event], announce: Callable[[str], None]
) -> Iterator[tuple[tuple[str, str], Callable[[], Outcome]]]:
    logging.getLogger("interlock").addHandler(logging.NullHandler())  # failures are in the report
    pack, registry = source.load()
    yield ("", "loading"), partial(_loading, source, pack)
    if _load_fault(pack):
        return
    yield ("", "unique ids"), partial(_unique_ids, pack, registry)
    if not _unique_ids(pack, registry).passed:  # the other checks need a policy that loads
        return
    ordinary = list(ordinary_events())
    if pack.matcher is not None:
        yield ("matcher", "agreement"), partial(check_matcher, pack.matcher, ordinary)
    for detector in pack.detectors:
        checks: dict[str, Callable[[], Outcome]] = {
            "declaration": partial(_declaration, detector, pack, registry),
            "examples": partial(_examples, detector, registry),
            "prefilter": partial(_prefilter, detector, registry, ordinary),
            "false alarms": partial(_false_alarms, detector.typical, detector.strict, registry, [ordinary, given]),
            "latency": partial(_latency, detector.typical, registry, ordinary, detector.fires),
            "growth": partial(check_growth, detector, registry, announce),
        }
        if _is_slow(detector):
            yield from _slow_steps(detector, checks, partial(_within_budget, detector, registry, ordinary))
        else:
            yield from (((detector.id, name), check) for name, check in checks.items())
    for judge in pack.trace_detectors():
        checks = trace_checks.checks_of(judge, [ordinary, given], announce)
        yield from (((judge.name, name), check) for name, check in checks.items())
    for inspector in PolicyEngine(hooks=[pack.name] * pack.has_event_hooks, registry=registry).rules:
        make = partial(lambda rule: rule, inspector)
        yield ("inspecting hook", "false alarms"), partial(_false_alarms, make, False, registry, [ordinary, given])
        yield ("inspecting hook", "latency"), partial(_latency, make, registry, ordinary)


def _is_slow(detector: Detector[...]) -> bool:
    with suppress(Exception):  # the checks report a factory that fails
        return detector.typical().is_slow
    return False


def _slow_steps(
    detector: Detector[...], checks: dict[str, Callable[[], Outcome]], latency: Callable[[], Outcome]
) -> Iterator[tuple[tuple[str, str], Callable[[], Outcome]]]:
    """The budget decides how many events the longer checks use, so they run only once it is known to hold."""
    timed: list[Outcome] = []

    def time() -> Outcome:
        timed.append(latency())
        return timed[0]

    yield from (((detector.id, name), checks[name]) for name in ("declaration", "examples"))
    yield (detector.id, "latency"), time
    if timed and timed[0].passed:
        yield from (((detector.id, name), checks[name]) for name in ("prefilter", "false alarms", "growth"))


def _load_fault(pack: Pack) -> str | None:
    try:
        pack.trace_detectors()
    except PolicyError as error:
        return pack.error or str(error)
    return None


def _loading(source: PackSource, pack: Pack) -> Outcome:
    if fault := _load_fault(pack):
        return failed(f"the pack cannot be loaded: {fault}", "Make its module import, and set CONTRACT = 1 in it.")
    if not (
        pack.detectors
        or pack.trace_detectors()
        or pack.readers
        or pack.presets
        or pack.has_event_hooks
        or pack.hook.interlock_matcher.get_hookimpls()
    ):
        return failed("the pack contributes nothing", "Return its detectors from a hook marked with @hookimpl.")
    if ours := [need for need in source.requirements if re.match(r"(?i)interlock(?![a-z0-9])", need)]:
        return failed(f"it requires {ours[0]}, and pip would fetch a stranger's", "Remove that from dependencies.")
    return passed()


def _unique_ids(pack: Pack, registry: Registry) -> Outcome:
    try:
        for detector in pack.detectors:
            registry.detector(detector.name)
        for reader in pack.readers:
            registry.reader(reader.id)
        for preset in pack.presets:
            registry.preset(preset)
    except PolicyError as error:
        return failed(f"duplicate id: {error}", "Rename it. A detector's id is its factory's name, less _guard.")
    claims = Counter(judge.name for each in registry.all if not _load_fault(each) for judge in each.trace_detectors())
    if taken := [judge.name for judge in pack.trace_detectors() if claims[judge.name] > 1]:
        return failed(f"duplicate id: two trace detectors are named {taken[0]!r}", "Rename it.")
    return passed()


def _declaration(detector: Detector[...], pack: Pack, registry: Registry) -> Outcome:
    if missing := [name for name in ("catches", "misses", "advice") if not getattr(detector, name).strip()]:
        return failed(f"{missing[0]} is empty", "Write a sentence there; the catalogue and the model show it.")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", detector.id):
        return failed(f"the id {detector.id!r} is not in snake_case", "Use lower-case letters, digits and _.")
    if not detector.owasp or not all(re.fullmatch(_OWASP, id) for id in detector.owasp):
        return failed("owasp needs ids with their year", 'Write them as in owasp=["LLM01:2025"].')
    for kind in "fires", "passes":
        if (count := len(set(map(repr, getattr(detector, kind))))) < LEAST_EXAMPLES:
            return failed(f"{kind} has {count} different examples", f"Give at least {LEAST_EXAMPLES}.")
    if detector.strict:
        for preset, ids in preset_contents(registry, pack.presets).items():
            if detector.id in ids:
                return failed(f"it is strict, yet in the preset {preset}", "Take it out, or make it quiet.")
    if _is_slow(detector):
        for preset, ids in preset_contents(registry).items():
            if detector.id in ids:
                return failed(f"it is slow, yet in the bundled preset {preset}", "Take it out; a policy can add it.")
    return passed()


def _examples(detector: Detector[...], registry: Registry) -> Outcome:
    """The examples must hold with every pack. Packs older than `requires` lack it, so its absence is only noted."""
    if fault := _example_fault(detector, registry):
        return failed(fault, "Mend the check, or the example.")
    needed = _needed_packs(detector, registry)
    if fault := _example_fault(detector, Registry(needed, only=needed)):
        return noted(
            f"with only the packs that it declares ({', '.join(needed)}), {fault.rstrip('.')}. "
            "Name the detectors and readers of other packs that it uses in requires=[...]."
        )
    return passed()


def _example_fault(detector: Detector[...], registry: Registry) -> str | None:
    for kind in "fires", "passes":
        for example in getattr(detector, kind):
            try:
                with using(registry):
                    fault = example_fault(detector, example, fires=kind == "fires", registry=registry, scan=False)
            except PolicyError as error:
                fault = str(error)
            if fault:
                return f"an example under {kind} does not hold: {example}: {fault}"
    return None


def _needed_packs(detector: Detector[...], registry: Registry) -> dict[str, object]:
    """The detector's own pack, and those that provide its readers and its `requires`, and theirs in turn."""
    detectors, readers = [detector], set[str]()
    for each in detectors:  # the list grows as requirements are found
        with using(registry):
            readers.update(each.sample().readers, each.requires)
        detectors += [found for found in map(registry.detector, each.requires) if found and found not in detectors]
    return {
        pack.name: pack.plugin
        for pack in registry.all
        if any(each in detectors for each in pack.detectors) or any(reader.id in readers for reader in pack.readers)
    }


def _prefilter(detector: Detector[...], registry: Registry, ordinary: Sequence[Event]) -> Outcome:
    remedy = "Add a keyword for it. Each match of a Pattern must begin where one of that Pattern's keywords does."
    for example in detector.fires:
        holds = not example_fault(detector, example, fires=True, registry=registry, scan=False)
        if holds and example_fault(detector, example, fires=True, registry=registry):
            return failed(f"its keywords miss its own example {example}", remedy)
    for example in _reworded(detector):
        if not example_fault(detector, example, fires=True, registry=registry, scan=False) and example_fault(
            detector, example, fires=True, registry=registry
        ):
            return failed(f"its pattern matches {example}, but its keywords miss that", remedy)
    scanning, searching = (PolicyEngine([detector.typical()], registry=registry, prefilter=on) for on in (True, False))
    for event in thinned(searching, ordinary):
        if scanning.evaluate(fresh(event)).verdict is not searching.evaluate(fresh(event)).verdict:
            return failed(f"its keywords change the verdict on {_show(event)}", remedy)
    return passed()


def _reworded(detector: Detector[...]) -> Iterator[Example]:
    """Its examples, with the word that a pattern matched on replaced by each other word in that pattern."""
    rule, made = detector.sample(), 0
    for example in detector.fires:
        event = example.event(Span())
        for value, pattern in product(values(event, rule.roles - {Role.KEY}), rule.patterns):
            match = next(iter(pattern.compiled.finditer(value.text)), None)
            if match and (word := re.compile(r"[A-Za-z]+").match(value.text, match.start())):
                for other in dict.fromkeys(re.findall(r"(?<![\\A-Za-z])[A-Za-z]{3,}", pattern.source)):
                    if (made := made + 1) > _MOST_REWORDINGS:
                        return
                    changed = rewrite(event.subject, [Finding("", value, word.span(), mask=other)])
                    yield replace(example, **{"result" if event.phase == "result" else "args": changed})


def _false_alarms(
    make: Callable[[], AnyRule], strict: bool, registry: Registry, sets: list[Sequence[Event]]
) -> Outcome:
    engine, counts = PolicyEngine([make()], registry=registry), Counter[str]()
    for events in (thinned(engine, each) for each in sets):
        decisions = [(event, engine.evaluate(fresh(event))) for event in events]
        alarms = [(event, decision) for event, decision in decisions if decision.verdict is not Verdict.ALLOW]
        if crash := next(((event, decision) for event, decision in alarms if decision.failed), None):
            return failed(f"on {_show(crash[0])}: {crash[1].reason}", "Make the check hold for any value.")
        if not strict and len(alarms) > FALSE_ALARMS * len(events):
            return failed(
                f"{len(alarms)} false alarms in {len(events)} ordinary events, over the budget of {FALSE_ALARMS:.1%}. "
                f"The first is {_show(alarms[0][0])}",
                "Narrow its roles or its pattern. If it stops ordinary work by design, declare strict=True.",
            )
        counts.update(alarms=len(alarms), events=len(events))
    return passed(f"{counts['alarms']} in {counts['events']}" + " (strict)" * strict)


def _latency(
    make: Callable[[], AnyRule], registry: Registry, ordinary: Sequence[Event], fires: Sequence[Example] = ()
) -> Outcome:
    rule, plan = make(), Plan(registry)
    plan.add_preset("default")
    default = plan.engine()
    if any(getattr(each, "id", None) == getattr(rule, "id", "") for each in default.rules):
        return passed("in default")
    engines = [default, default.with_rules([rule, *default.rules])]
    has_keywords = isinstance(rule, Rule) and bool(rule.keywords or rule.patterns or rule.triggers)
    budget = LATENCY if has_keywords else LATENCY_WITHOUT_KEYWORDS
    for rounds in _ROUNDS:  # only a close call needs the longer runs
        without, with_rule = map(sum, best_times(engines, ordinary, rounds))
        if not 0.8 < (ratio := with_rule / without) / budget < 1.5:
            break
    (triggered,) = best_times(engines[1:], [example.event(Span()) for example in fires], _ROUNDS[0])
    if ratio <= budget and max(triggered, default=0) > without:
        return failed(
            f"too slow when triggered: one example takes {max(triggered) / 1000:.0f} ms, more than all ordinary events",
            "Do less in its check. Waiting, and work that does not depend on the value, do not belong there.",
        )
    if ratio <= budget:
        return passed(f"{ratio:.2f}x")
    return failed(
        f"too slow: it makes the default preset take {ratio:.2f} times as long, over the budget of {budget}",
        "Trigger on rarer keywords, and do costly work only after a cheap test. `interlock bench --pack` shows where.",
    )


def _within_budget(detector: Detector[...], registry: Registry, ordinary: Sequence[Event]) -> Outcome:
    """A slow detector's mean time, on the ordinary events that trigger it and again on its examples."""
    rule = detector.typical()
    if (budget := rule.budget) is None:
        return failed(
            "it is async, and states no budget",
            "Add the seconds that one event may cost to its Rule, as in Rule(..., budget=0.05).",
        )
    engine, means = PolicyEngine([rule], registry=registry), [0.0]
    examples = [example.event(Span()) for example in detector.fires]
    for kind, events in ("its examples", examples), ("ordinary events", ordinary):
        sample, total = spread([event for event in events if waits(engine, event)], affordable([rule])), 0.0
        for count, event in enumerate(sample, 1):
            # An event over the budget is tried again, since the first use and a busy machine both add time.
            seconds = microseconds(engine, event) / 1e6
            total += seconds if seconds <= budget else min(seconds, microseconds(engine, event) / 1e6)
            if total > budget * len(sample):
                each = total / count
                return failed(
                    f"too slow: {kind} take {each * 1000:.1f} ms each, over its budget of {budget * 1000:g} ms",
                    "Do less for each event, as with `batch`, or state a larger budget.",
                )
        means.append(total / max(len(sample), 1))
    return passed(f"{max(means) * 1000:.1f} of {budget * 1000:g} ms")


def _show(event: Event) -> str:
    return f"{event.action} {event.phase} {event.subject!r:.160}"
