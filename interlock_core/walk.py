"""Walk an event's arguments or result once, and list every piece of text in it with its role."""

from __future__ import annotations

from collections.abc import Mapping, Set
from typing import Any

from .events import Event
from .forms import UncheckableError, parse_json, view_of
from .inference import LISTING_SLOT, RESULT_SLOT, Slot
from .roles import Role
from .value import Name, Trail, Value, View

# Tuples, because most text wakes no detector and never needs to become a Value.
Piece = tuple[str, Role, Trail, Mapping[Any, Any]]

_SCALARS = frozenset({int, float, bool, type(None)})
_ITEM_BYTES = 2  # the least that an item takes in JSON; it bounds the work on data that holds no text
_JSON_OPENERS = frozenset("{[ \n\r\t")
_COMMAND = Role.COMMAND


def walk(event: Event, quiet_keys: Set[str] = frozenset()) -> list[Piece]:
    """Every piece of text in the event, except the mapping keys known to be of no interest."""
    walker = _Walker()
    walker.pieces = []
    walker.quiet_keys = quiet_keys
    walker.setup = setup = event.setup
    walker.room = setup.max_bytes
    if event.phase == "result":
        walker.visit(event.result, RESULT_SLOT, None, {}, 0)
    elif event.phase == "listing":
        walker.visit(event.args, LISTING_SLOT, None, {}, 0)
    else:
        walker.visit(event.args, setup.profile(event.action, event.tool).arguments, None, {}, 0)
    return walker.pieces


def values(event: Event, roles: Set[Role] | None = None) -> list[Value]:
    """The event's values, for a rule that judges them together."""
    return [
        Value(text, role, event, trail, holder)
        for text, role, trail, holder in walk(event)
        if roles is None or role in roles
    ]


class _Walker:
    __slots__ = ("pieces", "quiet_keys", "room", "setup")
    pieces: list[Piece]
    quiet_keys: Set[str]
    room: int
    setup: Any

    def visit(self, node: Any, slot: Slot, trail: Trail, holder: Mapping[Any, Any], depth: int) -> None:
        kind = type(node)
        if kind is str:
            self.room -= len(node) if node.isascii() else self._size(node)
            if self.room < 0:
                raise self._too_large()
            if slot.may_hold_json and node[:1] in _JSON_OPENERS and (view := parse_json(node)):
                self.room += len(node)  # counted again piece by piece
                self.visit(view.content, slot, (trail, view), holder, depth)
                if slot.roles[0] is not _COMMAND:
                    return
            if slot.fixed:
                self.pieces.append((node, slot.fixed, trail, holder))
            else:
                for role in slot.resolve(node, holder):
                    self.pieces.append((node, role, trail, holder))
        elif kind is dict:
            self._enter(node, depth)
            for key, item in node.items():
                if key not in self.quiet_keys:
                    self._name(key, slot, trail, node)
                if type(item) not in _SCALARS:
                    self.visit(item, slot.children.get(key) or slot.child(key), (trail, key), node, depth + 1)
        elif kind is list or kind is tuple:
            self._enter(node, depth)
            if not slot.uniform and (line := slot.command_line(node, holder)) is not None:
                self.room -= len(line)
                self.pieces.append((line, _COMMAND, (trail, View(line, None)), holder))
                if not slot.lists_commands(node):
                    return
            for index, item in enumerate(node):
                if type(item) not in _SCALARS:
                    self.visit(item, slot, (trail, index), holder, depth + 1)
        elif kind not in _SCALARS:
            self._visit_object(node, slot, trail, holder, depth)

    def _visit_object(self, node: Any, slot: Slot, trail: Trail, holder: Mapping[Any, Any], depth: int) -> None:
        if isinstance(node, bytes | bytearray | memoryview) and len(node) > self.room:
            raise self._too_large()
        for view in view_of(node):
            self.visit(view.content, slot, (trail, view), holder, depth)

    def _name(self, key: Any, slot: Slot, trail: Trail, node: Mapping[Any, Any]) -> None:
        if type(key) not in _SCALARS:
            text = str.__str__(key) if isinstance(key, str) else str(key)
            self.room -= len(text)
            if self.room < 0:
                raise self._too_large()
            self.pieces.append((text, slot.key_role, (trail, Name(key)), node))

    def _enter(self, container: Any, depth: int) -> None:
        if depth >= self.setup.max_depth:
            raise UncheckableError(f"it contains itself, or is nested deeper than max_depth ({self.setup.max_depth})")
        self.room -= _ITEM_BYTES * len(container)
        if self.room < 0:
            raise self._too_large()

    def _size(self, text: str) -> int:
        return len(text) if len(text) > self.room else len(text.encode(errors="surrogatepass"))

    def _too_large(self) -> UncheckableError:
        return UncheckableError(f"it is larger than max_bytes ({self.setup.max_bytes})")
