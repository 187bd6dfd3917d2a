"""The commands, and what happens when one fails."""

from __future__ import annotations

from typing import Annotated

import typer

from .. import __version__
from .approvals import approvals
from .audit import audit
from .bench import bench
from .check import check
from .doctor import doctor
from .evaluate import evaluate
from .gate import gate
from .hook import hook
from .inventory import detectors, packs
from .keys import keys
from .mcp import mcp_proxy, pins
from .memory import memory
from .mode import mode
from .new_pack import new_pack
from .redteam import redteam
from .sandbox import sandbox
from .scan import scan
from .terminal import run_app
from .train import train

app = typer.Typer(
    help="Interlock stands between an AI agent and its tools, and allows, blocks, rewrites or asks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in check, scan, redteam, evaluate, train, doctor, detectors, packs, bench, new_pack, gate, mode:
    app.command("eval" if command is evaluate else None)(command)
for launcher in mcp_proxy, sandbox:
    app.command(context_settings={"allow_interspersed_args": False})(launcher)
mcp = typer.Typer(help="Review what MCP servers offer.", no_args_is_help=True)
mcp.command()(pins)
for name, group in {
    "hook": hook,
    "mcp": mcp,
    "approvals": approvals,
    "audit": audit,
    "keys": keys,
    "memory": memory,
}.items():
    app.add_typer(group, name=name)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"interlock {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    pass


def run() -> None:
    run_app(app, "interlock")
