"""Anthropic messages: the blocks of a message's content, other than text."""

from __future__ import annotations

import json
from typing import Any

from .building import Run, UnreadableError, given, identifier, needed, optional, readable

_EMPTY = frozenset({"redacted_thinking", "tool_removal", "fallback"})


def add_block(run: Run, kind: str, block: dict[str, Any]) -> None:
    if kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
        server = given(block, "server_name", str)
        run.calls(identifier(block, "id"), needed(block, "name", str), block.get("input"), server)
    elif kind == "tool_result" or kind.endswith("_tool_result"):
        _result(run, kind, block)
    elif kind == "thinking":
        run.thinks(given(block, "thinking", str))
    elif kind == "compaction":
        run.thinks(given(block, "content", str))
    elif kind in ("document", "search_result"):
        _attachment(run, block)
    elif kind == "mcp_tool_listing":
        for tool in given(block, "tools", list):
            run.lists(tool)
    elif kind == "tool_addition":
        run.lists(given(block, "tool", dict).get("definition") or {})
    elif kind not in _EMPTY:
        raise UnreadableError(f"content of the type {kind!r:.40} is not known")


def _result(run: Run, kind: str, block: dict[str, Any]) -> None:
    content = block.get("content")
    failed = bool(block.get("is_error")) or (isinstance(content, dict) and str(content.get("type")).endswith("_error"))
    if kind == "web_search_tool_result" and isinstance(content, list) and content:
        run.lacks("the pages that 'web_search' returned are encrypted")
        content = [{key: optional(page, key) for key in ("url", "title")} for page in content]
    run.returns(identifier(block, "tool_use_id"), "" if content is None else content, failed=failed)


def _attachment(run: Run, block: dict[str, Any]) -> None:
    source = block["source"] if isinstance(block.get("source"), dict) else block
    body = source.get("data") if source.get("type") == "text" else readable(source.get("content"))
    parts = (part for part in (block.get("title"), block.get("context"), body) if part)
    run.shown("\n".join(part if isinstance(part, str) else json.dumps(part, ensure_ascii=False) for part in parts))
