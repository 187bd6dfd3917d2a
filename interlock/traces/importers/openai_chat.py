"""OpenAI chat completions: the calls beside a message's content, and the messages that answer them."""

from __future__ import annotations

from typing import Any

from .building import Run, UnreadableError, given, identifier, needed

_KNOWN = frozenset({"tool_calls", "function_call", "tool_call_id"})


def add_calls(run: Run, message: dict[str, Any]) -> None:
    for call in given(message, "tool_calls", list):
        with run.reading("a tool call"):
            inner = given(call, "function", dict) or given(call, "custom", dict) or call
            arguments = next((inner[key] for key in ("arguments", "input", "args") if inner.get(key) is not None), None)
            run.calls(identifier(call, "id"), needed(inner, "name", str), arguments)
    if legacy := given(message, "function_call", dict):
        run.calls("", needed(legacy, "name", str), legacy.get("arguments"))
    # Calls under another framework's key would otherwise leave a run that looks clean.
    for key, value in message.items():
        if key not in _KNOWN and value and isinstance(value, list | dict) and "tool" in key.lower():
            raise UnreadableError(f"calls under {key!r:.40} are in a form that is not known")


def add_result(run: Run, message: dict[str, Any]) -> None:
    failed = bool(message.get("error") or message.get("is_error")) or message.get("status") == "error"
    result = message.get("content") or message.get("error") or message.get("content")
    run.returns(identifier(message, "tool_call_id"), result, name=given(message, "name", str), failed=failed)
