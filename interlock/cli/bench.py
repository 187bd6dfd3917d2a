"""`interlock bench`: what a policy costs, rule by rule."""

from __future__ import annotations

import json
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from ..devkit.bench import measure
from ..devkit.pack_source import PackSource
from ..devkit.workload import ordinary_events
from ..policy.engine import PolicyEngine
from .options import Json, Policy, Preset, engine_for
from .reading import Reading
from .terminal import ERROR, PASSED, CommandError, as_json, err, say, show_table

MOST_EVENTS = 20_000
_FIGURES = "p50_us", "p99_us", "mb_per_s"


def bench(
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE", help="Your own events, in place of the built-in workload.")
    ] = None,
    preset: Preset = None,
    policy: Policy = None,
    pack: Annotated[
        str | None, typer.Option(metavar="NAME", help="All of a pack's detectors; a folder will do.")
    ] = None,
    compare: Annotated[Path | None, typer.Option(metavar="FILE", help="An earlier run, saved from --json.")] = None,
    json_output: Json = False,
) -> None:
    """Time a policy, and show how often each detector is triggered, what that costs, and by which keywords."""
    if pack and (preset or policy):
        raise CommandError("give only one of --pack, --preset and --policy")
    earlier = _earlier_run(compare) if compare else None
    engine = _engine_of(pack) if pack else engine_for(preset, policy)
    reading = Reading(files) if files else None
    stream = (event for _, row in reading for event in row.events) if reading else ordinary_events()
    if not (events := list(islice(stream, MOST_EVENTS))):
        raise CommandError("there are no events to time")
    with err.status("Timing"):
        report = measure(engine, events)
    if earlier:
        report["earlier"] = earlier
    if json_output:
        print(as_json(report))
    else:
        _show(report, earlier or {"phases": {}, "detectors": []})
        if report["events"] < len(events):
            say(f"A sample of {report['events']} of the {len(events)} events was timed, since a detector is slow.")
        if len(events) == MOST_EVENTS:
            say(f"Only the first {MOST_EVENTS} events were timed.")
    raise typer.Exit(ERROR if reading and reading.error_count else PASSED)


def _engine_of(given: str) -> PolicyEngine:
    pack, registry = PackSource.find(given).load()
    if pack.error:
        raise CommandError(f"the pack {pack.name!r} cannot be loaded: {pack.error}")
    return PolicyEngine(
        [each.typical() for each in pack.detectors], hooks=[pack.name] * pack.has_event_hooks, registry=registry
    )


def _earlier_run(path: Path) -> dict[str, Any]:
    try:
        run = json.loads(path.read_bytes())
        return {key: run[key] for key in ("format", "events", *_FIGURES, "phases", "detectors")}
    except OSError as error:
        raise CommandError(f"{path}: cannot be read: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise CommandError(f"{path}: is not the output of `interlock bench --json`") from None


def _show(report: dict[str, Any], earlier: dict[str, Any]) -> None:
    rows = [
        *((name, now, earlier["phases"].get(name)) for name, now in report["phases"].items()),
        ("all", report, earlier),
    ]
    show_table(
        ["Phase", "Events", "p50 µs", "p99 µs", "MB/s"],
        [(name, now["events"], *(_figure(now, before, key) for key in _FIGURES)) for name, now, before in rows],
    )
    say()
    was = {row["detector"]: row for row in earlier["detectors"]}
    show_table(
        ["Detector", "Wakes", "Fired", "µs woken", "Share", "Woken needlessly by"],
        [
            (
                row["detector"] + " (new)" * (bool(was) and row["detector"] not in was),
                f"{row['wake_rate']:.1%}",
                row["fired"],
                _figure(row, was.get(row["detector"]), "woken_us"),
                f"{row['share']:.1%}",
                ", ".join(f"{keyword!r} ×{count}" for keyword, count in islice(row["needless_keywords"].items(), 3)),
            )
            for row in report["detectors"]
        ],
    )
    say()
    say(
        f"The other {1 - sum(row['share'] for row in report['detectors']):.0%} is the walk and the scan that all share."
    )
    for row in report["detectors"]:
        if "budget_us" in row:
            took, budget, side = (
                row["woken_us"] / 1000,
                row["budget_us"] / 1000,
                "over" if row["over_budget"] else "within",
            )
            say(f"{row['detector']} takes {took:.1f} ms when triggered, {side} its budget of {budget:g} ms.")
    if gone := was.keys() - {row["detector"] for row in report["detectors"]}:
        say(f"Only in the earlier run: {', '.join(sorted(gone))}.")


def _figure(now: dict[str, Any], before: dict[str, Any] | None, key: str) -> str:
    return f"{now[key]:.1f}" + (f" ({now[key] / before[key] - 1:+.0%})" if before and before.get(key) else "")
