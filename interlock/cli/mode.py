"""`interlock mode`."""

from __future__ import annotations

import time
from typing import Annotated

import typer

from ..control.modes import FRESH_SECONDS, Mode
from .operating import KeyFolder, Under, caller, note, oversight_of, reporting
from .options import Json
from .terminal import CommandError, as_json, plain, say


def mode(
    wanted: Annotated[Mode | None, typer.Argument(metavar="[normal|read_only|lockdown]", help="The new mode.")] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. Agents are shown it.")] = "",
    policy: Under = None,
    keys: KeyFolder = None,
    json_output: Json = False,
) -> None:
    """Show or set the mode. Setting one also clears the lockdowns that tampering caused.

    With no option it holds for all of this user's processes.
    """
    with reporting():
        oversight = oversight_of(policy, keys)
        if wanted is not None:
            caller(oversight).require_operator("change the mode")
            try:
                oversight.modes.set(wanted, reason)
            except OSError as error:
                raise CommandError(f"the mode was NOT set: {error.filename}: {error.strerror}") from None
            time.sleep(FRESH_SECONDS)  # so that every process obeys by the time this returns
        elif oversight.store is not None:
            oversight.store.get("mode")  # so that a store that does not answer is an error, and no guess is shown
        standing, latches = oversight.modes.current(), oversight.modes.latches()
        if json_output:
            print(as_json({**standing._asdict(), "latches": latches}))
        else:
            say(plain(standing.mode, "bold"), *[f"({standing.reason})"] * bool(standing.reason))
            for latch in latches:
                if latch != standing.reason:
                    say(plain(Mode.LOCKDOWN, "bold"), f"for whatever uses one file ({latch})")
            if wanted not in (None, standing.mode):
                say("A stricter mode is set for all of this user's processes; `interlock mode normal` lifts it.")
        if wanted is not None:
            try:
                note(oversight, "mode", mode=wanted)
            except OSError as error:
                raise CommandError(f"the mode is set, but the audit log cannot say so: {error.strerror}") from None
