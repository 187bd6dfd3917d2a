"""The one path from an event to its decision: the mode, the rules, the approver, and then the observers."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from math import inf
from time import monotonic, perf_counter
from typing import Any, Literal, NoReturn

from interlock_core import Authority, Blocked, Decision, Event, Verdict
from interlock_core.arguments.walk import SCALARS
from interlock_core.events.decision import ALLOW

from ..control.modes import NORMAL, Mode
from ..policy.controls import APPROVAL_TIMEOUT, OperatorControls
from . import installation
from .installation import Engine, Installation
from .notices import Notes, announce, log_warning

Enforcement = Literal["blocking", "monitor"]
# Asked in the caller's own thread, in place of the installed approver. What it raises reaches the caller.
Approve = Callable[[Event, Decision], bool]

_LARGE, _ITEM = 32_000, 30  # characters, and what an item of a collection counts as
_NEEDS_APPROVAL = "This needs the user's approval."


def decide(
    event: Event,
    engine: Engine | None,
    enforcement: str,
    approve: Approve | None = None,
    *,
    max_wait: float = inf,
    installed: Installation | None = None,
) -> Decision:
    """The final decision on the event, whether or not it may go ahead.

    `max_wait` shortens the wait for an approver, for a caller that will not wait longer itself. `installed` takes
    the place of the process's own.
    """
    check = _Check(event, engine, enforcement, installed)
    if check.evaluate():
        return ALLOW
    if approver := check.approver(approve, max_wait):
        from .approval import seek

        with _refunding(event):
            check.answer(seek(*approver, event, check.decision))
    return check.settle()


def enforce(
    event: Event, engine: Engine | None, enforcement: str, approve: Approve | None = None, notes: Notes | None = None
) -> Decision:
    """The decision to go ahead with, whose rewrite or warning is added to `notes`. Raises Blocked otherwise."""
    decision = decide(event, engine, enforcement, approve)
    return decision if decision is ALLOW else _unless_stopped(event, decision, notes)


async def enforce_async(
    event: Event, engine: Engine | None, enforcement: str, approve: Approve | None = None, notes: Notes | None = None
) -> Decision:
    check = _Check(event, engine, enforcement)
    if await check.off_loop(check.evaluate, is_slow=check.is_slow()):
        return ALLOW
    if approver := check.approver(approve):
        from .approval import seek_async

        with _refunding(event):
            await check.off_loop(check.answer, await seek_async(*approver, event, check.decision))
    return _unless_stopped(event, await check.off_loop(check.settle), notes)


def refuse(event: Event, engine: Engine | None, decision: Decision) -> NoReturn:
    """An adapter's own refusal, which is recorded like any other."""
    check = _Check(event, engine, "blocking")
    check.decision = decision
    raise Blocked(check.settle(), event.action)


def check_enforcement(enforcement: str) -> None:
    if enforcement not in ("blocking", "monitor"):
        raise ValueError(f'enforcement must be "blocking" or "monitor", not {enforcement!r}')


def _unless_stopped(event: Event, decision: Decision, notes: Notes | None) -> Decision:
    if decision.stops:
        raise Blocked(decision, event.action)
    if announce(event, decision, notes):
        log_warning(event, decision)
    return decision


class _Check:
    """The steps of one event's way, which the sync and async functions above take in the same order."""

    __slots__ = ("_blocking", "_controls", "_engine", "_event", "_installed", "_seconds", "decision")

    def __init__(
        self, event: Event, engine: Engine | None, enforcement: str, installed: Installation | None = None
    ) -> None:
        self._blocking = enforcement == "blocking"
        if not self._blocking:
            check_enforcement(enforcement)
        self._installed = installed or installation.installed
        self._event, self._engine = event, engine or self._installed.engine
        self._controls: OperatorControls = getattr(self._engine, "controls", None) or self._installed.controls
        self._seconds, self.decision = 0.0, ALLOW
        event.setup = getattr(self._engine, "setup", event.setup)  # also for what never reaches the engine

    def evaluate(self) -> bool:
        """Apply the mode and the rules. True means that the event is allowed and nobody needs to be told."""
        event, began = self._event, perf_counter()
        if event.phase == "call" and self._controls.modes.normal_until <= monotonic() and self._halted():
            return False
        relay = getattr(self._engine, "relay", None)  # a sidecar applies monitor mode itself
        decision = relay(event, "blocking" if self._blocking else "monitor") if relay else _verdict(event, self._engine)
        if event.phase == "result" and not event.recorded and not (relay and decision.failed):
            for span in event.conversation.lineage():  # no rule noted where it came from, so it counts as untrusted
                span.origins.weakest = Authority.UNTRUSTED
        if decision is ALLOW and self._installed.observers is None and self._controls.audit_path is None:
            return True
        self.decision, self._seconds = decision, perf_counter() - began
        if not (self._blocking or relay) and decision.verdict is not Verdict.ALLOW:
            self.decision = Decision(observed=(*decision.observed, decision))
        return False

    def _halted(self) -> bool:
        """The mode is the operator's own word, so it holds in monitor mode too."""
        if (standing := self._controls.modes.current()) is NORMAL:
            return False
        if standing.mode is Mode.READ_ONLY:
            from ..control.read_only import only_reads

            if only_reads(self._event):
                return False
        self.decision = standing.refusal()
        return True

    def approver(self, approve: Approve | None, max_wait: float = inf) -> tuple[Any, float, OperatorControls] | None:
        """Whom to wait for, and how long, if the decision is an ask. `approve` needs no waiting, so is asked here."""
        if self.decision.verdict is not Verdict.ASK:
            return None
        installed, controls = self._installed, self._controls
        if approve is not None:
            from .approval import answered

            with _refunding(self._event):
                self.answer(answered(self._event, self.decision, approve(self._event, self.decision)))
            return None
        timeouts = installed.approval_timeout, controls.approval_timeout, APPROVAL_TIMEOUT
        timeout = next(each for each in timeouts if each is not None)
        approver = installed.approver or controls.approver
        return approver and (approver, min(max(max_wait - self._seconds, 0), timeout), controls)

    def answer(self, decision: Decision) -> None:
        self.decision = decision
        if not decision.stops and self._event.phase == "call":  # the mode may have changed during the wait
            self._halted()

    def settle(self) -> Decision:
        """Tell the observers, and refund a call that will not run."""
        event, decision = self._event, self.decision
        for observers in filter(None, (self._controls.observers, self._installed.observers)):
            seen = observers.notify(event, decision, self._seconds)
            if self._blocking:
                decision = seen
            elif seen is not decision and not decision.stops:  # in monitor mode, a failed observer stops nothing
                decision = Decision(observed=(*decision.observed, seen))
        if decision is not ALLOW:
            _log(event, decision)
        if decision.stops:
            event.refund()
        if decision.verdict is Verdict.ASK and not decision.reason.endswith(_NEEDS_APPROVAL):
            return replace(decision, reason=f"{decision.reason} {_NEEDS_APPROVAL}")
        return decision

    def is_slow(self) -> bool:
        is_slow = getattr(self._engine, "is_slow", None)
        return bool(is_slow and is_slow(self._event))

    async def off_loop(self, step: Callable[..., Any], *args: Any, is_slow: bool = False) -> Any:
        """Run the step in a thread, if it may wait for a disk, a socket or a slow rule, or has much to read."""
        may_wait = self._controls.may_wait or hasattr(self._installed.audit, "path") or hasattr(self._engine, "relay")
        if not (may_wait or is_slow or _is_large(self._event.subject)):
            return step(*args)
        import asyncio
        import threading

        from .approval import in_thread

        running, is_cancelled = threading.Lock(), False

        def run() -> Any:
            with running:
                return None if is_cancelled else step(*args)

        def refund() -> None:
            with running:  # a thread cannot be cancelled, so it may yet make a charge
                self._event.refund()

        try:
            # The loop's own pool is small, and slow rules would keep the application's work out of it.
            return await (asyncio.wrap_future(in_thread(run)) if is_slow else asyncio.to_thread(run))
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


def _log(event: Event, decision: Decision) -> None:
    import logging

    logger = logging.getLogger("interlock")
    for seen in decision.observed:  # nothing else shows these, so they are warnings
        logger.warning("would %s %s of %r: %r", seen.verdict.word, event.phase, event.action, seen.reason)
    if decision.reason:
        logger.info("%s %s of %r: %r", decision.verdict.word, event.phase, event.action, decision.reason)
