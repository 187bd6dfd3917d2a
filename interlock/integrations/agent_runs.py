"""What the agent frameworks' adapters share: the span that a run belongs to, and the tools it may have."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from pydantic import TypeAdapter, ValidationError

from interlock_core import PolicyError, Span
from interlock_core.spans import current_span

from ..conversations import span
from ..passage import Checkpoint, Passage
from ..schemas import tool_from_schema
from .mcp_objects import HOST_LABELS

# A fixed identity, or a function of the framework's context that gives one.
Principal = str | Callable[[Any], str | None] | None

_in_tool = ContextVar("interlock_in_tool", default=False)
_CONVERTERS: dict[str, TypeAdapter[Any]] = {
    "integer": TypeAdapter(int),
    "number": TypeAdapter(float),
    "boolean": TypeAdapter(bool),
}


def run_span(principal: Principal, context: Any, user: object, conversation: object, said: Iterable[str]) -> Span:
    """The span of this user's conversation, or the one that the caller opened for them."""
    user = None if user is None else str(user)
    who = (principal(context) if callable(principal) else principal) or user
    found = current_span.get()
    if found is None or who not in (None, found.principal):
        # Under one fixed principal, two users may still pick the same conversation id.
        with span(who, id=str(conversation if user in (None, who) else (user, conversation))) as found:
            pass
    if not _in_tool.get():  # a model wrote the prompt of an agent that a tool starts
        for request in said:
            found.asked(request)
    return found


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
        at: Checkpoint,
        name: str,
        schema: Mapping[str, Any],
        annotations: Mapping[str, Any] | None = None,
        origin: str | None = None,
    ) -> None:
        self._at = Checkpoint(at.engine, at.enforcement, at.principal, {"origin": origin}) if origin else at
        self._name, self._hints = name, tool_from_schema(schema, annotations)
        self._forged = HOST_LABELS if origin else frozenset()
        properties = schema.get("properties") or {}
        self._converters = {key: found for key, each in properties.items() if (found := _converter(each))}

    def passage(self, conversation: Span | None) -> Passage:
        return self._at.passage(self._name, tool=self._hints, span=conversation)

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
