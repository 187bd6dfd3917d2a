"""Check a generator's output as it is yielded, including what is split across chunks."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import IOBase
from os.path import commonprefix
from typing import Any, NamedTuple

from interlock_core import Decision, Event, UncheckableError, values
from interlock_core.arguments.trail import Name

from . import installation
from .events import outcome
from .flows import Steps
from .installation import Engine
from .notices import Notes
from .pipeline import enforce, enforce_async, refuse
from .tool_errors import checked_error

CONTEXT = 1024  # characters of earlier chunks that each chunk is checked with
MAX_FIELDS = 256
_LEAD = 200
MAX_PENDING = 16_384  # characters that may be held back, or be under one mask


class _Window:
    """The recent text of a stream. What has been delivered cannot be masked, so a possible secret's start is held."""

    def __init__(self, event: Event, check: Callable[[Event], Any], engine: Engine | None, enforcement: str) -> None:
        self._event, self._check, self._engine = event, check, engine
        judge = engine or installation.installed.engine
        self._may_rewrite = getattr(judge, "may_rewrite", None) if enforcement == "blocking" else None
        self._held: list[Any] = []
        self._held_size = 0
        self._tails: dict[str, str] = {}  # the recent text of each field of structured chunks
        self._text: Any = None  # the window as the tool yielded it
        self._shown: Any = None  # the window as it was delivered

    def feed(self, chunk: Any) -> Steps:
        """Take one chunk, and return those that may be delivered now."""
        is_text = isinstance(chunk, str | bytes)
        is_same_kind = is_text and type(self._text) is type(chunk[:0])
        ready = [] if is_same_kind else (yield from self.flush())
        if not is_text:
            return ready + (yield from self._structured(chunk))
        if not is_same_kind:
            self._text = self._shown = chunk[:0]
        self._text = chunk[:0].join([self._text, chunk])
        self._held.append(chunk)
        self._held_size += len(chunk)
        if self._may_rewrite and self._held_size < MAX_PENDING and self._may_rewrite(self._end()):
            return ready
        return ready + (yield from self.flush())

    def flush(self) -> Steps:
        if not self._held:
            return []
        held, self._held, self._held_size = self._held, [], 0
        check = self._check_of(self._text)
        checked = outcome(check, (yield self._check(check)))
        fresh = checked[len(commonprefix([self._shown, checked])) :]  # noqa: RUF071
        self._shown = checked
        if len(self._text) > 2 * CONTEXT and self._text[-CONTEXT:] == self._shown[-CONTEXT:]:
            self._text = self._shown = self._text[-CONTEXT:]
        elif len(self._text) > MAX_PENDING:
            self._text, self._shown = self._text[-CONTEXT:], self._text[-CONTEXT:]
        return held if fresh == fresh[:0].join(held) else [fresh] if fresh else []

    def _structured(self, chunk: Any) -> Steps:
        check = self._check_of(chunk)
        decision = yield self._check(check)
        if (seams := self._seams(chunk)) and (
            joined := (yield self._check(self._check_of(seams)))
        ).modified_result is not None:
            self._tails.clear()
            if decision.modified_result is None:  # half of the text is already delivered, so it cannot be masked
                reason = "text to be masked is split across structured chunks, so the rest is withheld."
                block = Decision.block(f"{joined.policy_id}: {reason}", joined.policy_id)
                refuse(self._check_of(None), self._engine, block)
        return [outcome(check, decision)]

    def _seams(self, chunk: Any) -> list[str]:
        """Each text of a structured chunk after the earlier ones of its field, as a reader would join them."""
        seams = []
        with suppress(UncheckableError):  # the chunk's own check reports it
            for value in values(replace(self._event, result=chunk)):
                if value.trail is None or not isinstance(value.trail[1], Name):
                    tail = self._tails.get(field := value.argument, "")
                    if len(self._tails) < MAX_FIELDS or tail:
                        self._tails[field] = (tail + value.text)[-CONTEXT:]
                    seams += [tail + value.text[:CONTEXT]] if tail else []
        return seams

    def _check_of(self, subject: Any) -> Event:
        return replace(self._event, result=subject, labels={**self._event.labels, "chunk": True}, refunds=[])

    def _end(self) -> str:
        """The held text, with a little before it, since a keyword's first letter may have been delivered."""
        end = self._text[-self._held_size - _LEAD :]
        return end if isinstance(end, str) else str(end, errors="replace")


def is_stream(result: object) -> bool:
    return isinstance(result, Iterator | AsyncIterator) and not isinstance(result, IOBase)


def checked_stream(
    event: Event, engine: Engine | None, enforcement: str, notes: Notes | None = None
) -> Iterator[Any] | AsyncIterator[Any]:
    """`event.result` is a generator or iterator. Returns one that yields its chunks once they are checked."""
    is_async = isinstance(event.result, AsyncIterator)
    notes = {} if notes is None else notes
    check = partial(enforce_async if is_async else enforce, engine=engine, enforcement=enforcement, notes=notes)
    flow = _flow(event, _Window(event, check, engine, enforcement), check, "a" * is_async)
    return _async_generator(flow, event.result) if is_async else _generator(flow, event.result)


class _Ready(NamedTuple):
    """A chunk for the consumer. The flow is sent what the consumer sends, and thrown what it throws."""

    chunk: Any


def _flow(event: Event, window: _Window, check: Callable[[Event], Any], prefix: str) -> Steps:
    """Pull each chunk, check it and hand it on. `prefix` is "a" where the source's methods are asend and athrow."""
    source, sent, thrown, has_ended = event.result, None, None, False
    returned = failure = None
    while not has_ended:
        try:
            if thrown is not None or sent is not None:
                chunk = yield getattr(source, prefix + ("throw" if thrown else "send"))(thrown or sent)
            else:
                chunk = yield getattr(source, f"__{prefix}next__")()
        except (StopIteration, StopAsyncIteration) as end:
            has_ended, returned = True, getattr(end, "value", None)
        except Exception as error:
            has_ended, failure = True, (yield from checked_error(error, event, check))
        sent = thrown = None
        for piece in (yield from window.flush() if has_ended else window.feed(chunk)):
            try:
                sent = yield _Ready(piece)
            except Exception as error:
                if has_ended or not hasattr(source, f"{prefix}throw"):
                    raise
                thrown = error
    if failure is not None:
        raise failure
    final = replace(event, result=returned)
    return None if returned is None else outcome(final, (yield check(final)))


def _generator(flow: Steps, source: Any) -> Generator[Any, Any, Any]:
    resume, value = flow.send, None
    try:
        while True:
            try:
                step = resume(value)
            except StopIteration as done:
                return done.value
            try:
                resume, value = flow.send, (yield step.chunk) if type(step) is _Ready else step
            except Exception as error:
                resume, value = flow.throw, error
    finally:
        if hasattr(source, "close"):
            source.close()


async def _async_generator(flow: Steps, source: Any) -> AsyncGenerator[Any, Any]:
    resume, value = flow.send, None
    try:
        while True:
            try:
                step = resume(value)
            except StopIteration:
                return
            try:
                resume, value = flow.send, (yield step.chunk) if type(step) is _Ready else await step
            except Exception as error:
                resume, value = flow.throw, error
    finally:
        if hasattr(source, "aclose"):
            await source.aclose()
