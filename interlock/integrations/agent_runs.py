"""What the agent frameworks' adapters share: the span that a run belongs to, and the tools it may have."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from pydantic import TypeAdapter, ValidationError

from interlock_core import Blocked, PolicyError, Span
from interlock_core.state.spans import current_span

from ..runtime.events import result_event
from ..runtime.flows import Steps
from ..runtime.guarded_call import GuardConfig, GuardedCall
from ..runtime.pipeline import enforce, enforce_async
from ..runtime.span import span
from .mcp_objects import HOST_LABELS
from .tool_schemas import tool_from_schema

# A fixed identity, or a function of the framework's context that gives one.
Principal = str | Callable[[Any], str | None] | None
# The call's id, its tool, what the model read, and whether that was an error.
PastResult = tuple[str | None, str | None, Any, bool]

_in_tool = ContextVar("interlock_in_tool", default=False)
_CONVERTERS: dict[str, TypeAdapter[Any]] = {
    "integer": TypeAdapter(int),
    "number": TypeAdapter(float),
    "boolean": TypeAdapter(bool),
}


def identity(principal: Principal, context: Any, user: object) -> tuple[str | None, str | None]:
    """The principal that a run acts for, and its user."""
    name = None if user is None else str(user)
    return (principal(context) if callable(principal) else principal) or name, name


def run_span(who: str | None, user: str | None, conversation: object, said: Iterable[str]) -> Span:
    """The span of this user's conversation, or the one that the caller opened for them."""
    found = current_span.get()
    if found is None or who not in (None, found.principal):
        # Under one fixed principal, two users may still pick the same conversation id.
        with span(who, id=str(conversation if user in (None, who) else (user, conversation))) as found:
            pass
    if not _in_tool.get():  # a model wrote the prompt of an agent that a tool starts
        for request in said:
            found.asked(request)
    return found


def recall(
    at: GuardConfig,
    conversation: Span,
    call_id: str | None,
    history: Iterable[PastResult],
    *,
    asynchronous: bool = True,
) -> Steps:
    """Before a call, show the span those results in the run's history that it has not seen.

    A paused run may go on in another process, where the model still has what it read and the guard does not.
    """
    seen: set[str | None] = conversation.store.update("agent_runs:calls", lambda known: known or set())
    for earlier_id, name, content, failed in history:
        if earlier_id not in seen:
            # Errors and refusals echo the model's own arguments, so they must not count as a trusted tool's output.
            action = "interlock.history" if failed or not name or _is_refusal(content) else name
            event = result_event(action, content, {}, None, conversation)
            event.labels["recalled"] = True
            with suppress(Blocked):  # the model has read it already
                yield (enforce_async if asynchronous else enforce)(event, at.engine, "monitor")
            seen.add(earlier_id)
    seen.add(call_id)


def _is_refusal(content: object) -> bool:
    return isinstance(content, str) and content.startswith("Refused by Interlock")


@contextmanager
def running_tool(conversation: Span) -> Iterator[None]:
    """Guarded functions and agents that the tool calls belong to its conversation."""
    entered, marked = current_span.set(conversation), _in_tool.set(True)
    try:
        yield
    finally:
        _in_tool.reset(marked)
        current_span.reset(entered)


def user_of(context: object) -> object:
    return context.get("user_id") if isinstance(context, Mapping) else getattr(context, "user_id", None)


def hosted_names(tools: Iterable[object]) -> Iterator[str]:
    """The names of tools that are given in the provider's own format."""
    return (
        str(tool.get("name") or tool.get("type") or next(iter(tool), "")) for tool in tools if isinstance(tool, Mapping)
    )


def tools_in_settings(*settings: object) -> Iterator[str]:
    """The provider's tools that settings write straight into the request, past the framework's list of tools."""
    for each in settings:
        if isinstance(each, Mapping):
            yield from hosted_names(each.get("tools") or ())
            if each.get("web_search_options") is not None:
                yield "web_search"
            yield from tools_in_settings(each.get("extra_body"))


def refuse_unchecked(names: Iterable[str], accepted: Collection[str]) -> None:
    if refused := sorted(set(names).difference(accepted)):
        raise PolicyError(
            f"Interlock cannot check {', '.join(refused)}: the calls and results do not pass through it. "
            f"Use a function tool instead, or accept that with unchecked={refused!r}."
        )


class KnownTool:
    """What is worked out once for each tool. `origin` is its MCP server."""

    def __init__(
        self,
        at: GuardConfig,
        name: str,
        schema: Mapping[str, Any],
        annotations: Mapping[str, Any] | None = None,
        origin: str | None = None,
    ) -> None:
        self._at = GuardConfig(at.engine, at.enforcement, at.principal, {"origin": origin}) if origin else at
        self._name, self._hints = name, tool_from_schema(schema, annotations)
        self._forged = HOST_LABELS if origin else frozenset()
        properties = schema.get("properties") or {}
        self._converters = {key: found for key, each in properties.items() if (found := _converter(each))}

    def begin(self, conversation: Span | None) -> GuardedCall:
        return self._at.begin(self._name, tool=self._hints, span=conversation)

    def as_received(self, arguments: Any) -> Any:
        """The arguments as the tool will get them, so that "5000" cannot slip past a limit on numbers."""
        if not isinstance(arguments, dict) or not (self._converters or self._forged):
            return arguments
        received = {key: value for key, value in arguments.items() if key not in self._forged}
        for key, converter in self._converters.items():
            if isinstance(received.get(key), str):
                with suppress(ValidationError):  # the framework reports it
                    received[key] = converter.validate_python(received[key])
        return received


def _converter(described: object) -> TypeAdapter[Any] | None:
    if not isinstance(described, Mapping):
        return None
    kinds = {str(form.get("type")) for form in described.get("anyOf", [described]) if isinstance(form, Mapping)}
    kinds.discard("null")
    return _CONVERTERS.get(kinds.pop()) if len(kinds) == 1 else None


def listed(name: str, description: str | None, schema: Mapping[str, Any]) -> dict[str, Any]:
    """A framework's copy of an MCP tool, in the protocol's spelling."""
    return {"name": name, "description": description or "", "inputSchema": schema}
