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
MAX_PENDING = 16_384  # characters that may be held back, or be under one mask


class _Window:
    """The recent text of a stream. What has been delivered cannot be masked, so a possible secret's start is held."""

    def __init__(self, event: Event, engine: Engine | None, enforcement: str) -> None:
        self._event, self._engine = event, engine
        judge = engine or process.installed.engine
        self._may_rewrite = getattr(judge, "may_rewrite", None) if enforcement == "blocking" else None
        self._held: list[Any] = []
        self._tails: dict[str, str] = {}  # the recent text of each field of structured chunks
        self._text: Any = None  # the window as the tool yielded it
        self._shown: Any = None  # the window as it was delivered

    def add(self, chunk: Any) -> Event:
        """The event that checks this chunk."""
        subject = chunk
        if isinstance(chunk, str | bytes):
            if type(self._text) is not type(chunk[:0]):
                self._text = self._shown = chunk[:0]
            self._text = chunk[:0].join([self._text, chunk])  # type: ignore[list-item]
            subject = self._text
        return self._check_of(subject)

    def _check_of(self, subject: Any) -> Event:
        return replace(self._event, result=subject, labels={**self._event.labels, "chunk": True}, refunds=[])

    def seams(self, chunk: Any) -> list[Event]:
        """For a structured chunk: each text after the earlier ones of its field, as a reader would join them."""
        if isinstance(chunk, str | bytes):
            return []
        seams = []
        with suppress(UncheckableError):  # the chunk's own check reports it
            for value in values(replace(self._event, result=chunk)):
                if value.trail is None or not isinstance(value.trail[1], Name):
                    tail = self._tails.get(field := value.argument, "")
                    if len(self._tails) < MAX_FIELDS or tail:
                        self._tails[field] = (tail + value.text)[-CONTEXT:]
                    seams += [tail + value.text[:CONTEXT]] if tail else []
        return [self._check_of(seams)] if seams else []

    def must_flush_before(self, chunk: Any) -> bool:
        return bool(self._held) and type(chunk) is not type(self._held[0])

    def settle_seam(self, seam: Decision, own: Decision) -> None:
        """Half of the text is already delivered, so a mask across a seam cannot be applied."""
        if seam.modified_result is not None:
            self._tails.clear()
            if own.modified_result is None:
                reason = (
                    f"{seam.policy_id}: text to be masked is split across structured chunks, so the rest is withheld."
                )
                refuse(self._check_of(None), self._engine, Decision.block(reason, seam.policy_id))

    def release(self, chunk: Any, checked: Any) -> list[Any]:
        """What may be delivered now that the window has been checked, and perhaps rewritten."""
        if not isinstance(chunk, str | bytes):
            return [checked]
        self._held.append(chunk)
        self._checked = checked
        if self._may_rewrite and sum(map(len, self._held)) < MAX_PENDING and self._may_rewrite(self._last_words()):
            return []
        return self.flush()

    def flush(self) -> list[Any]:
        if not self._held:
            return []
        held, self._held = self._held, []
        fresh = self._checked[len(commonprefix([self._shown, self._checked])) :]  # noqa: RUF071
        unchanged = fresh == fresh[:0].join(held)
        self._shown = self._checked
        if len(self._text) > 2 * CONTEXT and self._text[-CONTEXT:] == self._shown[-CONTEXT:]:
            self._text = self._shown = self._text[-CONTEXT:]
        elif len(self._text) > MAX_PENDING:
            self._text, self._shown = self._text[-CONTEXT:], self._text[-CONTEXT:]
        return held if unchanged else [fresh] if fresh else []

    def _last_words(self) -> str:
        tail = self._text[-CONTEXT:]
        text = tail if isinstance(tail, str) else tail.decode(errors="replace")
        if text.endswith("\n"):
            return ""
        return " ".join(text.rpartition("\n")[2].split()[-3:])


def checked_stream(event: Event, engine: Engine | None, enforcement: str) -> Iterator[Any] | AsyncIterator[Any]:
    """`event.result` is a generator or iterator. Returns one that yields its chunks once they are checked."""
    if isinstance(event.result, AsyncIterator):
        return checked_async_generator(event.result, event, engine, enforcement)
    return checked_generator(event.result, event, engine, enforcement)


def checked_generator(source: Any, event: Event, engine: Engine | None, enforcement: str) -> Generator[Any, Any, Any]:
    window = _Window(event, engine, enforcement)
    sent, thrown = None, None
    try:
        while True:
            try:
                chunk = source.throw(thrown) if thrown else next(source) if sent is None else source.send(sent)
            except StopIteration as end:
                yield from window.flush()
                final = replace(event, result=end.value)
                return None if end.value is None else outcome(final, enforce(final, engine, enforcement))
            except Exception as error:
                failure = checked_error(error, event, engine, enforcement)
                break
            ready = window.flush() if window.must_flush_before(chunk) else []
            check = window.add(chunk)
            sent, thrown = None, None
            decision = enforce(check, engine, enforcement)
            for seam in window.seams(chunk):
                window.settle_seam(enforce(seam, engine, enforcement), decision)
            for piece in ready + window.release(chunk, outcome(check, decision)):
                try:
                    sent = yield piece
                except Exception as error:
                    if not hasattr(source, "throw"):
                        raise
                    thrown = error
        yield from window.flush()
        raise failure
    finally:
        if hasattr(source, "close"):
            source.close()


async def checked_async_generator(
    source: Any, event: Event, engine: Engine | None, enforcement: str
) -> AsyncGenerator[Any, Any]:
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
            ready = window.flush() if window.must_flush_before(chunk) else []
            check = window.add(chunk)
            sent, thrown = None, None
            decision = await enforce_async(check, engine, enforcement)
            for seam in window.seams(chunk):
                window.settle_seam(await enforce_async(seam, engine, enforcement), decision)
            for piece in ready + window.release(chunk, outcome(check, decision)):
                try:
                    sent = yield piece
                except Exception as error:
                    if not hasattr(source, "athrow"):
                        raise
                    thrown = error
        for piece in window.flush():
            yield piece
        if failure is not None:
            raise failure
    finally:
        if hasattr(source, "aclose"):
            await source.aclose()
