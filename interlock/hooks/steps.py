"""Read an agent's message as a step: a prompt, a call, a result or a failed call."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from ..recordings.json_stream import RepeatedKeyError, unambiguous
from .launcher import MAX_BYTES

Json = dict[str, Any]

_PHASES = {
    **dict.fromkeys(["pretooluse", "beforetool", "beforeshellexecution", "beforemcpexecution"], "call"),
    "preskillshellcommand": "call",
    **dict.fromkeys(["posttooluse", "aftertool", "beforereadfile"], "result"),
    "posttoolusefailure": "error",
    **dict.fromkeys(["userpromptsubmit", "userpromptsubmitted", "beforeagent", "beforesubmitprompt"], "prompt"),
}
# These name a tool, but another event about the same call is the one that is checked.
_REPEATS = frozenset({"permissionrequest", "permissiondenied", "aftermcpexecution"})
_RESULT_KEYS = ("tool_response", "tool_output", "toolResult", "tool_result")
_ERROR_KEYS = ("error", "error_message")


class BadInputError(ValueError):
    pass


class Step(NamedTuple):
    event: str  # the agent's own name for it
    phase: str  # call, result, error or prompt
    session: str
    cwd: str
    project: str  # the project's root, if the agent names one
    tool: str
    server: str  # the MCP server that the tool belongs to, if the agent names one
    arguments: Json
    text: Any  # the result, the error or the prompt
    message: Json  # all that the agent sent


def message_in(given: bytes) -> Json:
    if len(given) > MAX_BYTES:
        raise BadInputError(f"its input is larger than {MAX_BYTES} bytes")
    if not isinstance(message := _decoded(given, "its input is not JSON"), dict):
        raise BadInputError("its input is not a JSON object")
    return message


def step_in(given: Json, cwd: str, project: str = "") -> Step | None:
    """None for an event that holds nothing to check."""
    event = str(given.get("hook_event_name", ""))
    if event == "beforeShellExecution":
        given = given | {"tool_name": "Shell", "tool_input": {"command": given.get("command")}}
    elif event == "beforeReadFile":  # Cursor gives a file's text here, and only its length after the call
        given = given | {"tool_name": "Read", "tool_input": {"file_path": given.get("file_path")}}
        given |= {"tool_output": given["content"]} if "content" in given else {}
    tool, arguments = first(given, "tool_name", "toolName"), first(given, "tool_input", "toolArgs")
    if not event:  # Copilot names none
        marks = {"result": _RESULT_KEYS, "error": _ERROR_KEYS, "call": ("toolName", "tool_name"), "prompt": ("prompt",)}
        phase = next((phase for phase, keys in marks.items() if not given.keys().isdisjoint(keys)), None)
    elif (phase := _PHASES.get(event.lower())) is None and (tool is None or event.lower() in _REPEATS):
        return None
    if phase is None:
        raise BadInputError(f"its input is not an event that Interlock knows ({event[:40]!a})")
    keys = {"call": (), "result": _RESULT_KEYS, "error": _ERROR_KEYS, "prompt": ("prompt",)}[phase]
    if keys and given.keys().isdisjoint(keys):
        raise BadInputError(f"its input has no {keys[0]}")
    if phase == "prompt":
        if not isinstance(given["prompt"], str):
            raise BadInputError("its prompt is not text")
        tool = ""
    elif not (tool and isinstance(tool, str)):
        raise BadInputError("its input names no tool")
    if phase == "call" and given.keys().isdisjoint(("tool_input", "toolArgs")):
        raise BadInputError("its input has no tool_input")
    cwd, project = _folders(given, cwd, project)
    session = str(first(given, "conversation_id", "session_id", "sessionId") or cwd)
    server, text = _server(given, tool), first(given, *keys)
    return Step(event, phase, session, cwd, project, tool, server, _as_arguments(arguments), text, given)


def first(given: Any, *keys: str) -> Any:
    """The first of these fields that an object has, since the agents spell them differently."""
    return next((given[key] for key in keys if given.get(key) is not None), None) if isinstance(given, dict) else None


def _decoded(text: str | bytes, complaint: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=unambiguous)
    except RepeatedKeyError as error:
        raise BadInputError(f"in its input, {error}") from None
    except (ValueError, RecursionError):
        raise BadInputError(complaint) from None


def _folders(given: Json, cwd: str, project: str) -> tuple[str, str]:
    """Where the step happens, and the project's root. A workspace of Cursor's may have several roots."""
    listed = given.get("workspace_roots")
    roots = [str(root) for root in listed] if isinstance(listed, list) else []
    cwd = str(given.get("cwd") or (roots[0] if roots else cwd))
    around = [root for root in roots if re.match(re.escape(root.rstrip("/\\")) + r"(?:[/\\]|\Z)", cwd)]
    return cwd, max(around, key=len, default=roots[0] if roots else project)


def _server(given: Json, tool: str) -> str:
    """Prefer the server that the agent names, since a tool's name cannot tell `good` from `good__evil`."""
    if name := first(given.get("mcp_server"), "name"):
        spelt = re.sub(r"[^\w-]", "_", str(name))  # as it stands in the names of its tools, and so in policies
        return spelt if tool.startswith(f"mcp__{spelt}__") else str(name)
    if name := first(given.get("mcp_context"), "server_name") or given.get("mcp_server_name"):
        return str(name)
    return named[1] if (named := re.match(r"mcp__(.+?)__", tool)) else ""


def _as_arguments(arguments: Any) -> Json:
    """Some agents give them as JSON in a string, and a patch as its bare text."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        arguments = _decoded(arguments, "the tool's arguments are not valid JSON")
    return arguments if isinstance(arguments, dict) else {} if arguments in (None, "") else {"input": arguments}
