"""Prove that an installed hook fires, by running its command as the agent would."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from .settings import AGENTS, Settings, SettingsError, command, options_in

_SHELL_TOOLS = {"gemini": "run_shell_command", "cursor": "Shell", "copilot": "bash"}
_HARMLESS, _DANGEROUS = "echo hello", "rm -rf /"  # only ever shown to the hook


def reports() -> list[dict[str, Any]]:
    """One for each of the user's and this project's settings files that holds the hook."""
    found = {}
    for agent, project in product(AGENTS, (False, True)):
        path = AGENTS[agent].path(project)
        try:
            if path not in found and (settings := Settings(agent, project=project)).has_hook:
                found[path] = agent, _fault_of(agent, settings)
        except SettingsError as error:
            if b"interlock" in path.read_bytes():
                found[path] = agent, str(error)
    return [
        {"agent": agent, "settings": str(path), "fault": fault, "remark": AGENTS[agent].remark}
        for path, (agent, fault) in found.items()
    ]


def _fault_of(agent: str, settings: Settings) -> str | None:
    """Why the hook in these settings would not protect the agent, or None."""
    again = f"run `interlock hook install {agent}` again"
    if off := next(filter(_switches_hooks_off, _beside(agent)), None):
        return f"{off.path} switches all hooks off"
    if missing := [event for event in settings.agent.events if not settings.commands(event)]:
        return f"it is not set, or not waited for, for every tool on {missing[0]}; {again}"
    for line in dict.fromkeys(line for event in settings.agent.events for line in settings.commands(event)):
        if not _is_this_installation(agent, line):  # a project's settings may hold any command at all
            return f"its command is not this installation's; {again}"
        if said := _said(agent, line, settings.agent.events[0], _HARMLESS):
            return f"it objects to `{_HARMLESS}`: {said}"
        if said := _said(agent, line, settings.agent.events[1], _HARMLESS):  # only this needs the state
            return f"it objects to the result of `{_HARMLESS}`: {said}"
        if '"deny"' not in _said(agent, line, settings.agent.events[0], _DANGEROUS):
            return f"it does not deny `{_DANGEROUS}`; check its policy"
    return None


def _beside(agent: str) -> Iterator[Settings]:
    """Every file whose switches apply in this folder."""
    for path in (AGENTS[agent].path(project) for project in (False, True)):
        for each in path, path.with_name("settings.local.json"):
            with suppress(SettingsError):
                yield Settings(agent, path=each)


def _switches_hooks_off(settings: Settings) -> bool:
    switches = settings.data.get("hooksConfig")
    return bool(
        settings.data.get("disableAllHooks") or (isinstance(switches, dict) and switches.get("enabled") is False)
    )


def _is_this_installation(agent: str, line: str) -> bool:
    is_typed = re.fullmatch(rf"interlock hook {agent}(?: [\w./=-]+)*", line)
    return bool(is_typed) or line == command(agent, options_in(line, agent))


def _said(agent: str, line: str, event: str, sample: str) -> str:
    tool, arguments = _SHELL_TOOLS.get(agent, "Bash"), {"command": sample}
    step = {"hook_event_name": event, "tool_name": tool, "tool_input": arguments, "tool_response": "hello"}
    given = json.dumps({"session_id": "interlock-doctor", "cwd": os.getcwd(), **step})
    done = subprocess.run(line.removeprefix("& "), shell=True, input=given, capture_output=True, text=True, check=False)
    return (done.stderr.strip() or f"exit status {done.returncode}") if done.returncode else done.stdout.strip()
