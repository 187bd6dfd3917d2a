"""The options that several commands share."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..policy import load_policy, load_preset
from ..policy.engine import PolicyEngine
from .terminal import CommandError

if TYPE_CHECKING:
    from ..traces import JudgeConfig

KEY_VARIABLE = "INTERLOCK_JUDGE_API_KEY"
_OWN_OPENINGS = b"<!doctype html>", b'{"$schema": "https://docs.oasis-open.org/sarif/'

Preset = Annotated[
    str | None,
    typer.Option("--preset", metavar="NAME", help="coding, browsing, business, mcp, or default: all four."),
]
Policy = Annotated[Path | None, typer.Option("--policy", metavar="FILE", help="A policy file, instead of a preset.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Page = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write one self-contained page.")]
JudgeUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help=f"An OpenAI-compatible server to judge runs too. Its key: {KEY_VARIABLE}."),
]
JudgeModel = Annotated[str | None, typer.Option(metavar="NAME", help="The model on that server.")]


def engine_for(preset: str | None, policy: Path | None, state: Path | None = None) -> PolicyEngine:
    """With no `state`, even a policy's own store is left alone: trying an event must not spend a real budget."""
    if policy is None:
        return load_preset("default" if preset is None else preset, state=state)
    if preset is not None:
        raise CommandError(f'give --preset or --policy, not both; the policy file can say extends = ["{preset}"]')
    return load_policy(policy, state=state)


def judge_for(url: str | None, model: str | None) -> JudgeConfig | None:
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


def check_targets(targets: list[Path], inputs: list[str | Path]) -> None:
    """Before the scan, which may be long."""
    taken = {os.path.realpath(path) for path in inputs} if targets else set()
    for target in targets:
        if (real := os.path.realpath(target)) in taken:
            raise CommandError(f"{target}: the scan already reads or writes this file; name another")
        if os.path.isdir(real) or not os.access(real if os.path.exists(real) else os.path.dirname(real), os.W_OK):
            raise CommandError(f"{target}: cannot be written; name a file in a folder that you can write to")
        if os.path.isfile(real) and not _is_replaceable(real):  # as when `--html *.jsonl` takes the first log
            raise CommandError(f"{target}: is neither a page nor a SARIF report, so it was left alone; name another")
        taken.add(real)


def _is_replaceable(path: str) -> bool:
    if path.lower().endswith((".html", ".htm", ".sarif", ".sarif.json")):
        return True
    with open(path, "rb") as file:
        return (head := file.read(64)).startswith(_OWN_OPENINGS) or not head
