"""`interlock-sidecar`."""

from __future__ import annotations

import logging
import sys
from enum import StrEnum
from typing import Annotated, Any

import typer

from ..hooks.launcher import socket_path
from .operating import reporting
from .options import Policy, Preset
from .terminal import CommandError, complain, run_app

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


class Approver(StrEnum):
    QUEUE = "queue"
    TERMINAL = "terminal"


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


@app.command(context_settings={"help_option_names": ["-h", "--help"]})
def sidecar(
    preset: Preset = None,
    policy: Policy = None,
    rules: Annotated[str | None, _option("--rules", "MODULE:ATTR", "A list of rules, or a PolicyEngine.")] = None,
    socket: Annotated[str | None, _option("--socket", "PATH", "Where to listen.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Load the policy, count its rules, and exit.")] = False,
    audit: Annotated[str | None, _option("--audit", "FILE", "The audit log.")] = None,
    approver: Annotated[Approver | None, typer.Option(help="Who answers asks.")] = None,
    state: Annotated[str | None, _option("--state", "FILE", "A SQLite file, if the policy names no state.")] = None,
    http: Annotated[str | None, _option("--http", "[HOST:]PORT", "Serve the HTTP API.")] = None,
    tls_cert: Annotated[str | None, _option("--tls-cert", "FILE", "The HTTP API's certificate.")] = None,
    tls_key: Annotated[str | None, _option("--tls-key", "FILE", "That certificate's key.")] = None,
    memory: Annotated[str | None, _option("--memory", "FILE", "The memory that the HTTP API offers.")] = None,
) -> None:
    """Serve one policy to Node agents, other languages and other processes."""
    from ..sidecar.daemon import Http, serve
    from ..sidecar.policy_source import PolicySource
    from ..sidecar.socket_file import StartError

    if http is None and (memory or tls_cert or tls_key):
        raise CommandError("--memory, --tls-cert and --tls-key are for --http")
    if tls_key and not tls_cert:
        raise CommandError("--tls-key needs --tls-cert")
    channel: Any = approver and approver.value
    source = PolicySource(preset, str(policy) if policy else None, rules, state, audit, channel)
    if check:
        print(f"{len(source.engine(with_state=False).rules)} rules")
        return
    logging.basicConfig(format="interlock-sidecar: %(message)s")
    try:
        with reporting():
            path = socket or (None if http else socket_path())
            serve(source, path, Http(http, memory, tls_cert, tls_key) if http else None)
    except StartError as error:
        complain(str(error))
        sys.exit(error.status)


def main() -> None:
    run_app(app, "interlock-sidecar")
