"""`interlock detectors` and `interlock packs`: what is installed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import Distribution, distributions
from typing import Annotated, Any

import typer

from interlock_core import PolicyError
from interlock_core.plugins.entry_points import BUNDLED
from interlock_core.plugins.pack import Pack
from interlock_core.plugins.registry import installed_registry

from .._suggest import suggestion
from ..policy.catalogue import entries
from .options import Json
from .terminal import ERROR, PASSED, CommandError, as_json, complain, plain, say, show_table, verdict


def detectors(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="An id or a factory's name.")] = None,
    json_output: Json = False,
) -> None:
    """List the installed detectors, or show what one catches and misses."""
    installed = installed_registry()
    known = entries(installed.all)
    if name is not None:
        if (found := installed.detector(name)) is None:
            if judge := next((each for each in _trace_detectors(installed.all) if each["name"] == name), None):
                return print(as_json(judge)) if json_output else _show_judges([judge])
            hint = suggestion(name, (entry["id"] for entry in known))
            raise CommandError(f"no installed pack has a detector {name!r}{hint}{installed.blame()}")
        entry = next(entry for entry in known if entry["id"] == found.id)
        return print(as_json(entry)) if json_output else _show(entry)
    for pack in installed.broken:
        complain(f"the pack {pack.name!r} failed to load, so its detectors are missing here: {pack.error}")
    if json_output:
        return print(as_json(known))
    rows = [(e["id"], e["pack"], verdict(e["verdict"]), " ".join(e["presets"]), e["catches"]) for e in known]
    show_table(["Detector", "Pack", "Verdict", "Presets", "Catches"], rows)
    say()
    return _show_judges(list(_trace_detectors(installed.all)))


def _trace_detectors(packs: Iterable[Pack]) -> Iterator[dict[str, str]]:
    for pack in packs:
        with suppress(PolicyError):  # `interlock packs` says why
            for each in pack.trace_detectors():
                yield {"name": each.name, "pack": pack.name, "catches": " ".join((each.__doc__ or "").split())}


def _show_judges(judges: list[dict[str, str]]) -> None:
    show_table(["Trace detector", "Pack", "Catches"], [judge.values() for judge in judges])


def _show(entry: dict[str, Any]) -> None:
    say(plain(entry["id"], "bold"), verdict(entry["verdict"]), f"(pack {entry['pack']})")
    say(f"from interlock.detectors import {entry['factory']}")
    say(entry["signature"])
    say()
    for heading in "catches", "misses", "phases", "roles", "readers", "presets", "owasp":
        if text := entry[heading] if isinstance(entry[heading], str) else ", ".join(entry[heading]):
            say(plain(f"{heading:8}", "bold"), text)
    for heading in "fires", "passes":
        say()
        say(plain(heading, "bold"))
        for example in entry[heading]:
            say(f"  {example}")


def packs(json_output: Json = False) -> None:
    """List the installed packs, and which copy of each is in force. Exits 2 if one cannot be loaded."""
    installed = installed_registry()
    bundled = {distribution.name for distribution in distributions(path=[BUNDLED])}
    rows = [_describe(pack, bundled) for pack in installed.all]
    if json_output:
        print(as_json(rows))
    else:
        show_table(
            [key.replace("_", " ").capitalize() for key in rows[0]] if rows else [],
            [[cell or "" for cell in row.values()] for row in rows],
        )
    raise typer.Exit(ERROR if any(row["error"] for row in rows) else PASSED)


def _describe(pack: Pack, bundled: set[str]) -> dict[str, Any]:
    assert pack.entry_point
    distribution = Distribution.at(pack.entry_point.metadata)
    if pack.entry_point.metadata.startswith(BUNDLED):
        source = "bundled"
    else:
        source = "installed, in place of the bundled copy" if distribution.name in bundled else "installed"
    try:
        judges, error = len(pack.trace_detectors()), None
    except PolicyError as fault:
        judges, error = 0, pack.error or str(fault)
    return {
        "pack": pack.name,
        "distribution": distribution.name,
        "version": distribution.version,
        "source": source,
        "detectors": len(pack.detectors),
        "trace_detectors": judges,
        "error": error,
    }
