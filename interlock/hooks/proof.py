"""Prove that an installed hook fires, by running its command as the agent would."""

from __future__ import annotations

import json
import os
import re
import subprocess
from itertools import product
from typing import Any

from .commands import command, is_outdated, options_in
from .dialects import DIALECTS
from .settings import AGENTS, Settings, SettingsError
from .switches import switched_off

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
    events = settings.agent.events
    where = "" if settings.path == settings.agent.path(project=False) else " --project"
    again = f"run `interlock hook install {agent}{where}` again"
    if off := switched_off(agent, [hook for event in events for hook in settings.hooks(event)]):
        return off
    lines = dict.fromkeys(line for event in events for line in settings.commands(event))
    if any(map(is_outdated, lines)):
        return f"it was installed by an earlier Interlock; {again}"
    if missing := [event for event in events if not settings.commands(event)]:
        return f"it is not set, or not waited for, for every tool on {missing[0]}; {again}"
    for line in lines:
        if not _is_this_installation(agent, line):  # a project's settings may hold any command at all
            return f"its command is not this installation's; {again}"
        if said := _said(agent, line, events[0], _HARMLESS):
            if halted := re.search(r"Interlock is in (?:lockdown|read_only)", said):
                return f"{halted[0]}, so the hook refuses commands; `interlock mode normal` ends that"
            return f"it objects to `{_HARMLESS}`: {said}"
        if said := _said(agent, line, events[1], _HARMLESS):  # only this writes to the state
            return f"it objects to the result of `{_HARMLESS}`: {said}"
        if '"deny"' not in _said(agent, line, events[0], _DANGEROUS):
            return f"it does not deny `{_DANGEROUS}`; check its policy"
    return None


def _is_this_installation(agent: str, line: str) -> bool:
    is_typed = re.fullmatch(rf"interlock hook {agent}(?: [\w./=-]+)*", line)
    return bool(is_typed) or line == command(agent, options_in(line, agent))


def _said(agent: str, line: str, event: str, sample: str) -> str:
    tool, arguments = _SHELL_TOOLS.get(agent, "Bash"), {"command": sample}
    step = {"hook_event_name": event, "tool_name": tool, "tool_input": arguments, "tool_response": "hello"}
    given = json.dumps({"session_id": f"interlock-doctor-{os.getpid()}", "cwd": os.getcwd(), **step})
    run = ["powershell", "-NoProfile", "-Command", line] if line.startswith("& ") else line
    done = subprocess.run(run, shell=run is line, input=given, capture_output=True, text=True, check=False)
    if done.returncode:
        return done.stderr.strip() or f"exit status {done.returncode}"
    return "" if done.stdout.encode() == DIALECTS[agent].silence else done.stdout.strip() or "it prints nothing"
