"""The one path from an event to its outcome. Decorators and adapters only translate to and from it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from io import IOBase
from math import inf
from time import monotonic, perf_counter
from typing import Any, Literal, NoReturn

from interlock_core import Authority, Blocked, Decision, Event, PolicyEngine, Span, Tool, Verdict
from interlock_core.decisions import ALLOW
from interlock_core.rules import Replacement
from interlock_core.spans import current_span, implicit_span
from interlock_core.walk import SCALARS

from . import process
from .control.modes import NORMAL, Mode
from .control.oversight import APPROVAL_TIMEOUT, Oversight
from .process import Engine, Installation

Enforcement = Literal["blocking", "monitor"]
# Asked in the caller's own thread, in place of the installed approver. What it raises reaches the caller.
Approve = Callable[[Event, Decision], bool]

_REMEMBERED_TOOLS = 256
_LARGE, _ITEM = 32_000, 30  # characters, and what an item of a collection counts as
_NEEDS_APPROVAL = "This needs the user's approval."


def enforce(
    event: Event,
    engine: Engine | None,
    enforcement: str,
    approve: Approve | None = None,
    *,
    patience: float = inf,
    under: Installation | None = None,
) -> Decision:
    """The decision to go ahead with, which may carry a rewrite. Raises Blocked otherwise.

    `patience` shortens the wait for an approver, for a caller that will not wait longer itself. `under` takes
    the place of what is installed.
    """
    check = _Check(event, engine, enforcement, under)
    if check.evaluate():
        return ALLOW
    if approver := check.approver(approve, patience):
        from .approval import seek

        with _refunding(event):
            check.answer(seek(*approver, event, check.decision))
    return check.settle()


async def enforce_async(
    event: Event, engine: Engine | None, enforcement: str, approve: Approve | None = None
) -> Decision:
    check = _Check(event, engine, enforcement)
    if await check.off_loop(check.evaluate):
        return ALLOW
    if approver := check.approver(approve):
        from .approval import seek_async

        with _refunding(event):
            await check.off_loop(check.answer, await seek_async(*approver, event, check.decision))
    return await check.off_loop(check.settle)  # type: ignore[no-any-return]


def refuse(event: Event, engine: Engine | None, decision: Decision) -> NoReturn:
    """An adapter's own refusal, which is recorded like any other."""
    check = _Check(event, engine, "blocking")
    check.decision = decision
    check.settle()
    raise AssertionError("a refusal must stop the call")


class _Check:
    """One event's way: the mode, the rules, the approver, and then the record."""

    __slots__ = ("_blocking", "_engine", "_event", "_installed", "_oversight", "_seconds", "decision")

    def __init__(
        self, event: Event, engine: Engine | None, enforcement: str, under: Installation | None = None
    ) -> None:
        self._blocking = enforcement == "blocking"
        if not self._blocking:
            check_enforcement(enforcement)
        self._installed = under or process.installed
        self._event, self._engine = event, engine or self._installed.engine
        self._oversight: Oversight = getattr(self._engine, "oversight", None) or self._installed.oversight
        self._seconds, self.decision = 0.0, ALLOW
        event.setup = getattr(self._engine, "setup", event.setup)  # also for what never reaches the engine

    def evaluate(self) -> bool:
        """Decide, and say whether that is the end of it."""
        event, began = self._event, perf_counter()
        if event.phase == "call" and self._halted():
            return False
        relay = getattr(self._engine, "relay", None)  # a sidecar applies monitor mode itself
        decision = relay(event, "blocking" if self._blocking else "monitor") if relay else _verdict(event, self._engine)
        self.decision = decision
        if event.phase == "result" and not event.recorded and not (relay and decision.failed):
            # Nothing vouches for it, so it counts as the weakest.
            for span in event.conversation.lineage():
                span.origins.weakest = Authority.UNTRUSTED
        self._seconds = perf_counter() - began
        if not (self._blocking or relay) and decision.verdict is not Verdict.ALLOW:
            self.decision = Decision(observed=(*decision.observed, decision))
        return decision is ALLOW and not self._installed.watched and self._oversight.audit_path is None

    def _halted(self) -> bool:
        """The mode is the operator's own word, so it holds in monitor mode too."""
        if (standing := self._oversight.modes.current()) is NORMAL:
            return False
        if standing.mode is Mode.READ_ONLY:
            from .control.read_only import only_reads

            if only_reads(self._event):
                return False
        self.decision = standing.refusal()
        return True

    def approver(self, approve: Approve | None, patience: float = inf) -> tuple[Any, float, Oversight] | None:
        """Whom to wait for, if anyone. `approve` needs no waiting for, so it is asked here."""
        if self.decision.verdict is not Verdict.ASK:
            return None
        installed, oversight = self._installed, self._oversight
        if approve is not None:
            from .approval import answered

            with _refunding(self._event):
                self.answer(answered(self._event, self.decision, approve(self._event, self.decision)))
            return None
        timeouts = installed.approval_timeout, oversight.approval_timeout, APPROVAL_TIMEOUT
        timeout = next(each for each in timeouts if each is not None)
        approver = installed.approver or oversight.approver
        return approver and (approver, min(max(patience - self._seconds, 0), timeout), oversight)

    def answer(self, decision: Decision) -> None:
        self.decision = decision
        if not decision.stops and self._event.phase == "call":  # the mode may have changed during the wait
            self._halted()

    def settle(self) -> Decision:
        event, decision = self._event, self.decision
        try:
            for audit in self._oversight.audit_path and self._oversight.audit, self._installed.audit:
                if audit:
                    audit(event, decision)
        except Exception as error:
            failure = Decision.failure("audit", f"the decision could not be recorded: {_cause(error)}")
            if self._blocking or not decision.stops:
                decision = failure if self._blocking else Decision(observed=(*decision.observed, failure))
        for watcher in self._installed.watchers:
            watcher(event, decision, self._seconds)
        if decision is not ALLOW:
            _log(event, decision)
        if not decision.stops:
            return decision
        event.refund()
        if decision.verdict is Verdict.ASK and not decision.reason.endswith(_NEEDS_APPROVAL):
            decision = replace(decision, reason=f"{decision.reason} {_NEEDS_APPROVAL}")
        raise Blocked(decision, event.action)

    async def off_loop(self, step: Callable[..., Any], *args: Any) -> Any:
        """Run the step in a thread, if it may wait for a disk or a socket, or has much to read."""
        may_wait = self._oversight.may_wait or hasattr(self._installed.audit, "path") or hasattr(self._engine, "relay")
        if not (may_wait or _is_large(self._event.subject)):
            return step(*args)
        import asyncio
        import threading

        running, is_cancelled = threading.Lock(), False

        def run() -> Any:
            with running:
                return None if is_cancelled else step(*args)

        def refund() -> None:
            with running:  # a thread cannot be cancelled, so it may yet make a charge
                self._event.refund()

        try:
            return await asyncio.to_thread(run)
        except asyncio.CancelledError:
            is_cancelled = True
            threading.Thread(target=refund).start()
            raise


def _is_large(data: Any) -> bool:
    """Whether checking it may take more than a few milliseconds. Finding out takes microseconds."""
    pending, size = [data], 0
    while pending and size <= _LARGE:
        node = pending.pop()
        if isinstance(node, str | bytes | bytearray):
            size += len(node)
        elif type(node) not in SCALARS:
            inner = node if isinstance(node, Collection) else getattr(node, "__dict__", None)
            size += _LARGE + 1 if inner is None else _ITEM * len(inner)
            if inner is not None and size <= _LARGE:
                pending += inner.values() if isinstance(inner, Mapping) else inner
    return size > _LARGE


@contextmanager
def _refunding(event: Event) -> Iterator[None]:
    """A call that is cancelled or interrupted while it waits for approval will not run."""
    try:
        yield
    except BaseException:
        event.refund()
        raise


def check_enforcement(enforcement: str) -> None:
    if enforcement not in ("blocking", "monitor"):
        raise ValueError(f'enforcement must be "blocking" or "monitor", not {enforcement!r}')


def _verdict(event: Event, engine: Engine) -> Decision:
    try:
        decision = engine.evaluate(event)
    except Warning:
        raise
    except Exception as error:
        return Decision.failure(type(engine).__name__, f"the engine raised {type(error).__name__}")
    if decision is ALLOW or isinstance(decision, Decision):
        return decision
    return Decision.failure(type(engine).__name__, "the engine returned no Decision")


def _cause(error: Exception) -> str:
    """The model reads this, and the text of someone else's error may quote a secret."""
    from .control.anchors import Tampered

    if isinstance(error, Tampered):
        return str(error).rstrip(".")
    return getattr(error, "strerror", None) or type(error).__name__


def _log(event: Event, decision: Decision) -> None:
    import logging

    logger = logging.getLogger("interlock")
    for seen in decision.observed:  # nothing else shows these, so they are warnings
        logger.warning("would %s %s of %r: %r", seen.verdict.word, event.phase, event.action, seen.reason)
    if decision.reason:
        logger.info("%s %s of %r: %r", decision.verdict.word, event.phase, event.action, decision.reason)


def begin_call(
    action: str,
    arguments: Mapping[str, Any] | None,
    engine: Engine | None,
    enforcement: str,
    principal: str | None,
    span: Span | None,
    tool: Tool | None = None,
) -> tuple[dict[str, Any], Event | None]:
    """A copy of the arguments, and the event to enforce. Most calls wake nothing, and need none."""
    span = (current_span.get() or implicit_span(principal)) if span is None else _given(span)  # `span_for`, inlined
    args = arguments.copy() if type(arguments) is dict else _as_arguments(action, arguments, span, engine)
    if len(span.last_calls) >= _REMEMBERED_TOOLS:
        span.last_calls = {}
    span.last_calls[action] = args
    installed = process.installed
    engine = engine or installed.engine
    if type(engine) is PolicyEngine and not (installed.watched or tool) and engine.passes[span.informed](action, args):
        oversight = engine.oversight or installed.oversight
        if (oversight.audit_path is None and oversight.modes.normal_until > monotonic()) or oversight.lets_pass():
            if enforcement != "blocking":
                check_enforcement(enforcement)
            return args, None
    return args, Event(action, args, "call", principal or span.principal, span, None, tool)


def span_for(principal: str | None, span: Span | None) -> Span:
    return (current_span.get() or implicit_span(principal)) if span is None else _given(span)


def _given(span: object) -> Span:
    if not isinstance(span, Span):
        raise TypeError(f"span must be what `with interlock.span(id=...) as span` gives, not {span!r}")
    return span


def _as_arguments(action: str, arguments: object, span: Span, engine: Engine | None) -> dict[str, Any]:
    if arguments is None or isinstance(arguments, Mapping):
        return dict(arguments or {})
    reason = f"unchecked: a call's arguments must be a mapping of names to values, not a {type(arguments).__name__}."
    refuse(Event(action, principal=span.principal, span=span), engine, Decision.block(reason, "unchecked"))


def result_event(
    action: str, result: Any, arguments: Mapping[str, Any] | None, principal: str | None, span: Span | None
) -> Event:
    span = span_for(principal, span)
    args = span.last_calls.get(action, {}) if arguments is None else arguments
    return Event(action, args, "result", principal or span.principal, span, result)


def outcome(event: Event, decision: Decision) -> Any:
    """The arguments, result or listed tool to go ahead with."""
    if event.phase == "result":
        return event.result if decision.modified_result is None else decision.modified_result
    if (changes := decision.modified_args) is None:
        return event.args
    return dict(changes) if isinstance(changes, Replacement) else {**event.args, **changes}


def is_stream(result: object) -> bool:
    return isinstance(result, Iterator | AsyncIterator) and not isinstance(result, IOBase)


def enforce_result(event: Event, engine: Engine | None, enforcement: str) -> Any:
    if type(event.result) is not str and is_stream(event.result):
        from .streams import checked_stream

        return checked_stream(event, engine, enforcement)
    decision = enforce(event, engine, enforcement)
    return event.result if decision is ALLOW else outcome(event, decision)


async def enforce_result_async(event: Event, engine: Engine | None, enforcement: str) -> Any:
    if is_stream(event.result):
        return enforce_result(event, engine, enforcement)
    return outcome(event, await enforce_async(event, engine, enforcement))
