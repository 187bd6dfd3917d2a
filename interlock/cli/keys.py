"""`interlock keys`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .operating import KeyFolder, Under, caller, controls_of, local_time, note, reporting
from .options import Json
from .terminal import as_json, err, say, show_table

if TYPE_CHECKING:
    from ..control.access import Keys

keys = typer.Typer(help="Issue, rotate and revoke the operator's and the agents' keys.", no_args_is_help=True)

Principal = Annotated[str, typer.Argument(metavar="PRINCIPAL", help="The agent's name.")]


@contextmanager
def _managing(policy: Path | None, folder: Path | None, change: str = "", principal: str = "") -> Iterator[Keys]:
    from ..control.access import Keys

    with reporting():
        controls = controls_of(policy, folder, creates=principal == "operator")
        caller(controls).require_operator("manage keys")
        yield Keys(controls.keyring)
        if change:
            note(controls, "key", change=change, principal=principal)


def _hand_over(key: str) -> None:
    print(key)
    err.print("This key is shown only once.")


@keys.command()
def operator(policy: Under = None, folder: KeyFolder = None) -> None:
    """Make the operator key, or replace it. From then on the operator's commands ask for it."""
    with _managing(policy, folder, "issued", "operator") as issuer:
        _hand_over(issuer.issue_operator())


@keys.command()
def create(
    principal: Principal,
    namespace: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="May be repeated. By default, the agent's name.")
    ] = None,
    policy: Under = None,
    folder: KeyFolder = None,
) -> None:
    """Make an agent's runtime key, bound to its name and its memory namespaces."""
    with _managing(policy, folder, "issued", principal) as issuer:
        _hand_over(issuer.issue(principal, namespace or ()))


@keys.command()
def rotate(principal: Principal, policy: Under = None, folder: KeyFolder = None) -> None:
    """Replace a key. The old one stops working at once."""
    with _managing(policy, folder, "rotated", principal) as issuer:
        _hand_over(issuer.rotate(principal))


@keys.command()
def revoke(principal: Principal, policy: Under = None, folder: KeyFolder = None) -> None:
    """Withdraw an agent's key."""
    with _managing(policy, folder, "revoked", principal) as issuer:
        issuer.revoke(principal)
        say(f"Revoked the key of {principal}.")


@keys.command("list")
def list_keys(policy: Under = None, folder: KeyFolder = None, json_output: Json = False) -> None:
    """Show who holds a key."""
    with _managing(policy, folder) as issuer:
        holders = [{"principal": name, **holder} for name, holder in issuer.holders().items()]
    if json_output:
        print(as_json([{name: item for name, item in each.items() if name != "digest"} for each in holders]))
    else:
        rows = [
            (each["principal"], ", ".join(each["namespaces"]) or "all", local_time(each["issued"])) for each in holders
        ]
        show_table(["Principal", "Namespaces", "Issued"], rows)
