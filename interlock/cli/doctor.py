"""`interlock doctor`: whether the installed hooks fire, or how a policy sees an agent's tools."""

from __future__ import annotations

from typing import Annotated

import typer

from ..policy.coverage import coverage
from ..policy.tool_loading import ToolsetError, load_tools
from .options import Json, Policy, Preset, engine_for
from .terminal import PASSED, STOPPED, CommandError, as_json, plain, say


def doctor(
    tools: Annotated[
        str | None,
        typer.Argument(metavar="[TOOLS]", help="MODULE[:ATTRIBUTE], a .py file, or an MCP listing in a .json file."),
    ] = None,
    preset: Preset = None,
    policy: Policy = None,
    json_output: Json = False,
) -> None:
    """Test the coding agents' hooks. With TOOLS, show each tool's roles and which detectors cover it instead.

    A module is imported, so its code runs. No tool is called.
    """
    if tools is None:
        if preset or policy:
            raise CommandError("--preset and --policy are for TOOLS; a hook is tested with the policy that it has")
        raise typer.Exit(_test_hooks(json_output))
    engine = engine_for(preset, policy)
    try:
        reports = [coverage(engine, tool) for tool in load_tools(tools)]
    except ToolsetError as error:
        raise CommandError(str(error)) from None
    uncovered = [report["tool"] for report in reports if not report["covered"]]
    if json_output:
        print(as_json({"tools": reports, "uncovered": uncovered}))
        return
    for report in reports:
        say(plain(report["tool"], "bold"), plain(f"({', '.join(report['effects'])})", "dim"))
        for argument, roles in report["roles"].items():
            say(f"  {argument}:", plain(", ".join(roles), "cyan"))
        for phase in "calls", "results":
            say(f"  {phase} are checked by", ", ".join(report[phase]) or plain("nothing", "bold red"))
        say()
    if uncovered:
        say(plain("Nothing covers calls to:", "bold red"), ", ".join(uncovered))
        say("Declare what they do under [tools.NAME] in a policy file, or add an allowlist or a limiter.")
    else:
        say(f"Calls to all {len(reports)} tools are checked.")


def _test_hooks(json_output: bool) -> int:
    from ..hooks.proof import reports

    found = reports()
    if json_output:
        print(as_json({"hooks": found}))
    elif not found:
        say("No coding agent has the hook. `interlock hook install AGENT` adds it.")
    for report in () if json_output else found:
        outcome = plain(report["fault"], "bold red") if report["fault"] else plain("the hook fires", "green")
        say(plain(report["agent"], "bold"), f"({report['settings']}):", outcome, report["remark"])
    return PASSED if found and not any(report["fault"] for report in found) else STOPPED
