"""An event: one thing that an agent is about to do, or about to read."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..arguments.inference import LISTING_SPEC, RESULT_SPEC, ToolProfile
from ..arguments.walk import Piece, walk
from ..model.roles import Effect, Tool
from ..state.spans import Span, implicit_span
from .setup import Setup

T = TypeVar("T")

PHASES = frozenset({"call", "result", "listing", "connect"})
_DEFAULT_SETUP = Setup()


@dataclass(slots=True)
class Event:
    """In the result phase `result` is what the tool returned, and `args` are still the call's arguments.

    In the listing phase `args` is the listed tool. `labels` come from the host, never from arguments.
    """

    action: str
    args: Mapping[str, Any] = field(default_factory=dict)
    phase: str = "call"
    principal: str | None = None
    span: Span | None = None
    result: Any = None
    tool: Tool | None = None
    labels: dict[str, Any] = field(default_factory=dict)
    # Copies made by dataclasses.replace share this list, so a wrapped rule's refund is not lost.
    refunds: list[Callable[[], None]] = field(default_factory=list, repr=False, compare=False)
    setup: Setup = field(default=_DEFAULT_SETUP, repr=False, compare=False)
    instance: int = field(default=0, repr=False, compare=False)  # how many rules with the running one's id precede it
    recorded: bool = field(default=False, init=False, repr=False, compare=False)  # among its span's origins
    pieces: list[Piece] | None = field(default=None, init=False, repr=False, compare=False)  # from the engine's walk
    _profile: ToolProfile | None = field(default=None, init=False, repr=False, compare=False)  # from the latest walk
    _memo: dict[object, Any] | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def profile(self) -> ToolProfile:
        return self._profile or self.setup.profile(self.action, self.tool)

    @property
    def effects(self) -> frozenset[Effect]:
        return (self._profile or self.profile).all_effects

    @property
    def conversation(self) -> Span:
        """The event's span, or its principal's implicit one."""
        return self.span or implicit_span(self.principal)

    @property
    def subject(self) -> Any:
        """The part of the event that is checked, and that a rewrite replaces."""
        return self.result if self.phase == "result" else self.args

    @property
    def texts(self) -> list[str]:
        """The subject's texts, as the engine walked them. Keys that trigger nothing may be left out."""
        return [piece[0] for piece in (self.walk() if self.pieces is None else self.pieces)]

    def walk(self, quiet_keys: Set[str] = frozenset(), numbers: list[Piece] | None = None) -> list[Piece]:
        setup = self.setup
        self._profile = profile = setup.profile(self.action, self.tool)
        if self.phase == "result":
            return walk(self.result, RESULT_SPEC, setup.max_bytes, setup.max_depth, quiet_keys, numbers)
        spec = LISTING_SPEC if self.phase == "listing" else profile.arguments
        return walk(self.args, spec, setup.max_bytes, setup.max_depth, quiet_keys, numbers)

    def once(self, compute: Callable[[Event], T]) -> T:
        """`compute(self)`, worked out one time for this event however many values or rules ask."""
        if self._memo is None:
            self._memo = {}
        if compute not in self._memo:
            self._memo[compute] = compute(self)
        return self._memo[compute]  # type: ignore[no-any-return]

    def refund(self) -> None:
        """Give back what limiters reserved for a call that will not run."""
        while self.refunds:
            self.refunds.pop()()
