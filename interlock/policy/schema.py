"""The shape of a policy file. Anything that it does not know is an error, never ignored."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from inspect import signature
from typing import Annotated, Any, Literal, Self, get_args, get_type_hints

import regex
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from interlock_core import ARGUMENTS, Effect, PolicyError, Role, ToolNames

from .._suggest import suggestion
from .controls import Channel


def _no_escape(path: str) -> str:
    if min(path) < " ":
        raise ValueError(f"{path!r} holds a control character; put it in 'single quotes', where \\ stays as written")
    return path


Text = Annotated[str, Field(pattern=r"\S")]
PathName = Annotated[Text, AfterValidator(_no_escape)]
Texts = Annotated[list[Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
ToolName = Annotated[str, AfterValidator(lambda name: next(iter(ToolNames([name]))))]
VerdictName = Literal["block", "ask", "rewrite", "warn", "monitor"]
Positive = Annotated[int, Field(gt=0, strict=True)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", use_enum_values=True)


class _Limits(_Table):
    max_bytes: Positive | None = None
    max_depth: Positive | None = None


class _DetectorSettings(BaseModel):
    model_config = ConfigDict(extra="allow")  # the rest are checked against the factory's parameters
    verdict: VerdictName | None = None


class _Tool(_Table):
    effects: list[Effect] = []
    roles: dict[str, Role] = {}

    @model_validator(mode="after")
    def _only_roles_of_arguments(self) -> Self:
        for key, role in self.roles.items():
            if role not in ARGUMENTS:
                raise ValueError(f"the argument {key!r} cannot have the role {role!r}")
        return self


class _Exception(_Table):
    detector: Text
    tool: ToolName | None = None
    argument: Text | None = None
    path: PathName | None = None
    host: Text | None = None
    value: Text | None = None
    digest: Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")] | None = None
    reason: str = ""

    @model_validator(mode="after")
    def _narrow(self) -> Self:
        if not (self.tool or self.argument or self.path or self.host or self.value or self.digest):
            raise ValueError(
                "an exception needs a tool, argument, path, host or value (or a value's digest); "
                "to drop a detector, use `remove`"
            )
        return self


class _Rule(_Table):
    id: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    keywords: Texts = []
    pattern: Text | None = None
    roles: Annotated[list[Role], Field(min_length=1)] = []
    tools: Annotated[Texts, Field(min_length=1)] = []
    verdict: VerdictName = "block"
    reason: str = ""
    mask: str = ""

    @model_validator(mode="after")
    def _matches_something(self) -> Self:
        if not self.keywords and not self.pattern:
            raise ValueError("a rule needs keywords or a pattern")
        if "\b" in (self.pattern or ""):
            raise ValueError("the pattern holds a backspace; put it in 'single quotes', where \\b stays as written")
        if (self.pattern or "").endswith("\n") and not regex.match(r"\s*\(\?\w*x", self.pattern or ""):
            raise ValueError("the pattern ends with a line break; close its quotes on the same line, or write '\\n'")
        try:
            regex.compile(self.pattern or "")
        except regex.error as error:
            raise ValueError(f"the pattern is not a regular expression: {error}") from None
        return self


class _Policy(_Table):
    extends: Texts = []
    add: Texts = []
    remove: Texts = []
    state: PathName | None = None
    keys: PathName | None = None
    audit: PathName | None = None
    approver: Channel | None = None
    approval_timeout: Annotated[float, Field(ge=0, strict=True, allow_inf_nan=False)] | None = None
    packs: Texts = []
    hooks: Texts = []
    matcher: Text | None = None
    limits: _Limits = _Limits()
    detectors: dict[str, _DetectorSettings] = {}
    tools: dict[ToolName, _Tool] = {}
    exceptions: list[_Exception] = []
    rules: list[_Rule] = []


_TABLES: dict[str | int, type[BaseModel]] = {
    "limits": _Limits,
    "tools": _Tool,
    "exceptions": _Exception,
    "rules": _Rule,
}
_CHOICES = {
    "verdict": get_args(VerdictName),
    "approver": get_args(Channel),
    "effects": list(Effect),
    "roles": list(Role),
}


def validate(path: str, policy: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return _Policy.model_validate(policy).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise PolicyError("\n".join(f"{path}: {_explain(fault)}" for fault in error.errors())) from None


def _explain(fault: Mapping[str, Any]) -> str:
    place = fault["loc"]
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
    if fault["type"] == "extra_forbidden":
        return f"{key}: {_unknown_key(place[-1], (_TABLES[place[0]] if len(place) > 1 else _Policy).model_fields)}"
    if fault["type"] in ("enum", "literal_error"):
        choices = next(_CHOICES[step] for step in reversed(place) if step in _CHOICES)
        return f"{key}: {fault['input']!r} is not allowed{suggestion(str(fault['input']), map(str, choices))}"
    return f"{key}: {fault['msg'].removeprefix('Value error, ')}"


def _unknown_key(key: str, known: Any) -> str:
    if key in _Policy.model_fields and "did you mean" not in suggestion(key, known):
        return f"unknown key here; `{key}` belongs at the top of the file, above every [table]"
    return f"unknown key{suggestion(key, known)}"


def validate_parameters(where: str, factory: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A detector's parameters, checked against its factory's signature."""
    known, hints = signature(factory).parameters, get_type_hints(factory)
    checked = {}
    for key, value in given.items():
        if key not in known:
            raise PolicyError(f"{where}.{key}: {_unknown_key(key, [*known, 'verdict'])}")
        # As JSON, so that an array serves for any collection, while "5" is still no number.
        adapter: TypeAdapter[Any] = TypeAdapter(list[hints.get(key, Any)], config={"arbitrary_types_allowed": True})  # type: ignore[arg-type, misc]
        try:
            (checked[key],) = adapter.validate_json(json.dumps([value], default=str), strict=True)
        except ValidationError as error:
            raise PolicyError(f"{where}.{key}: {error.errors()[0]['msg']}") from None
    return checked
