"""Check a generator's output as it is yielded, including what is split across chunks."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from os.path import commonprefix
from typing import Any

from interlock_core import Decision, Event, UncheckableError, values
from interlock_core.value import Name

from . import process
from .enforcement import enforce, enforce_async, outcome, refuse
from .errors import checked_error, checked_error_async
from .process import Engine

CONTEXT = 1024  # characters of earlier chunks that each chunk is checked with
MAX_FIELDS = 256
_LEAD = 200
MAX_PENDING = 16_384  # characters that may be held back, or be under one mask


Checks = Generator[Event, Decision, list[Any]]  # yields what is to be checked, and returns what may be delivered


class _Window:
    """The recent text of a stream. What has been delivered cannot be masked, so a possible secret's start is held."""

    def __init__(self, event: Event, engine: Engine | None, enforcement: str) -> None:
        self._event, self._engine = event, engine
        judge = engine or process.installed.engine
        self._may_rewrite = getattr(judge, "may_rewrite", None) if enforcement == "blocking" else None
        self._held: list[Any] = []
        self._held_size = 0
        self._tails: dict[str, str] = {}  # the recent text of each field of structured chunks
        self._text: Any = None  # the window as the tool yielded it
        self._shown: Any = None  # the window as it was delivered

    def feed(self, chunk: Any) -> Checks:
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

    def flush(self) -> Checks:
        if not self._held:
            return []
        held, self._held, self._held_size = self._held, [], 0
        check = self._check_of(self._text)
        checked = outcome(check, (yield check))
        fresh = checked[len(commonprefix([self._shown, checked])) :]  # noqa: RUF071
        self._shown = checked
        if len(self._text) > 2 * CONTEXT and self._text[-CONTEXT:] == self._shown[-CONTEXT:]:
            self._text = self._shown = self._text[-CONTEXT:]
        elif len(self._text) > MAX_PENDING:
            self._text, self._shown = self._text[-CONTEXT:], self._text[-CONTEXT:]
        return held if fresh == fresh[:0].join(held) else [fresh] if fresh else []

    def _structured(self, chunk: Any) -> Checks:
        check = self._check_of(chunk)
        decision = yield check
        if (seams := self._seams(chunk)) and (joined := (yield self._check_of(seams))).modified_result is not None:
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


def checked_stream(event: Event, engine: Engine | None, enforcement: str) -> Iterator[Any] | AsyncIterator[Any]:
    """`event.result` is a generator or iterator. Returns one that yields its chunks once they are checked."""
    if isinstance(event.result, AsyncIterator):
        return checked_async_generator(event.result, event, engine, enforcement)
    return checked_generator(event.result, event, engine, enforcement)


def checked_generator(source: Any, event: Event, engine: Engine | None, enforcement: str) -> Generator[Any, Any, Any]:
    def run(checks: Checks) -> list[Any]:
        try:
            check = next(checks)
            while True:
                check = checks.send(enforce(check, engine, enforcement))
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]

    window = _Window(event, engine, enforcement)
    sent, thrown = None, None
    try:
        while True:
            try:
                chunk = source.throw(thrown) if thrown else next(source) if sent is None else source.send(sent)
            except StopIteration as end:
                yield from run(window.flush())
                final = replace(event, result=end.value)
                return None if end.value is None else outcome(final, enforce(final, engine, enforcement))
            except Exception as error:
                failure = checked_error(error, event, engine, enforcement)
                break
            sent, thrown = None, None
            for piece in run(window.feed(chunk)):
                try:
                    sent = yield piece
                except Exception as error:
                    if not hasattr(source, "throw"):
                        raise
                    thrown = error
        yield from run(window.flush())
        raise failure
    finally:
        if hasattr(source, "close"):
            source.close()


async def checked_async_generator(
    source: Any, event: Event, engine: Engine | None, enforcement: str
) -> AsyncGenerator[Any, Any]:
    async def run(checks: Checks) -> list[Any]:
        try:
            check = next(checks)
            while True:
                check = checks.send(await enforce_async(check, engine, enforcement))
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]

    window = _Window(event, engine, enforcement)
    sent, thrown, failure = None, None, None
    try:
        while True:
            try:
                chunk = await (
                    source.athrow(thrown) if thrown else anext(source) if sent is None else source.asend(sent)
                )
            except StopAsyncIteration:
                break
            except Exception as error:
                failure = await checked_error_async(error, event, engine, enforcement)
                break
            sent, thrown = None, None
            for piece in await run(window.feed(chunk)):
                try:
                    sent = yield piece
                except Exception as error:
                    if not hasattr(source, "athrow"):
                        raise
                    thrown = error
        for piece in await run(window.flush()):
            yield piece
        if failure is not None:
            raise failure
    finally:
        if hasattr(source, "aclose"):
            await source.aclose()
