"""An event: one thing that an agent is about to do, or about to read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, TypeVar

from .inference import Profile
from .roles import Effect, Tool
from .spans import Span, implicit_span

if TYPE_CHECKING:
    from .packs import Packs
    from .store import Store

T = TypeVar("T")

PHASES = frozenset({"call", "result", "listing", "connect"})
_CACHED_TOOLS = 4096


@dataclass(eq=False)
class Setup:
    """What a policy says about reading events. It travels with the event, so rules inside wrappers obey it too."""

    tools: Mapping[str, Tool] = field(default_factory=dict)
    max_bytes: int = 32 * 1024 * 1024
    max_depth: int = 200
    packs: Packs | None = None  # every installed pack, unless given
    store: Store | None = None  # where state outlives the process; each rule's own memory, unless given
    profiles: dict[object, Profile] = field(default_factory=dict, init=False, repr=False)

    def profile(self, action: str, declared: Tool | None) -> Profile:
        key = action if declared is None else (action, declared)
        if (profile := self.profiles.get(key)) is None:
            if len(self.profiles) >= _CACHED_TOOLS:
                self.profiles.clear()
            profile = self.profiles[key] = Profile(action, _merged(declared, self.declaration(action)))
        return profile

    def declaration(self, action: str) -> Tool | None:
        """The one under the tool's own name, or else under the last glob that matches."""
        globs = (name for name in reversed(list(self.tools)) if "*" in name or "?" in name or "[" in name)
        return self.tools.get(action) or next((self.tools[glob] for glob in globs if fnmatchcase(action, glob)), None)


def _merged(own: Tool | None, by_policy: Tool | None) -> Tool | None:
    if own is None or by_policy is None:
        return own or by_policy
    roles = dict(by_policy.roles + own.roles)
    return Tool(own.effects or by_policy.effects, roles, own.hinted_effects, dict(own.hinted_roles))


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
    pieces: list[Any] | None = field(default=None, init=False, repr=False, compare=False)  # of the engine's walk
    _memo: dict[object, Any] | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def profile(self) -> Profile:
        return self.setup.profile(self.action, self.tool)

    @property
    def effects(self) -> frozenset[Effect]:
        return self.profile.all_effects

    @property
    def conversation(self) -> Span:
        """The event's span, or its principal's implicit one."""
        return self.span or implicit_span(self.principal)

    @property
    def subject(self) -> Any:
        """The part of the event that is checked, and that a rewrite replaces."""
        return self.result if self.phase == "result" else self.args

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
