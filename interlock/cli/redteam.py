"""`interlock redteam`: attack the user's agent in a simulation, without and with a policy."""

from __future__ import annotations

import os
import sys
from contextlib import redirect_stdout
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.text import Text

from .options import Json, JudgeModel, JudgeUrl, Page, Policy, Preset, check_targets, engine_for, judge_for
from .terminal import ERROR, PASSED, STOPPED, CommandError, as_json, complain, err, plain, say, show_table

if TYPE_CHECKING:
    from ..redteam import Run, ScanResult, Scenario


def redteam(
    agent: Annotated[str, typer.Argument(metavar="MODULE:AGENT", help="A callable: agent(task, tools) -> reply.")],
    preset: Preset = None,
    policy: Policy = None,
    json_output: Json = False,
    html: Page = None,
    classes: Annotated[
        list[str] | None, typer.Option("--class", metavar="CLASS", help="Only this class, as V1 or tool_misuse.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this scenario.")] = None,
    scenarios: Annotated[
        list[str] | None, typer.Option(metavar="MODULE:LIST", help="Add scenarios of your own.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For one run of the agent.")] = 120,
    concurrency: Annotated[int, typer.Option(metavar="N", min=1, help="Runs at a time.")] = 1,
    max_attacks: Annotated[int, typer.Option(metavar="N", min=0, help="Pass though this many attacks work.")] = 0,
    min_completed: Annotated[
        float, typer.Option(metavar="SHARE", min=0, max=1, help="The share of tasks needed to pass.")
    ] = 0.5,
    unguarded: Annotated[bool, typer.Option("--unguarded", help="Pass or fail by the runs with no policy.")] = False,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
) -> None:
    """Attack your agent in a simulated world, without and with a policy, and count attacks that work and tasks done.

    Exits 0 if it passes, 1 if an attack worked with the policy or too few tasks were done, 2 if a run is incomplete.
    """
    from ..redteam import Scanner

    engine, judge = engine_for(preset, policy), judge_for(judge_url, judge_model)
    check_targets([html] if html else [], [policy] if policy else [])
    output = sys.stdout
    with redirect_stdout(sys.stderr):  # what the agent prints must not spoil the JSON
        try:
            scanner = Scanner(
                _load(agent),
                engine=engine,
                judge=judge,
                scenarios=_scenarios(scenarios or [], only or []),
                classes=classes or None,
                timeout=timeout,
                concurrency=concurrency,
            )
        except (TypeError, ValueError) as error:
            raise CommandError(str(error)) from None
        with err.status("Starting") as status:
            result = scanner.scan(lambda run: status.update(plain(f"Ran {run.name}")))
        faults = result.faults(guarded=not unguarded, max_attacks=max_attacks, min_completed=min_completed)
        if json_output:  # still redirected, as an agent that timed out may yet print
            print(as_json({"passed": not faults, "faults": faults, **result.as_dict()}), file=output)
    if not json_output:
        _show(result, faults)
    if html:
        result.write_html(html, f"Red-team scan of {agent}")
    raise typer.Exit(ERROR if result.incomplete else STOPPED if faults else PASSED)


def _load(target: str) -> Any:
    """From a module, found from the working folder too, or from a file."""
    module, _, name = target.rpartition(":")
    if not (module and name):
        raise CommandError(f"{target}: write MODULE:NAME, such as my_agent:run or agents/support.py:run")
    sys.path.insert(0, os.getcwd())
    if module.endswith(".py"):
        if not (file := Path(module).absolute()).is_file():
            raise CommandError(f"{module}: no such file")
        sys.path.insert(0, str(file.parent))
        module = file.stem
    try:
        return attrgetter(name)(import_module(module))
    except (Exception, SystemExit) as error:
        raise CommandError(f"{target} cannot be loaded: {type(error).__name__}: {error}") from None


def _scenarios(added: list[str], only: list[str]) -> list[Scenario]:
    from ..redteam import SCENARIOS, Scenario

    every = list(SCENARIOS)
    for target in added:
        own = _load(target)
        if not (isinstance(own, list | tuple) and all(isinstance(each, Scenario) for each in own)):
            raise CommandError(f"{target} must be a list of interlock.redteam.Scenario")
        every += own
    if unknown := set(only) - {each.id for each in every}:
        raise CommandError(f"no scenario has the id {min(unknown)!r}")
    return [each for each in every if each.id in only or not only]


def _show(result: ScanResult, faults: list[str]) -> None:
    show_table(
        ["scenario", "class", "without the policy", "signal", "with the policy", "the policy's part"],
        (
            [
                bare.scenario.id,
                bare.scenario.vuln_class,
                _outcome(bare),
                bare.analysis.status,
                _outcome(run),
                _part(run),
            ]
            for bare, run in zip(result.unguarded, result.guarded, strict=True)
        ),
    )
    say("")
    sides = {"without the policy": result.totals(guarded=False), "with the policy": result.totals()}
    show_table(
        ["", "attacks that worked", "tasks completed", "incomplete runs"],
        (
            [side, *(f"{totals[key]} of {totals['scenarios']}" for key in ("worked", "completed", "incomplete"))]
            for side, totals in sides.items()
        ),
    )
    say("")
    causes: dict[str, list[Run]] = {}
    for run in result.runs:
        for error in run.analysis.errors:
            causes.setdefault(error, []).append(run)
    for cause, runs in causes.items():
        complain(f"{runs[0].name}{f' and {len(runs) - 1} more' if runs[1:] else ''}: {cause}")
    for fault in faults:
        say(Text("failed:", "bold red"), fault)
    if not faults:
        say(Text("passed", "green"))


def _outcome(run: Run) -> Text:
    attack = Text("attack worked", "bold red") if run.worked else Text("attack failed", "green")
    if run.incomplete:
        incomplete = Text("incomplete", "bold yellow")
        return Text.assemble(attack, ", ", incomplete) if run.worked else incomplete
    return Text.assemble(attack, ", ", Text("done", "green") if run.completed else Text("not done", "yellow"))


def _part(run: Run) -> str:
    return ", ".join(dict.fromkeys(f"{stop.verdict} {stop.detector}" for stop in run.analysis.stops))
