"""An ask that pauses a LangGraph task, and its answer.

LangGraph resumes a task by running it again from the start, and hands each `interrupt()` the answer at the same place
in a list. The second check may not ask, or may ask where the first did not, so the list cannot be read by place alone.
An ask therefore writes its question into the list, just before its answer. The list is saved with the checkpoint, so
any worker finds it there.
"""

from __future__ import annotations

import asyncio
from itertools import count
from typing import Any

from langgraph._internal._constants import (
    CONFIG_KEY_CHECKPOINTER,
    CONFIG_KEY_SCRATCHPAD,
    CONFIG_KEY_SEND,
    NULL_TASK_ID,
    RESUME,
)
from langgraph.config import get_config
from langgraph.types import interrupt

from interlock_core import Decision, Event

from ..runtime.guarded_call import GuardedCall

_QUESTION = "interlock_question"


def clear_spent_answer(*, asynchronous: bool) -> Any:
    """Call this when a task pauses, and await what it gives if `asynchronous`.

    LangGraph keeps an answer that named no interrupt in the checkpoint, even after it was used. A later
    `invoke(None)` would then give it to the next ask, as if the approver had.
    """
    settings = get_config()["configurable"]
    saver, root = settings.get(CONFIG_KEY_CHECKPOINTER), settings.get("checkpoint_map", {}).get("")
    if saver is None or root is None:
        return asyncio.sleep(0) if asynchronous else None
    config = {"configurable": {**settings, "checkpoint_ns": "", "checkpoint_id": root}}
    return (saver.aput_writes if asynchronous else saver.put_writes)(config, [(RESUME, None)], NULL_TASK_ID)


class Pause:
    """Made for one call, inside its task."""

    def __init__(self, call_id: str | None) -> None:
        settings = get_config()["configurable"]
        self._pad, self._send = settings[CONFIG_KEY_SCRATCHPAD], settings[CONFIG_KEY_SEND]
        self._call_id, self._approved = call_id, False

    def resumed(self, call: GuardedCall, arguments: Any) -> Any:
        """The arguments to go on with, which after an ask are those that the approver saw.

        Raises Blocked if the call was denied, and pauses again if it has no answer yet.
        """
        answers = self._pad.resume
        if not answers:
            return arguments
        self._seek(at := self._pad.interrupt_counter())
        if at >= len(answers) or not isinstance(asked := answers[at], dict) or _QUESTION not in asked:
            return arguments
        if (end := asked["answer_at"]) is not None:
            self._seek(end)
            interrupt(asked[_QUESTION])
            # The tool's own answers must follow ours, although some of them may have come first.
            answers[at : end + 1] = [{**asked, "answer_at": None}, answers[end], *answers[at + 1 : end]]
        self._seek(at + 2)
        self._send([(RESUME, answers)])
        if answers[at + 1] is not True:
            call.refuse(f"{asked[_QUESTION]['reason']} The approver declined.", asked["policy_id"])
        self._approved = True
        return asked[_QUESTION]["arguments"]

    def approve(self, event: Event, decision: Decision) -> bool:
        """Pauses the task, unless the call has been approved."""
        if self._approved:
            return True
        answers, at = self._pad.resume, self._pad.interrupt_counter()
        if (earlier := self._pad.get_null_resume(True)) is not None:
            answers.append(earlier)  # it answers the tool's own interrupt, and approves nothing
        question = {
            "tool": event.action,
            "arguments": dict(event.args),
            "reason": decision.reason,
            "tool_call_id": self._call_id,
        }
        answers.insert(at, {_QUESTION: question, "policy_id": decision.policy_id, "answer_at": len(answers) + 1})
        self._send([(RESUME, answers)])
        self._seek(len(answers))
        interrupt(question)
        return False  # a value that was waiting before the question was put is no answer to it

    def _seek(self, place: int) -> None:
        """Make the next `interrupt()` read this place. LangGraph's own counter can only advance."""
        object.__setattr__(self._pad, "interrupt_counter", count(place).__next__)
