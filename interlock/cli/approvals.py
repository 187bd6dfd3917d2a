"""`interlock approvals`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .operating import KeyFolder, Under, caller, controls_of, local_time, note, reporting
from .options import Json
from .terminal import as_json, plain, say

if TYPE_CHECKING:
    from ..control.queue import Status

approvals = typer.Typer(help="Answer the calls that wait in the queue.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="As `interlock approvals list` shows it.")]


@approvals.command("list")
def list_asks(policy: Under = None, keys: KeyFolder = None, json_output: Json = False) -> None:
    """Show the asks that wait, and the answers that have not been used."""
    with reporting():
        asks = controls_of(policy, keys).queue.asks()
    if json_output:
        print(as_json([asdict(ask) for ask in asks]))
        return
    for ask in asks:
        say(plain(ask.id, "bold"), ask.status, local_time(ask.asked), f"for {ask.principal or 'an unnamed principal'}")
        say(f"  {ask.phase} of {ask.action}: {ask.shown}")
        say(plain(f"  {ask.reason}", "dim"))
    if not asks:
        say("Nothing is waiting.")


@approvals.command()
def approve(
    id: Id,
    trust: Annotated[bool, typer.Option("--trust", help="Also trust its targets for the rest of its span.")] = False,
    policy: Under = None,
    keys: KeyFolder = None,
) -> None:
    """Let this call run once, with exactly these arguments, within ten minutes."""
    _answer(id, "trusted" if trust else "approved", policy, keys)


@approvals.command()
def deny(id: Id, policy: Under = None, keys: KeyFolder = None) -> None:
    """Refuse this call, or take back an approval that has not been used."""
    _answer(id, "denied", policy, keys)


def _answer(id: str, status: Status, policy: Path | None, keys: Path | None) -> None:
    with reporting():
        controls = controls_of(policy, keys)
        ask = controls.queue.answer(id, status, caller(controls))
        say(f"{status.capitalize()}: {ask.action} {ask.shown}")
        note(controls, "answer", ask=id, answer=status)
