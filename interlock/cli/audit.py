"""`interlock audit`."""

from __future__ import annotations

import csv
import json
import re
import sys
import time
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..policy.controls import OperatorControls
from .operating import KeyFolder, Under, caller, controls_of, local_time, reporting
from .options import Json, check_targets
from .terminal import CommandError, plain, say, verdict

if TYPE_CHECKING:
    from ..audit import AuditLog

audit = typer.Typer(help="Check and read the audit log.", no_args_is_help=True)

Log = Annotated[Path | None, typer.Argument(metavar="[LOG]", help="The log, unless --policy names it.")]

_COLUMNS = "n time kind principal span phase tool verdict detector argument reason digest observed".split()


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def _open(path: Path | None, controls: OperatorControls) -> AuditLog:
    from ..audit import AuditLog

    if (named := path or controls.audit_path) is None:
        raise CommandError("name the log, or give --policy with a policy that does")
    return AuditLog(named, keys=controls.keyring.folder)


@audit.command()
def verify(log: Log = None, policy: Under = None, keys: KeyFolder = None) -> None:
    """Check every entry against the anchor. Exits 1, and halts the log's users, if it has been tampered with."""
    with reporting():
        say(f"The log is intact: {_open(log, controls_of(policy, keys)).verify()} entries.")


@audit.command()
def tail(
    log: Log = None,
    lines: Annotated[int, typer.Option("--lines", "-n", min=0, help="How many entries.")] = 20,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on showing new entries.")] = False,
    policy: Under = None,
    keys: KeyFolder = None,
    json_output: Json = False,
) -> None:
    """Show the newest entries."""
    with reporting():
        opened = _open(log, controls_of(policy, keys))
        last = max(opened.length() - lines, 0)
        while True:
            for entry in opened.entries(after=last):
                print(json.dumps(entry), flush=True) if json_output else _show(entry)
                last = entry["n"]
            if not follow:
                return
            time.sleep(0.5)


def _show(entry: dict[str, Any]) -> None:
    lead = plain(f"{entry['n']} {local_time(entry['time'])}", "dim")
    if entry["kind"] != "decision":
        say(
            lead,
            entry["kind"],
            *(f"{name}={item}" for name, item in entry.items() if name not in (*_COLUMNS[:3], "seal")),
        )
        return
    who = f"for {entry['principal']}" if entry["principal"] else ""
    say(lead, verdict(entry["verdict"]), *filter(None, [entry["phase"], entry["tool"], who, entry.get("reason")]))
    for seen in entry.get("observed", ()):
        say("  would", verdict(seen["verdict"]), seen.get("reason", ""))


@audit.command()
def export(
    log: Log = None,
    format: Annotated[Format | None, typer.Option("--format", help="JSON lines (the default), or CSV.")] = None,
    html: Annotated[Path | None, typer.Option("--html", metavar="FILE", help="Write a page to read instead.")] = None,
    policy: Under = None,
    keys: KeyFolder = None,
) -> None:
    """Verify the log, and write all of it to standard output or to a page."""
    if html is not None and format is not None:
        raise CommandError("give --format or --html, not both")
    with reporting():
        opened = _open(log, controls_of(policy, keys))
        if html is not None:
            _write_page(opened, html)
            return
        entries = opened.entries()
        if format is not Format.CSV:
            sys.stdout.writelines(json.dumps(entry) + "\n" for entry in entries)
            return
        table = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)  # in some locales ";" parts cells
        table.writerow(_COLUMNS)
        table.writerows([_cell(entry.get(column)) for column in _COLUMNS] for entry in entries)


def _write_page(log: AuditLog, page: Path) -> None:
    from ..report import write_audit_page

    if re.fullmatch(rf"{re.escape(str(Path(log.path).resolve()))}(\.\d{{12}})?", str(page.resolve())):
        raise CommandError(f"{page} is part of the log; name another file for the page")
    check_targets([page], [])
    write_audit_page(page, log.entries(), title=f"Audit log {Path(log.path).name}")
    say(f"Wrote {page}.")


def _cell(item: object) -> str:
    """A spreadsheet must not take a tool's name for a formula."""
    text = "" if item is None else json.dumps(item) if isinstance(item, list) else plain(item).plain
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@audit.command()
def prune(
    keep: Annotated[int, typer.Option(min=0, help="How many rotated files stay.")],
    log: Log = None,
    policy: Under = None,
    keys: KeyFolder = None,
) -> None:
    """Delete the oldest rotated files. Deleting them any other way counts as tampering."""
    with reporting():
        controls = controls_of(policy, keys)
        say(f"Deleted {_open(log, controls).prune(keep, caller(controls))} files.")


@audit.command()
def repair(log: Log = None, policy: Under = None, keys: KeyFolder = None) -> None:
    """Set a tampered log aside as evidence, and begin a new one."""
    with reporting():
        controls = controls_of(policy, keys)
        aside = _open(log, controls).repair(caller(controls))
    say(f"The old log is in {aside}. `interlock mode normal` lifts the lockdown.")
