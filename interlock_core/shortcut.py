"""The short way for most calls: flat, short arguments that wake nothing. It builds no event and decides nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from typing import Any

from .events import Setup
from .forms import parse_json
from .index import Index
from .inference import Slot
from .roles import ACTS, CHANGES, Effect, Role
from .rules import AnyRule, Rule
from .vocabulary import FOLDER_KEYS
from .walk import JSON_OPENERS, SCALARS, SHORT_KEY

_SHORT_TEXT = 4096
_CACHED_ROUTES = 20_000

# The scan for a key's text if the key settles its role, else the slot that will; neither where the long way is needed.
_Route = tuple[Callable[[str], object] | None, Slot | None]


def sees_every_call(rule: AnyRule, action: str, effects: Set[Effect]) -> bool:
    """Whether a rule that no keyword wakes concerns this tool."""
    return type(rule) is not Rule or rule.reads_differently or rule.applies_to(action, effects)


def traces(rule: AnyRule) -> bool:
    return type(rule) is Rule and rule.traces and not rule.reads_differently


class Shortcut:
    """Between an agent's calls the processor's caches go cold, so what counts here is how little code runs."""

    def __init__(self, index: Index, always: Sequence[AnyRule], setup: Setup, *, informed: bool) -> None:
        """`informed` is for spans that have read something, where a rule that traces must see each call that acts."""
        self._index, self._setup = index, setup
        self._always = [rule for rule in always if not traces(rule)]
        self._traced = ACTS if informed and len(self._always) < len(always) else frozenset()
        self._tools: dict[str, dict[object, _Route]] = {}
        self._routes = 0
        self._most_arguments = setup.max_bytes // (4 * (_SHORT_TEXT + SHORT_KEY))

    def passes(self, action: str, args: dict[str, Any]) -> bool:
        """True only if the engine would surely allow the call unchanged."""
        try:
            routes = self._tools.get(action) or self._learn_tool(action)
            if None not in routes or len(args) > self._most_arguments:
                return False
            for key, item in args.items():
                scan, slot = routes.get(key) or self._learn_key(action, key, routes)
                if type(item) is not str:
                    if type(item) not in SCALARS or not (scan or slot) or self._index.numeric:
                        return False
                elif (
                    len(item) > _SHORT_TEXT
                    or not (scan or slot)
                    or (scan and scan(item))
                    or (item[:1] in JSON_OPENERS and parse_json(item))
                ):
                    return False
                elif slot:
                    for role in slot.resolve(item, args):
                        if self._index.scanners[role].scan(item) or role in self._traced:
                            return False
        except Exception:  # the long way meets the same fault, and reports it
            return False
        return True

    def _learn_tool(self, action: str) -> dict[object, _Route]:
        """The tool's routes. The key None marks a tool that no rule judges as a whole."""
        effects = self._setup.profile(action, None).all_effects
        judged = any(sees_every_call(rule, action, effects) for rule in self._always)
        judged = judged or bool(self._traced and effects & CHANGES)
        self._make_room()
        return self._tools.setdefault(action, {"" if judged else None: (None, None)})

    def _learn_key(self, action: str, key: object, routes: dict[object, _Route]) -> _Route:
        if type(key) is not str or len(key) >= SHORT_KEY:
            return None, None
        route: _Route = None, None
        slot = self._setup.profile(action, None).arguments.child(key)
        stands_alone = key not in FOLDER_KEYS and not slot.continues_command and not slot.also
        stands_alone = stands_alone and not slot.lists_links and slot.fixed not in self._traced
        if stands_alone and not self._index.scanners[Role.KEY].scan(key):
            route = (self._index.scanners[slot.fixed].scan, None) if slot.fixed else (None, slot)
        self._make_room()
        routes[key] = route
        return route

    def _make_room(self) -> None:
        self._routes += 1
        if self._routes > _CACHED_ROUTES:
            self._tools, self._routes = {}, 0
