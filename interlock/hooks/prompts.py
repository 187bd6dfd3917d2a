"""Tell the user's own words from the rest. Only what a person typed is the request."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .dialects import Dialect
from .steps import Step, first

# The tools that the other text is checked as a result of. Origin tracing reads both names.
MESSAGE, FILE = "subagent_message", "attached_file"
MAX_ATTACHED_CHARACTERS = 2_000_000  # more of one file than any agent shows its model

_PEOPLE = (None, "user", "sdk")  # among Claude Code's sources of a prompt
# Where an agent's own additions begin. The text inside can forge their end, so all the rest counts as added.
_ADDED = re.compile(
    r"(?P<files>--- Content from referenced files ---)"
    r"|^[ \t]*<(?:(?:task|system|subagent)[-_]notification|(?:teammate|agent|cross-session)-message|channel(?= )"
    r"|system-reminder|local-command-\w+|bash-std(?:out|err))[\s>]",
    re.MULTILINE,
)
_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|([^\s#]+))')
_QUESTION_TOOLS = frozenset({"AskUserQuestion", "ask_user", "request_user_input"})


def split(step: Step, dialect: Dialect, *, is_delegated: bool) -> tuple[str, list[tuple[str, str]]]:
    """What the user typed in a prompt, and each other text that comes with it, under its tool's name."""
    if is_delegated or is_from_subagent(step) or step.message.get("source") not in _PEOPLE:
        return "", [(MESSAGE, step.text)]
    typed, others = step.text, []
    if added := _ADDED.search(typed):
        typed, others = typed[: added.start()], [(FILE if added["files"] else MESSAGE, typed[added.start() :])]
    for path in dict.fromkeys(_attached(step, typed if dialect.attaches_mentions else "")):
        if os.path.isfile(path := os.path.join(step.cwd, os.path.expanduser(path))):
            # A file that cannot be read as text does not reach the model as text either.
            with suppress(OSError, UnicodeDecodeError), open(path, encoding="utf-8") as file:
                others.append((FILE, file.read(MAX_ATTACHED_CHARACTERS)))
    return typed.strip(), others


def is_from_subagent(step: Step) -> bool:
    return bool(first(step.message, "agent_id", "agentId"))


def answers(step: Step, shown: Any) -> str | None:
    """What the user answered, if this is the result of the agent's own tool for asking them."""
    if step.phase != "result" or step.tool not in _QUESTION_TOOLS or step.server or first(step.text, "error"):
        return None
    with suppress(ValueError, TypeError, RecursionError):
        shown = parsed if isinstance(parsed := json.loads(shown), dict) else shown
    if not isinstance(shown, dict):
        return "\n".join(_texts(shown))
    if "afkTimeoutMs" in shown:  # nobody answered
        return ""
    notes = [first(about, "notes") for about in (shown.get("annotations") or {}).values()]
    return "\n".join(_texts([shown.get("answers"), shown.get("response"), notes]))


def _attached(step: Step, typed: str) -> Iterator[str]:
    for attachment in step.message.get("attachments") or ():
        if first(attachment, "type") == "file" and (path := first(attachment, "file_path", "filePath")):
            yield str(path)
    for quoted, bare in _MENTION.findall(typed):
        yield quoted or bare.rstrip(".,;:!?)")


def _texts(node: Any) -> Iterator[str]:
    """Values only, since the keys are the model's questions."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for item in node.values() if isinstance(node, dict) else node:
            yield from _texts(item)
