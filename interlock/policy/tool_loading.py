"""An agent's tools, read from a Python module or from an MCP listing."""

from __future__ import annotations

import inspect
import json
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from interlock_core import Tool

_DEEPEST_SCHEMA = 6
_NOT_TEXT = ("int", "float", "bool", "integer", "number", "boolean")


class ToolsetError(Exception):
    pass


@dataclass
class AgentTool:
    name: str
    arguments: dict[str, Any]  # made up, in the shape that the tool takes
    declared: Tool | None = None


def load_tools(source: str) -> list[AgentTool]:
    """`source` is a JSON file, or MODULE[:ATTRIBUTE] where MODULE is a name or a .py file."""
    tools = _from_json(source) if source.lower().endswith(".json") else _from_module(source)
    if not tools:
        raise ToolsetError(f"{source}: no tools were found in it")
    return tools


def load_object(source: str) -> Any:
    """What MODULE[:ATTRIBUTE] names, looked for in the working folder first."""
    name, colon, attribute = source.rpartition(":")
    if not colon or not attribute.isidentifier():
        name, attribute = source, ""
    folder, name = (os.path.dirname(name), Path(name).stem) if name.endswith(".py") else ("", name)
    sys.path.insert(0, os.path.abspath(folder))
    try:
        module = import_module(name)
        return getattr(module, attribute) if attribute else module
    except (Exception, SystemExit) as error:
        raise ToolsetError(f"{source}: cannot be imported: {type(error).__name__}: {error}") from error


def _from_json(path: str) -> list[AgentTool]:
    try:
        listing = json.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ToolsetError(f"{path}: cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ToolsetError(f"{path}: is not JSON in UTF-8: {error}") from None
    for key in "result", "tools":
        if isinstance(listing, dict):
            listing = listing.get(key, listing)
    if not isinstance(listing, list):
        raise ToolsetError(f'{path}: expected a list of tools, or an object with "tools"')
    return [_tool(item, f"{path}: tool {number}") for number, item in enumerate(listing, 1)]


def _from_module(source: str) -> list[AgentTool]:
    found = load_object(source)
    if inspect.ismodule(found):
        members = [item for name, item in vars(found).items() if not name.startswith("_")]
        marked = [item for item in members if hasattr(item, "interlock_tool") or _schema_of(item) is not None]
        own = [item for item in members if inspect.isfunction(item) and item.__module__ == found.__name__]
        return [_tool(item, source) for item in members if any(item is tool for tool in marked + own)]
    if isinstance(found, Mapping):
        return [_tool(item, source, str(name)) for name, item in found.items()]
    return [_tool(item, source) for item in (found if isinstance(found, Iterable) else [found])]


def _tool(item: Any, where: str, name: str | None = None) -> AgentTool:
    if isinstance(item, Mapping):
        item = item.get("function", item)  # as OpenAI nests it
        if isinstance(item, Mapping) and isinstance(item.get("name"), str):
            schema = item.get("inputSchema") or item.get("input_schema") or item.get("parameters") or {}
            return AgentTool(item["name"], _made_up(schema, schema) or {})
    elif (schema := _schema_of(item)) is not None:
        return AgentTool(item.name, _made_up(schema, schema) or {})
    elif callable(item):
        action, declared = getattr(item, "interlock_tool", (name or getattr(item, "__name__", "tool"), None))
        parameters = inspect.signature(item).parameters.values()
        return AgentTool(action, {each.name: _of_annotation(each.annotation) for each in parameters}, declared)
    raise ToolsetError(f"{where}: expected a function, or a tool with a name")


def _schema_of(item: Any) -> Mapping[str, Any] | None:
    """The JSON Schema of a framework's tool object."""
    if isinstance(item, type) or not isinstance(getattr(item, "name", None), str):
        return None
    for attribute in "inputSchema", "input_schema", "params_json_schema", "parameters":
        if isinstance(schema := getattr(item, attribute, None), Mapping):
            return schema
    return {"properties": args} if isinstance(args := getattr(item, "args", None), Mapping) else None


def _of_annotation(annotation: object) -> object:
    return 0 if getattr(annotation, "__name__", str(annotation).removesuffix(" | None")) in _NOT_TEXT else "text"


def _made_up(schema: Any, root: Any, depth: int = 0) -> Any:
    if not isinstance(schema, Mapping) or depth > _DEEPEST_SCHEMA:
        return "text" if depth else None
    if isinstance(reference := schema.get("$ref"), str):
        definitions = root.get("$defs") or root.get("definitions") or {}
        return _made_up(definitions.get(reference.rpartition("/")[2]), root, depth + 1)
    if isinstance(properties := schema.get("properties"), Mapping):
        return {key: _made_up(each, root, depth + 1) for key, each in properties.items()}
    if not depth:
        return None
    if isinstance(choices := schema.get("anyOf") or schema.get("oneOf"), list):
        return _made_up(choices[0], root, depth + 1)
    if "items" in schema:
        return [_made_up(schema["items"], root, depth + 1)]
    return 0 if schema.get("type") in _NOT_TEXT else "text"
