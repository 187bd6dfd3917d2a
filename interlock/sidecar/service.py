"""From a request to its reply, whichever way it came."""

from __future__ import annotations

import os
from typing import Any

from interlock_core import Blocked, Decision, Event, Span, Tool, Verdict, plain
from interlock_core.events.decision import ALLOW
from interlock_core.state.spans import implicit_span, resume_span

from ..hooks import checking, launcher
from ..integrations.mcp_listings import HiddenTools, name_of
from ..integrations.mcp_objects import hints_of
from ..runtime import installation
from ..runtime.enforce import enforce_tool_listing
from ..runtime.events import call_event, outcome, result_event
from ..runtime.notices import log_warning, notices
from ..runtime.pipeline import decide
from .requests import BadRequestError, Check, EventSpec, ListingSpec, SpanSpec, ToolSpec
from .wire import Message, reply_for, spec_of

MAX_NESTING = 32
_SURROUNDINGS = launcher.surroundings()

ALLOWED: Message = {"verdict": 0}


def answer(check: Check) -> Message:
    """Under the installed policy. Raises BadRequestError."""
    if ("event" in check) == ("listing" in check):
        raise BadRequestError("a request has either an event or a listing")
    enforcement = check.get("enforcement", "blocking")
    if (event := check.get("event")) is not None:
        return _event(event, enforcement, check.get("wait", 0))
    return _listing(check["listing"], enforcement)


def answer_hook(fields: str, given: str) -> Message:
    """Answer for a coding agent's hook, under the hook's own policy. If this declines, the hook answers by itself."""
    try:
        surroundings, cwd, *args = os.fsdecode(bytes.fromhex(fields)).split("\0")
        if surroundings != _SURROUNDINGS:
            raise ValueError("it is from another installation, or has other folders")
        status, said = checking.answer(args, bytes.fromhex(given), cwd, in_sidecar=True)
    except (ValueError, checking.NotHereError) as error:
        raise BadRequestError(f"hook: {error}") from None
    return {"answer": (bytes([status]) + said).hex()}


def span_in(spec: SpanSpec | None, principal: str | None, depth: int = 0) -> Span:
    if spec is None:
        return implicit_span(principal)
    if depth > MAX_NESTING:
        raise BadRequestError(f"spans are nested more than {MAX_NESTING} deep")
    parent = span_in(outer, principal, depth + 1) if (outer := spec.get("parent")) else None
    owner = spec.get("principal") or (parent.principal if parent else principal)
    span = resume_span(owner, spec["id"], implicit=spec.get("implicit", False))
    if len(spec) > 1:
        span.open(parent, spec.get("parent_principal"), None)
        for request in asked if isinstance(asked := spec.get("request"), list) else [asked]:
            if not isinstance(request, str | None):
                raise BadRequestError("a span's request must be text, or a list of texts")
            span.asked(request)
        if spec.get("has_read") and not span.has_read:
            _recover(span)
    return span


def _recover(span: Span) -> None:
    """The client has read something that this process has not seen. Unless the store has it, it is lost."""
    if (setup := getattr(installation.installed.engine, "setup", None)) is not None:
        span.share(setup)
    if not span.has_read:
        span.origins.forget()


def _event(spec: EventSpec, enforcement: str, wait: float) -> Message:
    action, principal, phase = spec["action"], spec.get("principal"), spec.get("phase", "call")
    tool = _tool(declared) if (declared := spec.get("tool")) else None
    span = span_in(spec.get("span"), principal)
    labels = spec.get("labels")
    if phase == "call":
        if "result" in spec:
            raise BadRequestError('an event with a result needs "phase": "result"')
        event = call_event(action, spec.get("args"), None, principal, span, labels, tool)
    elif phase == "result":
        event = result_event(action, spec.get("result"), spec.get("args"), principal, span, labels, tool)
    else:
        event = Event(action, spec.get("args", {}), phase, principal or span.principal, span, labels=dict(labels or ()))
    decision = decide(event, None, enforcement, max_wait=wait)
    if decision is ALLOW:
        return ALLOWED
    log_warning(event, decision)
    return reply_for(decision) | _rewrite(event, decision)


def _rewrite(event: Event, decision: Decision) -> Message:
    if decision.verdict is Verdict.BLOCK or (decision.modified_args is None and decision.modified_result is None):
        return {}
    return {"modified_result" if event.phase == "result" else "modified_args": plain(outcome(event, decision))}


def _listing(spec: ListingSpec, enforcement: Any) -> Message:
    principal, listed = spec.get("principal"), spec["tools"]
    if not all(isinstance(tool, dict) for tool in listed):
        raise BadRequestError("each of a listing's tools must be an object")
    where: dict[str, Any] = {"principal": principal, "span": span_in(spec.get("span"), principal)}
    try:
        with notices() as told:
            passed = enforce_tool_listing(
                spec["server"], listed, enforcement=enforcement, labels=spec.get("labels"), **where
            )
    except Blocked as blocked:
        return reply_for(blocked.decision)
    shown = HiddenTools().review(listed, passed)
    hints = {name_of(tool): spec_of(hint) for tool in shown if (hint := hints_of(tool))}
    return {**ALLOWED, "tools": shown, "hints": hints} | ({"notices": told} if told else {})


def _tool(spec: ToolSpec) -> Tool:
    try:
        return Tool(**spec)
    except ValueError as error:
        raise BadRequestError(f"tool: {error}") from None
