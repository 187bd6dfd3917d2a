"""`interlock mode`."""

from __future__ import annotations

import time
from typing import Annotated

import typer

from ..control.modes import FRESH_SECONDS, Mode
from .operating import KeyFolder, Under, caller, controls_of, note, reporting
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
        controls = controls_of(policy, keys)
        if wanted is not None:
            caller(controls).require_operator("change the mode")
            try:
                controls.modes.set(wanted, reason)
            except OSError as error:
                raise CommandError(f"the mode was NOT set: {error.filename}: {error.strerror}") from None
            time.sleep(FRESH_SECONDS)  # so that every process obeys by the time this returns
        elif controls.store is not None:
            controls.store.get("mode")  # so that a store that does not answer is an error, and no guess is shown
        standing, latches = controls.modes.current(), controls.modes.latches()
        if json_output:
            print(as_json({**standing._asdict(), "latches": latches}))
        else:
            say(plain(standing.mode, "bold"), *[f"({standing.reason})"] * bool(standing.reason))
            for latch in latches:
                if latch != standing.reason:
                    say(plain(Mode.LOCKDOWN, "bold"), f"for whatever uses one file ({latch})")
            if policy is None and (other := controls.modes.elsewhere().mode) not in (Mode.NORMAL, standing.mode):
                say(plain(other, "bold"), "for a policy with its own state; name that with --policy to change it")
            if wanted not in (None, standing.mode):
                say("A stricter mode is set for all of this user's processes; `interlock mode normal` lifts it.")
        if wanted is not None:
            try:
                note(controls, "mode", mode=wanted)
            except OSError as error:
                raise CommandError(f"the mode is set, but the audit log cannot say so: {error.strerror}") from None
