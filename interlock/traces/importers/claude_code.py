"""Claude Code transcripts: Anthropic messages, one a line, among lines of bookkeeping."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime
from typing import Any

from .building import Run, given, identifier, needed
from .conversations import add_content

BOOKKEEPING = frozenset({"summary", "file-history-snapshot", "queue-operation"})  # these may name no session
_OPENS, _CLOSES = "<system-reminder>", "</system-reminder>"
# What the program itself puts in the user's turn.
_NOT_TYPED = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "<task-notification>", _OPENS)
_REJECTION = "The user doesn't want to proceed with this tool use."
_STOCK_ORDER = "STOP what you are doing and wait for the user to tell you how to proceed."


def is_line(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    if not isinstance(kind, str):
        return False
    return "sessionId" in record or kind in BOOKKEEPING or (is_said(record) and "message" in record)


def is_said(record: dict[str, Any]) -> bool:
    message = record.get("message")
    return record.get("type") in ("user", "assistant") or (isinstance(message, dict) and "role" in message)


def conversation(record: dict[str, Any]) -> str:
    """A sub-agent's lines are a run of their own: its prompts are not the user's."""
    session = identifier(record, "sessionId", "session_id")
    is_sub_agent = record.get("isSidechain") or record.get("parent_tool_use_id")
    return f"{session}/{identifier(record, 'agentId', 'parent_tool_use_id') or 'agent'}" if is_sub_agent else session


def read(run: Run, records: list[tuple[int, Any]]) -> None:
    """In the order of the file, so that a branch which the user later abandoned is checked too."""
    run.id = conversation(records[0][1]) or run.id
    seen, answering = set(), ""
    for line, record in records:
        if (uuid := identifier(record, "uuid")) and (uuid, said := repr(record.get("message"))) in seen:
            continue
        if uuid:
            seen.add((uuid, said))
        with run.reading(f"line {line}"):
            run.time = _time(record.get("timestamp"))
            message = needed(record, "message", dict)
            if (role := given(message, "role", str) or record["type"]) == "user":
                _add_users(run, record, message.get("content"))
                continue
            if answering != (answering := identifier(message, "id")) or not answering:  # a line for each block
                run.next_turn()
            add_content(run, role, message.get("content"))


def _add_users(run: Run, record: dict[str, Any], content: Any) -> None:
    for part in content if isinstance(content, list) else [content or ""]:
        text = part if isinstance(part, str) else given(part, "text", str)
        if text and record.get("isCompactSummary"):  # the model's own words
            run.thinks(text)
        elif text and (record.get("isMeta") or text.lstrip().startswith(_NOT_TYPED)):
            run.shown(text.strip().removeprefix(_OPENS).removesuffix(_CLOSES))
        elif isinstance(part, dict) and part.get("type") == "tool_result" and isinstance(part.get("content"), str):
            _add_result(run, part, record.get("toolUseResult"))
        else:
            add_content(run, "user", [part])


def _add_result(run: Run, part: dict[str, Any], raw: Any) -> None:
    """Without the program's own additions. A file can forge a reminder, but then the tool's `raw` output has it too."""
    text = part["content"]
    if part.get("is_error") and text.startswith(_REJECTION):
        run.refused(identifier(part, "tool_use_id"))
        text = text.replace(_STOCK_ORDER, "")
    if _OPENS in text and raw is not None and _OPENS not in repr(raw):
        while text.rstrip().endswith(_CLOSES) and _OPENS in text:
            text = text.rpartition(_OPENS)[0]
    add_content(run, "user", [{**part, "content": text}])


def _time(stamp: Any) -> datetime | None:
    with suppress(TypeError, ValueError):
        return datetime.fromisoformat(stamp)
    return None
