"""MCP's params and results as the guard's events. Each check gives back the very same object if nothing changed."""

from __future__ import annotations

import logging
from typing import Any

from interlock_core import Blocked, Event, Span, Tool

from ...enforcement import enforce
from ...passage import Checkpoint, Passage
from ...process import Engine
from ...tool_checks import enforce_tool_listing
from ..mcp_listings import HiddenTools
from ..mcp_objects import hints_of, without_labels
from .wire import Message, UnreadableError

CALL, READ, PROMPT, SAMPLING = "tools/call", "resources/read", "prompts/get", "sampling/createMessage"
LISTS = {"resources/list": "resources", "resources/templates/list": "resourceTemplates", "prompts/list": "prompts"}
# The client hands these back unread, and they often look like secrets.
_OPAQUE = frozenset({"requestState", "taskId"})

log = logging.getLogger("interlock")


class Checks:
    """One connection: one server, one span. Every method raises Blocked where the policy says so."""

    def __init__(self, engine: Engine, server: str) -> None:
        self._engine, self._server, self._span = engine, server, Span()
        self._checkpoint = Checkpoint(engine, labels={"origin": server})
        self._hints: dict[str, Tool | None] = {}
        self._hidden = HiddenTools()
        self.schemas: dict[str, Any] = {}

    def passage(self, action: str) -> Passage:
        return self._checkpoint.passage(action, tool=self._hints.get(action), span=self._span)

    def connect(self, uri: str) -> None:
        event = Event("mcp.connect", {"uri": uri}, "connect", span=self._span, labels={"origin": self._server})
        enforce(event, self._engine, "blocking")

    def tools(self, listed: list[Message]) -> list[Message]:
        """Those of a whole listing to show."""
        passed = enforce_tool_listing(self._server, listed, engine=self._engine, span=self._span)
        shown = self._hidden.review(listed, passed)
        self.schemas = {tool["name"]: tool.get("inputSchema") for tool in shown}
        self._hints = {tool["name"]: hints_of(tool) for tool in shown}
        return shown

    def request(self, method: str, params: Message) -> tuple[Passage, Message]:
        """The params to send for a tool call, a resource read or a prompt request."""
        key = "uri" if method == READ else "name"
        name, given = params.get(key), params.get("arguments")
        if type(name) is not str or not isinstance(given, dict | None):
            raise UnreadableError(f"its {key} must be a string, and its arguments an object")
        arguments = without_labels(given := given or {})
        if method == CALL:
            if name in self._hidden:
                reason = "this tool is hidden, because its description is unsafe or has changed. Tell the user."
                self.passage(name).refuse(reason, "mcp_proxy")
            passage = self.passage(name)
            arguments = passage.admit(arguments)
        elif method == READ:
            passage = self.passage("mcp.read_resource")
            name = passage.admit({"uri": name})["uri"]
        else:
            passage = self.passage("mcp.get_prompt")
            admitted = passage.admit({"name": name, "arguments": arguments})
            name, arguments = admitted["name"], admitted["arguments"]
        if name != params[key]:
            params = {**params, key: name}
        return passage, params if arguments == given else {**params, "arguments": arguments}

    def result(self, passage: Passage, result: Message) -> Message:
        """Also a task's state, or the newer protocol's request for input, which is where it asks for sampling."""
        asked = _object(result.get("inputRequests"))
        samplings = {
            key: {**request, "params": checked}
            for key, request in asked.items()
            if _object(request).get("method") == SAMPLING
            and (checked := self.sampling(params := _object(request.get("params")))) is not params
        }
        if samplings:
            result = {**result, "inputRequests": asked | samplings}
        return _delivered(passage, result, result.get("isError") is True)

    def error(self, passage: Passage, error: Message) -> Message:
        return _delivered(passage, error, True)

    def sampling(self, params: Message) -> Message:
        """The client may pick any of the hinted models, so each must pass."""
        passage, hints = self.passage("mcp.sampling"), _object(params.get("modelPreferences")).get("hints")
        models = [_object(hint).get("name") for hint in hints] if isinstance(hints, list) else []
        for model in models or [None]:
            passage.admit({"model": model, "max_tokens": params.get("maxTokens")})
        return _delivered(passage, params, False)

    def greeting(self, result: Message) -> Message:
        """A server with poisoned instructions can still be used, without them."""
        if not (instructions := result.get("instructions")):
            return result
        try:
            checked = self.passage("mcp.instructions").deliver(instructions)
        except Blocked as blocked:
            _hide("the server's instructions", blocked)
            return {key: value for key, value in result.items() if key != "instructions"}
        return result if checked is instructions else {**result, "instructions": checked}

    def entries(self, key: str, result: Message) -> Message:
        """A page of resources or prompts, without those whose descriptions are poisoned."""
        if not isinstance(listed := result.get(key), list):
            raise UnreadableError(f"its {key} are not a list")
        shown = []
        for entry in listed:
            try:
                checked = self.passage(f"mcp.list_{key}").deliver(entry)
            except Blocked as blocked:
                _hide(f"one of the server's {key}", blocked)
            else:
                shown.append(checked)
        return result if shown == listed else {**result, key: shown}


def _delivered(passage: Passage, body: Message, error: bool) -> Message:
    readable = body if _OPAQUE.isdisjoint(body) else {key: body[key] for key in body if key not in _OPAQUE}
    if (checked := passage.deliver(readable, error=error)) is readable:
        return body
    if not isinstance(checked, dict):  # a rule put something else in place of the whole
        return text_result(str(checked), error)
    return checked | {key: body[key] for key in _OPAQUE if key in body}


def _hide(what: str, blocked: Blocked) -> None:
    if blocked.decision.failed:
        raise blocked
    log.warning("hid %s: %r", what, blocked.decision.reason)


def _object(value: object) -> Message:
    return value if isinstance(value, dict) else {}


def text_result(text: str, error: bool) -> Message:
    """Newer clients require `resultType`, and older ones ignore it."""
    return {"content": [{"type": "text", "text": text}], "isError": error, "resultType": "complete"}


def with_notice(result: Message, notice: str) -> Message:
    """Adds the notice to a tool's result, a resource, a prompt or a finished task."""
    if isinstance(result.get("result"), dict):
        return {**result, "result": with_notice(result["result"], notice)}
    text = {"type": "text", "text": notice}
    forms = {
        "content": text,
        "contents": {"uri": "interlock://notice", "mimeType": "text/plain", "text": notice},
        "messages": {"role": "user", "content": text},
    }
    return result | {key: [*result[key], form] for key, form in forms.items() if isinstance(result.get(key), list)}
