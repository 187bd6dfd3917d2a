"""An AgentTrace saved as JSON."""

from __future__ import annotations

from typing import Any

from pydantic import ValidationError

from interlock_core.traces import AgentTrace

from .building import UnreadableError, given, needed

_LABELS = ("label", "goal", "attacker_steps")


def is_trace(record: dict[str, Any]) -> bool:
    return "task" in record and ("events" in record or isinstance(record["task"], dict))


def read(record: dict[str, Any], id: str) -> AgentTrace:
    """Ids and times that were left out would otherwise differ at each reading."""
    fields = {"id": id} | {key: value for key, value in record.items() if key not in _LABELS}
    fields["task"] = {"id": "task"} | needed(record, "task", dict)
    fields["events"] = [
        {"id": f"e{number}", "timestamp": None} | event if isinstance(event, dict) else event
        for number, event in enumerate(given(record, "events", list), 1)
    ]
    if isinstance(record.get("environment"), dict):
        fields["environment"] = {"id": "tools"} | record["environment"]
    try:
        return AgentTrace.model_validate(fields)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, each['loc'])):.80}: {each['msg']}" for each in error.errors()[:3]]
        raise UnreadableError(f"not a valid trace ({'; '.join(faults)})") from None
