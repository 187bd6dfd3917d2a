"""`interlock hook install` and `uninstall`. `interlock hook AGENT` itself never loads the command line."""

from __future__ import annotations

import os
from difflib import unified_diff
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .._suggest import suggestion
from ..hooks.launcher import AGENTS
from .operating import reporting
from .options import Policy, Preset, engine_for
from .terminal import CommandError, say

if TYPE_CHECKING:
    from ..hooks.settings import Settings

hook = typer.Typer(
    help=f"Guard a coding agent. The agent runs `interlock hook AGENT`, for one of {', '.join(AGENTS)}.",
    no_args_is_help=True,
)

Agent = Annotated[str, typer.Argument(metavar="AGENT", help=", ".join(AGENTS))]
Project = Annotated[bool, typer.Option("--project", help="This folder's settings, instead of the user's.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the change, and make none.")]


@hook.command()
def install(
    agent: Agent,
    project: Project = False,
    dry_run: DryRun = False,
    preset: Preset = None,
    policy: Policy = None,
    socket: Annotated[str | None, typer.Option("--socket", metavar="PATH", help="Where a sidecar may listen.")] = None,
) -> None:
    """Add the hook to an agent's settings. By default it uses the coding preset."""
    from ..hooks.commands import options_in

    with reporting():
        settings = _settings(agent, project)
        lines = settings.commands(settings.agent.events[0])
        had = options_in(lines[0], agent) if lines else []
        options = dict(zip(had[::2], had[1::2], strict=False))
        if preset or policy:
            options = {name: given for name, given in options.items() if name == "--socket"}
        elif kept := [f"{name} {given}" for name, given in options.items() if name != "--socket"]:
            say(f"Keeping {kept[0]}. Uninstall first to go back to the default.")
        options |= {"--preset": preset} if preset else {}
        options |= {name: os.path.abspath(path) for name, path in [("--policy", policy), ("--socket", socket)] if path}
        file = options.get("--policy")
        engine_for(options.get("--preset"), Path(file) if file else None)  # a bad policy would deny everything
        settings.add([word for option in sorted(options.items()) for word in option])
        if _apply(settings, dry_run, "Installed the hook in", "The hook is already in"):
            say(*filter(None, [settings.agent.remark, "Restart the agent. `interlock doctor` tests the hook."]))


@hook.command()
def uninstall(agent: Agent, project: Project = False, dry_run: DryRun = False) -> None:
    """Take the hook out of an agent's settings."""
    with reporting():
        settings = _settings(agent, project)
        settings.remove()
        _apply(settings, dry_run, "Removed the hook from", "There is no Interlock hook in")


def _settings(agent: str, project: bool) -> Settings:
    from ..hooks.settings import Settings

    if agent not in AGENTS:
        raise CommandError(f"there is no agent named {agent!r}{suggestion(agent, AGENTS)}")
    return Settings(agent, project=project)


def _apply(settings: Settings, dry_run: bool, changed: str, unchanged: str) -> bool:
    before, after, name = settings.before, settings.after, str(settings.path)
    if after == before:
        say(f"{unchanged} {name}.")
    elif dry_run:
        for line in unified_diff(before.splitlines(), after.splitlines(), name, name, lineterm="", n=0):
            say(line.expandtabs(2))
    else:
        settings.save()
        say(f"{changed} {name}.")
    return after != before and not dry_run
