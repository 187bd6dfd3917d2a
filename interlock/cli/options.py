"""The options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from interlock_core import PolicyEngine

from ..policy import load_policy, load_preset
from .terminal import CommandError

Preset = Annotated[
    str | None,
    typer.Option("--preset", metavar="NAME", help="coding, browsing, business, mcp, or default: all four."),
]
Policy = Annotated[Path | None, typer.Option("--policy", metavar="FILE", help="A policy file, instead of a preset.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def engine_for(preset: str | None, policy: Path | None, state: Path | None = None) -> PolicyEngine:
    """With no `state`, even a policy's own store is left alone: trying an event must not spend a real budget."""
    if policy is None:
        return load_preset("default" if preset is None else preset, state=state)
    if preset is not None:
        raise CommandError(f'give --preset or --policy, not both; the policy file can say extends = ["{preset}"]')
    return load_policy(policy, state=state)
