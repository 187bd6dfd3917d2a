"""Read and rebuild MCP's objects without the SDK: 1.x spells fields in camelCase, 2.x in snake_case, and some hosts
use plain dicts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from interlock_core import Tool
from interlock_core.arguments.forms import view_of

from .tool_schemas import tool_from_schema

HOST_LABELS = frozenset({"__origin__", "__schema__", "__attestation__", "__tools__"})


def field_of(node: Any, *spellings: str) -> Any:
    """The field under the first spelling that exists. Ask for snake_case first: FastMCP adds aliases that warn."""
    if node is None:
        return None
    is_mapping = type(node) is dict or isinstance(node, Mapping)
    for spelling in spellings:
        found = node.get(spelling, ...) if is_mapping else getattr(node, spelling, ...)
        if found is not ...:
            return found
    return None


def fields_of(node: Any) -> Mapping[str, Any]:
    """The fields of a dict or of an object. Any other value has none."""
    if type(node) is dict:
        return node
    views = [] if node is None else view_of(node)
    return views[0].content if views and isinstance(views[0].content, dict) else {}


def with_fields(node: Any, **changes: Any) -> Any:
    """A copy in the same type, with those of the changes for which it has a field."""
    if type(node) is dict:
        return {key: changes.get(key, item) for key, item in node.items()}
    view = view_of(node)[0]
    assert view.restore is not None  # only enums and open files lack one
    return view.restore({key: changes.get(key, item) for key, item in view.content.items()})


def without_labels(arguments: Any) -> Any:
    """Only the host may say which server a call goes to, or what that server has shown."""
    if isinstance(arguments, Mapping) and not HOST_LABELS.isdisjoint(arguments):
        return {key: item for key, item in arguments.items() if key not in HOST_LABELS}
    return arguments


def hints_of(tool: Any) -> Tool | None:
    annotations = field_of(tool, "annotations")
    claims = {
        "readOnlyHint": field_of(annotations, "read_only_hint", "readOnlyHint"),
        "destructiveHint": field_of(annotations, "destructive_hint", "destructiveHint"),
    }
    return tool_from_schema(field_of(tool, "input_schema", "inputSchema", "parameters"), claims)


def with_notice(result: Any, notice: str | None) -> Any:
    """The notice as a last block of text, in a result that is made of blocks."""
    if notice is None or not isinstance(content := field_of(result, "content"), list):
        return result
    block = {"type": "text", "text": notice}
    if hasattr(result, "model_validate"):  # the result's class knows the class of its blocks
        return with_fields(result, content=[*content, *result.model_validate({"content": [block]}).content])
    texts = [each for each in content if field_of(each, "text") is not None]
    return with_fields(result, content=[*content, with_fields(texts[0], text=notice) if texts else block])
