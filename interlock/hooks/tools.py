"""What the engine cannot tell about the agents' own tools from their names and arguments."""

from __future__ import annotations

import re

from interlock_core import Effect, Tool
from interlock_core.arguments.vocabulary import FOLDER_KEYS

from .steps import Json, Step

_NOTES = Tool(["reads"], {"prompt": "other", "description": "other", "content": "other", "plan": "other"})
DECLARED = {
    **dict.fromkeys(["Agent", "Task", "task", "TodoWrite", "write_todos", "update_plan", "ExitPlanMode"], _NOTES),
    **dict.fromkeys(["TaskCreate", "TaskUpdate", "AskUserQuestion", "ask_user", "BashOutput", "Skill"], _NOTES),
    "request_user_input": _NOTES,
    "Monitor": Tool(["executes"]),
    "NotebookEdit": Tool(["writes"], {"notebook_path": "write_path", "new_source": "file_content"}),
    "read_many_files": Tool(["reads"], {"include": "read_path"}),
    "rg": Tool(["reads"], {"pattern": "other", "path": "read_path", "paths": "read_path"}),
    "FetchMcpResource": Tool(["reads"], {"server": "other", "download_path": "write_path"}),
}
_TYPISTS = frozenset({"write_bash", "write_powershell"})  # Copilot's tools that type into a running shell


def implied(step: Step, effects: frozenset[Effect]) -> Json:
    """Implied arguments that the agent does not send. Cursor gives an empty `cwd` when the model names none."""
    if Effect.EXECUTES in effects and not any(step.arguments.get(key) for key in FOLDER_KEYS):
        return {"cwd": step.cwd}
    return {}


def arguments_of(step: Step) -> Json:
    """The arguments as they will take effect."""
    if step.tool in _TYPISTS and isinstance(keys := step.arguments.get("input"), str):
        return step.arguments | {"input": _typed(keys)}
    return step.arguments


def _typed(keys: str) -> str:
    """The text that a terminal's line editor makes of keys such as {enter}."""
    before: list[str] = []
    after: list[str] = []  # what stands to the right of the cursor, last character first
    for at, piece in enumerate(re.split(r"\{(enter|backspace|left|right|up|down)\}", keys)):
        if at % 2 == 0:
            before += piece
        elif piece == "enter":
            before += [*reversed(after), "\n"]
            after.clear()
        elif piece == "right" and after:
            before.append(after.pop())
        elif piece in ("left", "backspace") and before and before[-1] != "\n":
            character = before.pop()
            after += character * (piece == "left")
    return "".join(before + after[::-1])
