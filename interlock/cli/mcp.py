"""`interlock mcp-proxy` and `interlock mcp pins`."""

from __future__ import annotations

import ast
import json
from difflib import unified_diff
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from interlock_core import Blocked
from interlock_core.rules.counters import state_key

from .._paths import state_path
from .options import Policy, Preset, engine_for
from .terminal import PASSED, STOPPED, CommandError, plain, say

if TYPE_CHECKING:
    from ..integrations.mcp_proxy.connection import Server

_BASELINES = "mcp_surface_baseline"
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}

StateFile = Annotated[
    Path | None,
    typer.Option("--state", metavar="FILE", help="Where baselines are kept, unless the policy names a file."),
]


def mcp_proxy(
    command: Annotated[
        list[str] | None, typer.Argument(metavar="-- SERVER COMMAND", help="The command that starts the server.")
    ] = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="A streamable HTTP server instead.")] = None,
    header: Annotated[
        list[str] | None, typer.Option(metavar="'NAME: VALUE'", help="A header for --url. May be repeated.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The server's name in policies and baselines.")
    ] = None,
    preset: Preset = None,
    policy: Policy = None,
    state: StateFile = None,
) -> None:
    """Guard an MCP server. Give this command to the client in place of the server's own.

    \b
      interlock mcp-proxy --name git -- uvx mcp-server-git
      interlock mcp-proxy --url https://mcp.example.com/mcp
    """
    from ..integrations.mcp_proxy import connection, naming
    from ..integrations.mcp_proxy.checks import Checks

    if bool(command) == bool(url):
        raise CommandError("give either the server's command after --, or --url")
    if header and not url:
        raise CommandError("--header is for --url; a server's command gets its settings from the environment")
    output = connection.claim_stdout()
    remote = _remote(url, header or []) if url else None
    name = name or (naming.name_of_url(url) if url else naming.name_of_command(command or []))
    checks = Checks(engine_for(preset, policy, state or Path(state_path())), name)
    try:
        checks.connect(url or f"stdio://{name}")
    except Blocked as blocked:
        raise CommandError(f"the policy refuses this server: {blocked.decision.reason}") from None
    raise typer.Exit(connection.serve(checks, remote or _child(command or []), output))


def _child(command: list[str]) -> Server:
    from ..integrations.mcp_proxy.stdio import StdioServer

    try:
        return StdioServer(command)
    except OSError as error:
        raise CommandError(f"cannot start {command[0].split(' ')[0]}: {error.strerror}") from None


def _remote(url: str, headers: list[str]) -> Server:
    import httpx

    from ..integrations.mcp_proxy.headers import is_header_name
    from ..integrations.mcp_proxy.http import HttpServer

    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:  # its text may quote a password
        raise CommandError("--url has an invalid host, port or character") from None
    if address.scheme not in ("http", "https") or not address.host:
        raise CommandError("--url must begin with http:// or https:// and a host")
    parts = [header.partition(":") for header in headers]
    if not all(colon and is_header_name(name) and text.isascii() and text.isprintable() for name, colon, text in parts):
        raise CommandError("--header must be 'Name: value', in ASCII and on one line")
    return HttpServer(address, [(name, text.strip()) for name, _, text in parts])


def pins(
    server: Annotated[str | None, typer.Argument(metavar="SERVER", help="One server. By default, all.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Accept the changes that are shown.")] = False,
    policy: Policy = None,
    state: StateFile = None,
) -> None:
    """Show how servers' tools differ from their baselines. Exits 1 if a change has not been accepted."""
    from ..stores.sqlite import SqliteStore

    if state and not state.exists():
        raise CommandError(f"{state}: there is no such file")
    path = state or Path(state_path())
    store = engine_for(None, policy, path).setup.store if policy else SqliteStore(path)
    assert store is not None
    prefix = f"{_BASELINES}:"
    baselines = {ast.literal_eval(key.removeprefix(prefix)): kept for key, kept in store.items(prefix).items()}
    if server is not None:
        if server not in baselines:
            raise CommandError(f"no server is named {server}; the known ones are: {', '.join(baselines) or 'none'}")
        baselines = {server: baselines[server]}
    if not baselines:
        say("No server has listed its tools yet.")
    changed = {name: kept["latest"] for name, kept in baselines.items() if _show_changes(name, kept)}
    if accept:
        for name, shown in changed.items():
            # What was shown, and not what the server may have listed since.
            store.update(state_key(_BASELINES, name), lambda kept, shown=shown: {**kept, "accepted": shown})  # type: ignore[misc]
            say(f"Accepted the tools of {name}. Reconnect its client to use them.")
    elif changed:
        say("Changed and new tools stay hidden. To accept them, run this again with --accept.")
    raise typer.Exit(STOPPED if changed and not accept else PASSED)


def _show_changes(server: str, kept: dict[str, Any]) -> bool:
    accepted, latest = kept["accepted"], kept["latest"]
    versions = {name: (_lines(accepted.get(name)), _lines(latest.get(name))) for name in sorted({*accepted, *latest})}
    changes = {name: (old, new) for name, (old, new) in versions.items() if old != new}
    say(plain(f"{server}:", "bold"), f"{len(latest)} listed, {len(changes)} changed")
    for name, (old, new) in changes.items():
        for line in unified_diff(old, new, f"{name} (accepted)", f"{name} (latest)", lineterm=""):
            say(plain(line, _DIFF_STYLES.get(line[0], "")))
    return bool(changes)


def _lines(tool: object) -> list[str]:
    """In ASCII, so that invisible and look-alike characters show."""
    return [] if tool is None else json.dumps(tool, indent=2, sort_keys=True).splitlines()
