"""`interlock scan`: the signals in recorded runs, and what a policy would do to them and to recorded events."""

from __future__ import annotations

from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from interlock_core.plugins.registry import installed_registry, using

from ..policy.plan import registry_for
from ..recordings.json_stream import BadLine, read_json
from ..scanning.checker import Outcome, Settings
from ..scanning.pipeline import Pipeline, WorkerDiedError, cores
from .options import Json, JudgeModel, JudgeUrl, Page, Policy, Preset, check_targets, engine_for, judge_for
from .reading import Files, Reading
from .scan_outputs import JsonOutput, Output, PageOutput, SarifOutput, Tally
from .scan_terminal import TerminalOutput
from .terminal import ERROR, PASSED, STOPPED


def scan(
    files: Files = None,
    preset: Preset = None,
    policy: Policy = None,
    json_output: Json = False,
    sarif: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write SARIF 2.1.0.")] = None,
    html: Page = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=1024, help="Processes to check with. By default, one a core.")
    ] = None,
    judge_url: JudgeUrl = None,
    judge_model: JudgeModel = None,
) -> None:
    """Find signs of attack in recorded runs, and show what a policy would do to runs and events.

    Runs may be OpenAI chat or Responses, Anthropic messages, Claude Code transcripts, OTLP JSON or Interlock's traces.

    Exits 0 if nothing is found, 1 if something is, and 2 if something could not be checked; the rest still is.

    \b
    In a file of events, each line is one:
      {"action": "run_shell", "args": {"command": "ls"}}
      {"action": "fetch", "phase": "result", "result": "..."}
    """
    settings = Settings(partial(engine_for, preset, policy), judge_for(judge_url, judge_model), page=html is not None)
    outputs: list[Output] = []

    def show(outcome: Outcome) -> None:
        tally.add(outcome)
        for output in outputs:
            output.add(outcome)

    with ExitStack() as stack:
        pipeline = stack.enter_context(closing(Pipeline(settings, jobs or cores(), show)))
        stack.enter_context(using(registry := registry_for(str(policy)) if policy else installed_registry()))
        registry.masker("credential", f"{policy}: a scan")
        tally = Tally(reading := Reading(files))
        check_targets([target for target in (sarif, html) if target], [*reading.paths, *([policy] if policy else [])])
        outputs += [SarifOutput(sarif, stack)] if sarif else []
        outputs += [PageOutput(html, files or ["stdin"], stack)] if html else []
        outputs += [JsonOutput(stack) if json_output else TerminalOutput()]
        try:
            for name, file in reading.opened(on_pause=pipeline.drain):
                pipeline.feed(name, [file] if isinstance(file, BadLine) else read_json(file))
            pipeline.drain()
        except WorkerDiedError as error:
            show(error.outcome)
        tally.events = pipeline.events
        for output in outputs:
            output.finish(tally)
    raise typer.Exit(ERROR if tally.has_gaps else STOPPED if tally.has_found else PASSED)
