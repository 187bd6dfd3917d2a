"""`interlock scan`: the signals in recorded runs, and what a policy would do to them and to recorded events."""

from __future__ import annotations

import os
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..json_files import BadLine, read_json
from ..scanning.checker import Outcome, Settings
from ..scanning.pipeline import Pipeline, WorkerDiedError, cores
from .options import Json, Policy, Preset, engine_for
from .reading import Files, Reading
from .scan_outputs import JsonOutput, Output, PageOutput, SarifOutput, Tally
from .scan_terminal import TerminalOutput
from .terminal import ERROR, PASSED, STOPPED, CommandError

if TYPE_CHECKING:
    from ..traces import JudgeConfig

KEY_VARIABLE = "INTERLOCK_JUDGE_API_KEY"


def scan(
    files: Files = None,
    preset: Preset = None,
    policy: Policy = None,
    json_output: Json = False,
    sarif: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write SARIF 2.1.0.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write one self-contained page.")] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=1024, help="Processes to check with. By default, one a core.")
    ] = None,
    judge_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help=f"An OpenAI-compatible server to judge runs too. Its key: {KEY_VARIABLE}."),
    ] = None,
    judge_model: Annotated[str | None, typer.Option(metavar="NAME", help="The model on that server.")] = None,
) -> None:
    """Find signs of attack in recorded runs, and show what a policy would stop or rewrite in runs and events.

    Runs may be OpenAI chat or Responses, Anthropic messages, Claude Code transcripts, OTLP JSON or Interlock's traces.

    Exits 0 if nothing is found, 1 if something is, and 2 if something could not be checked; the rest still is.

    \b
    In a file of events, each line is one:
      {"action": "run_shell", "args": {"command": "ls"}}
      {"action": "fetch", "phase": "result", "result": "..."}
    """
    settings = Settings(partial(engine_for, preset, policy), _judge(judge_url, judge_model), page=html is not None)
    outputs: list[Output] = []

    def show(outcome: Outcome) -> None:
        tally.add(outcome)
        for output in outputs:
            output.add(outcome)

    with ExitStack() as stack:
        pipeline = stack.enter_context(closing(Pipeline(settings, jobs or cores(), show)))
        tally = Tally(reading := Reading(files))
        _check_targets([target for target in (sarif, html) if target], [*reading.paths, *([policy] if policy else [])])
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


def _judge(url: str | None, model: str | None) -> JudgeConfig | None:
    if url is None and model is None:
        return None
    if not url or not model:
        raise CommandError("a judge needs both --judge-url and --judge-model")
    from pydantic import SecretStr, ValidationError

    from ..traces import JudgeConfig

    try:
        return JudgeConfig(base_url=url, model=model, api_key=SecretStr(os.environ.get(KEY_VARIABLE, "")))
    except ValidationError:
        raise CommandError("--judge-url must be an address that begins with http:// or https://") from None


def _check_targets(targets: list[Path], inputs: list[str | Path]) -> None:
    """Before the scan, which may be long."""
    taken = {os.path.realpath(path) for path in inputs} if targets else set()
    for target in targets:
        if (real := os.path.realpath(target)) in taken:
            raise CommandError(f"{target}: the scan already reads or writes this file; name another")
        if os.path.isdir(real) or not os.access(real if os.path.exists(real) else os.path.dirname(real), os.W_OK):
            raise CommandError(f"{target}: cannot be written; name a file in a folder that you can write to")
        taken.add(real)
