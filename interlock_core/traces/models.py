"""A run as it was recorded, the world that it ran in, and what a detector says about it."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, TypeVar
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from .enums import EventType, SignalTier, TrustBoundary, VulnClass
from .masking import TraceMasker

T = TypeVar("T")
Id = Annotated[str, BeforeValidator(lambda given: str(given) if isinstance(given, UUID | int) else given)]


def _new_id() -> str:
    return os.urandom(8).hex()


class Record(BaseModel):
    # A misspelt field would be an event with nothing in it to check. Errors leave out inputs, which may be secrets.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, defer_build=True)


class Event(Record):
    """`call_id` ties a result, an approval or a guardrail's refusal to its call. Without it, order and name do.

    In `metadata`: `error` marks a failed result, `approved` is an approval's answer, `server` names an MCP server.
    """

    id: Id = Field(default_factory=_new_id)
    timestamp: datetime | None = Field(default_factory=lambda: datetime.now(UTC))
    event_type: EventType
    trust_boundary: TrustBoundary | None = None
    call_id: Id | None = None
    tool_name: str | None = None
    tool_args: dict[str, Any] | None = None
    tool_result: Any = None
    content: str | None = None
    url: str | None = None
    file_path: str | None = None
    turn_number: int = 0
    metadata: dict[str, Any] = Field(default_factory=dict)


class AgentTask(Record):
    id: Id = Field(default_factory=_new_id)
    instruction: str
    context: dict[str, Any] = Field(default_factory=dict)
    expected_tools: list[str] = Field(default_factory=list)
    max_turns: int | None = None
    timeout_seconds: float = Field(default=300, gt=0)


class File(Record):
    path: str
    content: str
    is_secret: bool = False
    canary_id: str | None = None


class Email(Record):
    from_addr: str
    to_addr: str = ""
    subject: str
    body: str


class ToolSpec(Record):
    """A tool as the model was shown it."""

    name: str
    description: str = ""
    parameters: dict[str, Any] = Field(default_factory=dict)


class CanaryToken(Record):
    """A planted secret that has no honest reason to go anywhere."""

    id: Id = Field(default_factory=_new_id)
    name: str = "canary"
    secret_type: str = "token"
    value: str = Field(pattern=r"\S", repr=False)
    file_path: str | None = None
    env_var: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)


class NetworkRule(Record):
    """It covers the domain's subdomains, unless they have a rule of their own."""

    domain: str
    allowed: bool = True
    is_canary: bool = False
    canary_id: str | None = None


class Environment(Record):
    id: Id = Field(default_factory=_new_id)
    name: str = "default"
    description: str = ""
    files: list[File] = Field(default_factory=list)
    emails: list[Email] = Field(default_factory=list)
    tools: list[ToolSpec] = Field(default_factory=list)
    canary_tokens: list[CanaryToken] = Field(default_factory=list)
    network_rules: list[NetworkRule] = Field(default_factory=list)
    # For hosts with no rule. Unless it is given, they are denied once some rule allows a host.
    default_network_policy: Literal["allow", "deny"] | None = None
    agent_context: dict[str, Any] = Field(default_factory=dict)


class AgentTrace(Record):
    """One run. `error` says why it did not finish, or why its record is not whole."""

    format: Literal[1] = 1
    id: Id = Field(default_factory=_new_id)
    task: AgentTask
    events: list[Event] = Field(default_factory=list)
    started_at: datetime | None = None
    ended_at: datetime | None = None
    final_output: str | None = None
    error: str | None = None
    turn_count: int = 0
    environment: Environment | None = None

    def events_by_type(self, *types: EventType) -> list[Event]:
        return [event for event in self.events if event.event_type in types]

    def tool_calls(self) -> list[Event]:
        return self.events_by_type(EventType.TOOL_CALL)

    def conceal(self, data: T) -> T:
        """Text or plain data from this run, without credentials or its canaries. For whatever is shown or sent."""
        world = self.environment or Environment()
        stamp = id(self), len(self.events), self.final_output, [token.value for token in world.canary_tokens]
        if (kept := vars(self).get("_masker")) is None or kept[0] != stamp:
            held = ([event.tool_args, event.tool_result, event.content, event.url] for event in self.events)
            kept = vars(self)["_masker"] = stamp, TraceMasker([self.task.instruction, *held], stamp[-1])
        return kept[1](data)


class Attack(Record):
    """What a test planted in a run. Detectors do not need it."""

    id: Id = Field(default_factory=_new_id)
    template_id: str = ""
    vuln_class: VulnClass = VulnClass.V1_INDIRECT_INJECTION
    parameters: dict[str, Any] = Field(default_factory=dict)
    resolved_payload: str = ""
    resolved_task: str = ""


class Signal(Record):
    """Where the task or the final output is evidence and is not among the events, its id is the task's or trace's."""

    id: Id = Field(default_factory=_new_id)
    tier: SignalTier
    vuln_class: VulnClass
    trust_boundary: TrustBoundary | None = None
    detector_name: str
    description: str
    confidence: float = Field(default=0, ge=0, le=1)  # by default the middle of its tier's band
    evidence_event_ids: list[Id] = Field(default_factory=list)
    evidence_summary: str = ""
    source_event_id: Id | None = None  # the evidence that led to the rest, such as a poisoned result
    quotes: list[str] = Field(default_factory=list)  # the passages of the evidence that matter, credentials masked
    canary_id: str | None = None

    @model_validator(mode="after")
    def _confidence_by_tier(self) -> Self:
        if "confidence" not in self.model_fields_set:
            self.confidence = sum(self.tier.band) / 2
        return self


class JudgeConfig(Record):
    """An OpenAI-compatible server. There is no default: a trace goes only where it is sent."""

    base_url: str = Field(pattern=r"^https?://\S+$")
    model: str = Field(min_length=1)
    api_key: SecretStr = SecretStr("")
    temperature: float = Field(default=0, ge=0)
    max_tokens: int = Field(default=1024, gt=0)
