"""The shape of a request, on the socket and over HTTP. A key that it does not know is an error, never ignored."""

from typing import Annotated, Any, Literal, Required

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

_exact = with_config(ConfigDict(extra="forbid", strict=True))
Name = Annotated[str, Field(min_length=1, max_length=1000)]


@_exact
class SpanSpec(TypedDict, total=False):
    id: Required[Name]
    principal: Name | None
    parent_principal: Name | None
    request: Any  # text or a list of texts. As `str`, a prompt cut inside a surrogate pair would be refused
    parent: "SpanSpec | None"
    has_read: bool
    implicit: bool


@_exact
class ToolSpec(TypedDict, total=False):
    effects: list[str]
    roles: dict[str, str]
    hinted_effects: list[str]
    hinted_roles: dict[str, str]


class _Owned(TypedDict, total=False):
    principal: Name | None
    span: SpanSpec | None
    labels: dict[Any, Any]


@_exact
class EventSpec(_Owned, total=False):
    action: Required[Name]
    phase: Literal["call", "result", "listing", "connect"]
    args: dict[Any, Any]
    result: Any
    tool: ToolSpec | None


@_exact
class ListingSpec(_Owned, total=False):
    server: Required[Name]
    tools: Required[list[Any]]


@_exact
class Check(TypedDict, total=False):
    event: EventSpec
    listing: ListingSpec
    enforcement: Literal["blocking", "monitor"]
    wait: Annotated[float, Field(ge=0, le=86400)]


@_exact
class Request(Check, total=False):
    v: Required[int]
    id: Required[int | Name]
    hook: Annotated[list[str], Field(min_length=2, max_length=2)]  # from our own launcher


class BadRequestError(ValueError):
    """The request is well formed, and still makes no sense."""


validate = TypeAdapter(Request).validator.validate_python


def explain(error: ValidationError | Any) -> str:
    """Where each fault is, and never the input, which may hold a secret."""
    faults = (f"{'.'.join(str(step)[:40] for step in fault['loc'])}: {fault['msg']}" for fault in error.errors()[:5])
    return "; ".join(faults)
