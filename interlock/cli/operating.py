"""What the operator's commands share: where they act, and who is calling."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from interlock_core import Blocked

from ..policy.controls import OperatorControls
from .terminal import STOPPED, CommandError, complain

if TYPE_CHECKING:
    from ..control.access import Caller

KEY_VARIABLE = "INTERLOCK_KEY"

KeyFolder = Annotated[
    Path | None, typer.Option("--keys", metavar="FOLDER", help="The key folder, if it is not the user's own.")
]
Under = Annotated[
    Path | None,
    typer.Option("--policy", metavar="FILE", help="Use the keys, state and audit log that this policy names."),
]


def controls_of(policy: Path | None, keys: Path | None, *, creates: bool = False) -> OperatorControls:
    if policy is not None and keys is not None:
        raise CommandError("give --policy or --keys, not both; the policy file can name its key folder")
    if keys is not None and not creates and not keys.expanduser().is_dir():
        raise CommandError(f"{keys}: there is no such key folder")
    if policy is None:
        return OperatorControls(keys=keys)
    from ..policy import load_policy

    return load_policy(policy).controls or OperatorControls()


def caller(controls: OperatorControls) -> Caller:
    """Until an operator key has been made, whoever can write to the key folder is the operator."""
    from ..control.access import OPERATOR, Caller, Keys

    keys, key = Keys(controls.keyring), os.environ.get(KEY_VARIABLE)
    if not key and OPERATOR in keys.holders():
        if not sys.stdin.isatty():
            raise CommandError(f"this takes the operator key: set {KEY_VARIABLE}, or run it at a terminal")
        key = typer.prompt("Operator key", hide_input=True, err=True)
    return keys.caller(key) if key else Caller(OPERATOR, is_operator=True)


@contextmanager
def reporting() -> Iterator[None]:
    """Turn the refusals that the operator should expect into messages."""
    from ..control.anchors import Tampered

    try:
        yield
    except Tampered as error:
        complain(str(error))
        raise typer.Exit(STOPPED) from None
    except Blocked as error:
        raise CommandError(error.decision.reason) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(": ".join(filter(None, [error.filename, error.strerror])) or str(error)) from None
    except (LookupError, ValueError) as error:
        raise CommandError(str(error)) from None


def note(controls: OperatorControls, kind: str, **facts: Any) -> None:
    """Enter what the operator did in the policy's audit log."""
    if controls.audit is not None:
        controls.audit.append(kind, **facts)


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).isoformat(" ", "seconds")
