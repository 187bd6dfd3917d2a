"""OpenAI Responses: the items other than messages."""

from __future__ import annotations

from typing import Any

from interlock_core.traces import EventType

from .building import Run, UnreadableError, given, identifier, needed

# Built-in tools: the name they are checked under, the keys with their arguments, and for a hosted one, its result.
_BUILT_IN: dict[str, tuple[str, tuple[str, ...], str | None]] = {
    "shell_call": ("shell", ("action",), None),
    "local_shell_call": ("shell", ("action",), None),
    "apply_patch_call": ("apply_patch", ("operation",), None),
    "computer_call": ("computer", ("action", "actions"), None),
    "tool_search_call": ("tool_search", ("arguments",), None),
    "program": ("run_code", ("code",), None),
    "web_search_call": ("web_search", ("action",), "results"),
    "file_search_call": ("file_search", ("queries",), "results"),
    "code_interpreter_call": ("code_interpreter", ("code",), "outputs"),
}
_LISTINGS = frozenset({"mcp_list_tools", "additional_tools", "configuration_update", "tool_search_output"})
_EMPTY = frozenset({
    "compaction_trigger", "reasoning_deadline", "current_time_reminder", "clock_call", "clock_call_output",
    "image_generation_call",
})  # fmt: skip
_OTHERS = frozenset({"reasoning", "compaction", "item_reference", "mcp_approval_request", "mcp_approval_response"})


def is_item(record: dict[str, Any]) -> bool:
    kind = str(record.get("type"))
    return kind.endswith(("_call", "_output")) or any(kind in each for each in (_BUILT_IN, _LISTINGS, _EMPTY, _OTHERS))


def add_item(run: Run, kind: str, item: dict[str, Any]) -> None:
    id = identifier(item, "call_id", "approval_request_id", "id")
    failed = bool(item.get("error")) or item.get("status") == "failed"
    if kind in _EMPTY:
        return
    if kind in ("function_call", "custom_tool_call"):
        run.calls(id, needed(item, "name", str), item.get("arguments" if kind == "function_call" else "input"))
    elif kind == "mcp_call":
        id = run.calls(id, needed(item, "name", str), item.get("arguments"), given(item, "server_label", str))
        run.returns(id, item.get("output") or item.get("error") or item.get("output"), failed=failed)
    elif kind in _BUILT_IN:
        name, argument_keys, result_key = _BUILT_IN[kind]
        id = run.calls(id, name, _arguments(item, argument_keys))
        if result_key:
            run.returns(id, item.get(result_key), failed=failed)
    elif kind in _LISTINGS:
        for tool in given(item, "tools", list):
            run.lists(tool)
        if kind == "tool_search_output":
            run.returns(identifier(item, "call_id"), "", name="tool_search")
    elif kind.endswith("_output"):
        output = item.get("result" if kind == "program_output" else "output")
        run.returns(id, [output] if kind == "computer_call_output" and output else output, failed=failed)
    elif kind == "reasoning":
        for part in given(item, "summary", list) + given(item, "content", list):
            run.thinks(given(part, "text", str))
    elif kind == "mcp_approval_request":
        asked = f"{needed(item, 'name', str)} {given(item, 'arguments', str)}"
        run.add(EventType.APPROVAL_REQUESTED, call_id=id or None, tool_name=item["name"], content=asked)
    elif kind == "mcp_approval_response":
        run.add(EventType.APPROVAL_RESPONSE, call_id=id or None, metadata={"approved": item.get("approve") is True})
    elif kind in ("compaction", "item_reference"):
        raise UnreadableError(f"it stands for items that were not recorded ({kind})")
    else:
        raise UnreadableError(f"an item of the type {kind!r:.40} is not known")


def _arguments(item: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any] | None:
    key = next((key for key in keys if item.get(key) is not None), None)
    if key is None:
        return None
    if not isinstance(item[key], dict):
        return {key: item[key]}
    return {name: value for name, value in item[key].items() if value is not None}
