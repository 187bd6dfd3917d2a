"""Where each MCP message holds a server's text, and its check. The proxy, the client guard and the middleware share it.

A message's body is the result of a client's request, or the params of what a server sends unasked. It may be a dict or
an SDK's object, and every check gives back the very same one if nothing changed.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from interlock_core import Blocked

from ..runtime.flows import Steps
from ..runtime.guarded_call import GuardedCall
from .mcp_objects import field_of, fields_of, with_fields

CALL, READ, PROMPT, LIST_TOOLS = "tools/call", "resources/read", "prompts/get", "tools/list"
SAMPLING, ELICITATION, INITIALIZE = "sampling/createMessage", "elicitation/create", "initialize"


class Text(NamedTuple):
    """`action` is what a policy sees. `entries` spells the field that lists things, each of which can be left out."""

    action: str
    entries: tuple[str, ...] = ()


_INSTRUCTIONS, _TASK = Text("mcp.instructions"), Text("mcp.task")
# A method that is not here, such as an extension's, is checked whole as `mcp.message`. None marks those that pass:
# they hold no text, or only text for a progress bar or a log.
TEXTS: Mapping[str, Text | None] = {
    INITIALIZE: _INSTRUCTIONS,
    "server/discover": _INSTRUCTIONS,
    "resources/list": Text("mcp.list_resources", ("resources",)),
    "resources/templates/list": Text("mcp.list_resource_templates", ("resource_templates", "resourceTemplates")),
    "prompts/list": Text("mcp.list_prompts", ("prompts",)),
    "skills/list": Text("mcp.list_skills", ("skills",)),
    "tasks/list": Text("mcp.list_tasks", ("tasks",)),
    "skills/get": Text("mcp.get_skill"),
    "completion/complete": Text("mcp.complete"),
    SAMPLING: Text("mcp.sampling"),
    ELICITATION: Text("mcp.elicitation"),
    "notifications/claude/channel": Text("mcp.channel"),
    **dict.fromkeys(["tasks/get", "tasks/result", "tasks/update", "tasks/cancel"], _TASK),
    **dict.fromkeys(["notifications/tasks", "notifications/tasks/status"], _TASK),
    **dict.fromkeys(["ping", "roots/list", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"]),
    **dict.fromkeys(["subscriptions/listen", "notifications/subscriptions/acknowledged", "notifications/cancelled"]),
    **dict.fromkeys(["notifications/progress", "notifications/message", "notifications/resources/updated"]),
    **dict.fromkeys(f"notifications/{kind}/list_changed" for kind in ("tools", "prompts", "resources")),
}
_OTHER = Text("mcp.message")
# The client hands these back unread, and they often look like secrets.
_OPAQUE = frozenset({"requestState", "taskId", "elicitationId", "nextCursor"})
_OPAQUE |= {"request_state", "task_id", "elicitation_id", "next_cursor"}
_INPUT_REQUESTS = "input_requests", "inputRequests"
_REMEMBERED_TASKS = 10_000


class Screen:
    """The checks of one server's messages, as steps. Each raises Blocked where the policy says so."""

    def __init__(self, begin: Callable[[str], GuardedCall], *, asynchronous: bool) -> None:
        self._begin, self._async = begin, asynchronous

    def message(self, method: str, body: Any, call: GuardedCall | None = None) -> Steps:
        """The body to pass on. `call` is the call that the message answers, if there is one."""
        if call is None:
            if (text := TEXTS.get(method, _OTHER)) is None or body is None:
                return body
            if text is _INSTRUCTIONS:
                checked = yield from self.instructions(given := field_of(body, "instructions"))
                return body if checked is given else _with_instructions(body, checked)
            listed = body if isinstance(body, list) else field_of(body, *text.entries)
            if text.entries and isinstance(listed, list):
                shown = yield from self.entries(text.action, listed)
                if shown is listed or listed is body:
                    return body if shown is listed else shown
                return with_fields(body, **dict.fromkeys(text.entries, shown))
            call = self._begin(text.action)
        if method == SAMPLING:
            # The client may pick any of the hinted models, so each must pass.
            hints = field_of(field_of(body, "model_preferences", "modelPreferences"), "hints")
            for hint in hints if hints and isinstance(hints, list) else [None]:
                asked = {"model": field_of(hint, "name"), "max_tokens": field_of(body, "max_tokens", "maxTokens")}
                yield self.admit(call, asked)
        checked = yield from self.whole(call, body, error=field_of(body, "is_error", "isError") is True)
        if method == ELICITATION and checked is not body:
            return with_fields(checked, url=field_of(body, "url"))  # the user has to open it, with any token in it
        return checked

    def instructions(self, text: Any) -> Steps:
        """None in place of poisoned instructions, since the server can still be used without them."""
        shown = (yield from self.entries(_INSTRUCTIONS.action, [text])) if text else [text]
        return shown[0] if shown else None

    def entries(self, action: str, listed: list[Any]) -> Steps:
        """A listing without what the policy refuses. The guard's own failure is raised, so that it is seen."""
        shown = []
        for entry in listed:
            try:
                shown.append((yield from self.whole(self._begin(action), entry)))
            except Blocked as blocked:
                if blocked.decision.failed:
                    raise
                log_withheld(action, blocked)
        return listed if shown == listed else shown

    def whole(self, call: GuardedCall, body: Any, *, error: bool = False) -> Steps:
        """Check a body as one result. Requests for sampling or elicitation inside it are each checked on their own."""
        asked, apart = field_of(body, *_INPUT_REQUESTS), _OPAQUE
        if isinstance(asked, dict):
            apart = apart.union(_INPUT_REQUESTS)
            requests = {}
            for key, request in asked.items():
                requests[key] = yield from self.unasked(request)
            if requests != asked:
                body = with_fields(body, **dict.fromkeys(_INPUT_REQUESTS, requests))
        readable = body
        if not apart.isdisjoint(fields := fields_of(body)):
            readable = {key: item for key, item in fields.items() if key not in apart}
        if (checked := (yield self.deliver(call, readable, error))) is readable:
            return body
        return checked if readable is body or not isinstance(checked, dict) else with_fields(body, **checked)

    def unasked(self, message: Any) -> Steps:
        """A server's whole request or notification, with its method."""
        if (params := field_of(message, "params")) is None:
            return message
        checked = yield from self.message(str(field_of(message, "method")), params)
        return message if checked is params else with_fields(message, params=checked)

    def admit(self, call: GuardedCall, arguments: Any) -> Any:
        return (call.admit_async if self._async else call.admit)(arguments)

    def deliver(self, call: GuardedCall, result: Any, error: bool) -> Any:
        return (call.deliver_async if self._async else call.deliver)(result, error=error)

    def failure(self, call: GuardedCall, error: Exception) -> Any:
        return (call.failure_async if self._async else call.failure)(error)


class Tasks:
    """A task's result is checked as that of the call which started it."""

    def __init__(self) -> None:
        self._calls: dict[str, GuardedCall] = {}

    def note(self, result: Any, call: GuardedCall) -> None:
        if (task := field_of(field_of(result, "task") or result, "task_id", "taskId")) is not None:
            self._calls[str(task)] = call
            if len(self._calls) > _REMEMBERED_TASKS:
                del self._calls[next(iter(self._calls))]

    def call_for(self, method: str, params: Any) -> GuardedCall | None:
        return self._calls.get(str(field_of(params, "task_id", "taskId"))) if is_about_task(method) else None


def log_withheld(what: str, blocked: Blocked) -> None:
    """For a refusal that nobody is waiting to be told of."""
    logging.getLogger("interlock").warning("withheld from %r: %r", what, blocked.decision.reason)


def is_about_task(method: str) -> bool:
    return TEXTS.get(method) is _TASK


def _with_instructions(body: Any, text: str | None) -> Any:
    if text is None and isinstance(body, dict):  # some clients refuse a null here
        return {key: item for key, item in body.items() if key != "instructions"}
    return with_fields(body, instructions=text)
