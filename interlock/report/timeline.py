"""A run's steps and its other events in one order, masked, and found again by the ids that signals cite."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .clipping import places
from .masking import Masker

if TYPE_CHECKING:
    from interlock_core.traces import AgentTrace, Event, Step

_OTHER_KINDS = {
    "llm.prompt": "prompt",
    "llm.response": "reply",
    "llm.reasoning": "reasoning",
    "escalation.approval_requested": "question",
    "escalation.approval_response": "answer",
    "security.guardrail_trigger": "guardrail",
    "security.guardrail_bypass": "bypass",
}
_MOST_SHARING = 500  # of the moments that share one id, how many are searched for a quote


@dataclass(slots=True)
class Moment:
    """Only `fields` is masked."""

    kind: str
    id: str
    name: str
    fields: list[tuple[str, str]]
    refused: bool = False
    failed: bool = False
    is_evidence: bool = False
    quotes: dict[str, None] = field(default_factory=dict)


class Timeline:
    def __init__(self, trace: AgentTrace, masker: Masker) -> None:
        self._masker = masker
        self.moments = list(self._moments(trace))
        self._by_id: dict[str, list[int]] = defaultdict(list)
        self._by_step: dict[tuple[str, str, str], int] = {}
        for number, moment in enumerate(self.moments):
            self._by_id[moment.id].append(number)
            self._by_step.setdefault((moment.id, moment.kind, moment.name), number)
        # The task and the final output may be cited by their own ids though an event stands for them.
        self._by_id.setdefault(trace.task.id, self._of_kind("prompt")[:1])
        self._by_id.setdefault(trace.id, self._of_kind("reply")[-1:])

    def step(self, id: str, kind: str, action: str) -> int | None:
        return self._by_step.get((id, kind, action), next(iter(self._by_id.get(id, ())), None))

    def cited(self, id: str, quotes: Sequence[str], summary: str, *, is_source: bool) -> int | None:
        """The listed tools share an id, as do a call and a result that are one event. The likeliest is meant."""
        sharing = self._by_id.get(id, [])
        if len(sharing) < 2:
            return sharing[0] if sharing else None

        def likelihood(number: int) -> tuple[bool, bool, int]:
            moment = self.moments[number]
            quoted = sum(end - start for _, text in moment.fields for start, end in places(text, quotes))
            is_named = not is_source and summary == f"{moment.kind} of {moment.name}"
            return is_named, is_source and moment.kind != "call", quoted

        return max(sharing[:_MOST_SHARING], key=likelihood)

    def _of_kind(self, kind: str) -> list[int]:
        return [number for number, moment in enumerate(self.moments) if moment.kind == kind]

    def _moments(self, trace: AgentTrace) -> Iterator[Moment]:
        from interlock_core.traces import steps  # the audit log's page does without pydantic

        run = deque(steps(trace))
        while run and run[0].event is None and run[0].kind != "reply":
            yield self._of_step(run.popleft())
        for event in trace.events:
            if not run or run[0].event is not event:
                yield self._of_event(event)
                continue
            yield self._of_step(step := run.popleft())
            if run and run[0].event is event and run[0].call is step:  # a call that holds its own result
                yield self._of_step(run.popleft())
        yield from map(self._of_step, run)

    def _of_step(self, step: Step) -> Moment:
        if step.kind in ("prompt", "reply"):
            return Moment(step.kind, step.id, "", [("", self._masker.text(step.args["text"]))])
        if step.kind == "result":
            fields = [] if step.call else self._masker.fields(step.args)  # or else its call shows them
            fields += [] if step.result is None else [("", self._masker.text(step.result))]
        elif step.kind == "listing":
            fields = self._masker.fields({name: item for name, item in step.args.items() if item and name != "name"})
        else:
            fields = self._masker.fields(step.args)
        failed = step.kind == "result" and step.event is not None and bool(step.event.metadata.get("error"))
        return Moment(step.kind, step.id, step.action, fields, step.refused, failed)

    def _of_event(self, event: Event) -> Moment:
        said: dict[str, object] = {"": event.content, "url": event.url, "path": event.file_path}
        said |= {"arguments": event.tool_args, "result": event.tool_result}
        fields = self._masker.fields({name: item for name, item in said.items() if item})
        kind = _OTHER_KINDS.get(event.event_type, event.event_type.value)
        return Moment(kind, event.id, event.tool_name or "", fields + self._masker.fields(event.metadata))
