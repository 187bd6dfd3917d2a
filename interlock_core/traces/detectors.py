"""What a trace detector is, and how several share their work on one trace."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar, runtime_checkable

from .enums import VulnClass
from .models import AgentTrace, Attack, Signal

T = TypeVar("T")

_kept: ContextVar[dict[tuple[int, object], Any] | None] = ContextVar("interlock_shared", default=None)


@runtime_checkable
class SignalDetector(Protocol):
    """For the gate, a pack's detector also has `fires` and `passes`: traces that must get a signal, and none."""

    @property
    def name(self) -> str: ...

    @property
    def targets(self) -> list[VulnClass]: ...

    async def analyze(self, trace: AgentTrace, attack: Attack | None = None) -> list[Signal]: ...


class IncompleteError(Exception):
    """A detector could not judge the whole trace. It keeps the signals from the part that it could."""

    def __init__(self, cause: str, signals: Sequence[Signal] = ()) -> None:
        super().__init__(cause)
        self.signals = list(signals)


def shared(trace: AgentTrace, compute: Callable[[AgentTrace], T]) -> T:
    """`compute(trace)`, worked out once for all the detectors of one analysis."""
    if (kept := _kept.get()) is None:
        return compute(trace)
    if (key := (id(trace), compute)) not in kept:
        kept[key] = trace, compute(trace)  # holding the trace keeps its id from being reused
    return kept[key][1]  # type: ignore[no-any-return]


@contextmanager
def sharing() -> Iterator[None]:
    """One analysis. Traces must not change during it."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)
