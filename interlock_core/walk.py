"""Walk an event's arguments or result once, and list every piece of text in it with its role."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Any

from .events import Event
from .forms import UncheckableError, parse_json, view_of
from .inference import LISTING_SLOT, RESULT_SLOT, Slot
from .roles import Role
from .value import Name, Trail, Value, View

# Tuples, because most text wakes no detector and never needs to become a Value.
Piece = tuple[str, Role, Trail, Mapping[Any, Any]]

SHORT_KEY = 64  # shorter keys may be remembered as quiet, so their size is never counted

_NO_HOLDER: Mapping[Any, Any] = {}
SCALARS = frozenset({int, float, bool, type(None)})
_ITEM_BYTES = 2  # the least that an item takes in JSON; it bounds the work on data that holds no text
_USUAL_BYTES = 256_000  # larger data is measured before it is walked
_LONGEST_NUMBER = 10_000  # in bits; Python refuses to write much longer ones
JSON_OPENERS = frozenset("{[ \n\r\t")
_COMMAND = Role.COMMAND


class _TooDeepError(Exception):
    pass


class _TooLargeError(Exception):
    pass


def walk(event: Event, quiet_keys: Set[str] = frozenset(), numbers: list[Piece] | None = None) -> list[Piece]:
    """Every piece of text in the event, except the mapping keys known to be of no interest.

    Numbers are added to `numbers`, if that is given.
    """
    setup, phase, subject = event.setup, event.phase, event.args
    if phase == "result":
        slot, subject = RESULT_SLOT, event.result
    elif phase == "listing":
        slot = LISTING_SLOT
    else:
        profile = setup.profiles.get(event.action) if event.tool is None else None
        slot = (profile or event.profile).arguments
    try:
        try:
            walker = _Walker(min(setup.max_bytes, _USUAL_BYTES), quiet_keys, numbers is not None)
            walker.visit(subject, slot, None, _NO_HOLDER, setup.max_depth)
        except _TooLargeError:
            check_size(subject, setup.max_bytes, setup.max_depth)
            walker = _Walker(setup.max_bytes, quiet_keys, numbers is not None)
            walker.visit(subject, slot, None, _NO_HOLDER, setup.max_depth)
    except _TooDeepError:
        raise _too_deep(setup.max_depth) from None
    except _TooLargeError:
        raise _too_large(setup.max_bytes) from None
    if numbers is not None:
        numbers += walker.numbers or ()
    return walker.pieces


def check_size(data: Any, max_bytes: int, max_depth: int) -> None:
    """Refuse data that is surely too large. A part that occurs many times counts each time, and is measured once."""
    measured: dict[int, tuple[int, Any]] = {}  # holding each part keeps its id from being reused

    def size(node: Any, levels: int) -> int:
        if type(node) in SCALARS or isinstance(node, str | bytes | bytearray | memoryview):
            return 0 if type(node) in SCALARS else len(node)
        if id(node) not in measured:
            if type(node) not in (dict, list, tuple):
                total = sum(size(view.content, levels) for view in view_of(node))
            elif levels:
                items = node.values() if type(node) is dict else node
                total = _ITEM_BYTES * len(node) + sum(size(item, levels - 1) for item in items)
            else:
                raise _too_deep(max_depth)
            measured[id(node)] = total, node
        return measured[id(node)][0]

    if size(data, max_depth) > max_bytes:
        raise _too_large(max_bytes)


def _too_deep(max_depth: int) -> UncheckableError:
    return UncheckableError(f"it contains itself, or is nested deeper than max_depth ({max_depth})")


def _too_large(max_bytes: int) -> UncheckableError:
    return UncheckableError(f"it is larger than max_bytes ({max_bytes})")


def values(event: Event, roles: Set[Role] | None = None) -> list[Value]:
    """The event's values, for a rule that judges them together."""
    is_walked = event.pieces is not None and event.phase == "call" and roles is not None and Role.KEY not in roles
    return [
        Value(text, role, event, trail, holder)
        for text, role, trail, holder in (event.pieces if is_walked else walk(event)) or ()
        if roles is None or role in roles
    ]


def text_bytes(event: Event, roles: Set[Role]) -> int:
    """How many UTF-8 bytes the event's text of these roles adds up to."""
    return sum(len(text.encode(errors="surrogatepass")) for text, role, _, _ in walk(event) if role in roles)


class _Walker:
    __slots__ = ("_bytes_left", "_quiet_keys", "numbers", "pieces")

    def __init__(self, max_bytes: int, quiet_keys: Set[str], wants_numbers: bool) -> None:
        self._bytes_left, self._quiet_keys = max_bytes, quiet_keys
        self.pieces: list[Piece] = []
        self.numbers: list[Piece] | None = [] if wants_numbers else None

    def visit(self, node: Any, slot: Slot, trail: Trail, holder: Mapping[Any, Any], levels: int) -> None:
        kind = type(node)
        if kind is str:
            self._text(node, slot, trail, holder, levels)
        elif kind is dict or kind is list or kind is tuple:
            if not levels:
                raise _TooDeepError
            self._spend(_ITEM_BYTES * len(node))
            if kind is dict:
                self._mapping(node, slot, trail, levels - 1)
            else:
                self._sequence(node, slot, trail, holder, levels - 1)
        elif kind not in SCALARS:
            if isinstance(node, bytes | bytearray | memoryview) and len(node) > self._bytes_left:
                raise _TooLargeError
            for view in view_of(node):
                self.visit(view.content, slot, (trail, view), holder, levels)
        elif self.numbers is not None and (kind is float or (kind is int and node.bit_length() < _LONGEST_NUMBER)):
            self.numbers += [(str(node), role, trail, holder) for role in (*slot.roles, *slot.also)]

    def _text(self, text: str, slot: Slot, trail: Trail, holder: Mapping[Any, Any], levels: int) -> None:
        left, pieces = self._bytes_left, self.pieces
        size = len(text) if text.isascii() or len(text) > left else len(text.encode(errors="surrogatepass"))
        if size > left:
            raise _TooLargeError
        if slot.may_hold_json and text[:1] in JSON_OPENERS and (view := parse_json(text)):
            self.visit(view.content, slot, (trail, view), holder, levels)
            if slot.roles[0] is not _COMMAND:
                self._bytes_left = left - size
                return
        self._bytes_left = left - size
        if slot.continues_command and trail and trail[1] == slot.key:
            self._command_lines(slot.command_lines(text, holder), trail, holder)
        if slot.lists_links:
            pieces += [(link, Role.URL, (trail, View(link, None)), holder) for link in slot.links(text, holder)]
        for role in slot.also:
            pieces.append((text, role, trail, holder))
        if slot.fixed:
            pieces.append((text, slot.fixed, trail, holder))
        else:
            for role in slot.resolve(text, holder):
                pieces.append((text, role, trail, holder))

    def _mapping(self, node: dict[Any, Any], slot: Slot, trail: Trail, levels: int) -> None:
        if slot.names_paths:
            paths = (key for key in node if type(key) is str and not key.isidentifier())
            self.pieces += [(path, role, (trail, View(path, None)), node) for path in paths for role in slot.roles]
        for key, item in node.items():
            if key not in self._quiet_keys and type(key) not in SCALARS:
                name = str.__str__(key) if isinstance(key, str) else str(key)
                self._spend(len(name) if len(name) >= SHORT_KEY else 0)
                self.pieces.append((name, slot.key_role, (trail, Name(key)), node))
            if type(item) is str:
                self._text(item, slot.children.get(key) or slot.child(key), (trail, key), node, levels)
            elif type(item) not in SCALARS or self.numbers is not None:
                self.visit(item, slot.children.get(key) or slot.child(key), (trail, key), node, levels)

    def _sequence(self, node: Sequence[Any], slot: Slot, trail: Trail, holder: Mapping[Any, Any], levels: int) -> None:
        lines = () if slot.uniform else slot.command_lines(node, holder)
        self._command_lines(lines, trail, holder)
        for index, item in enumerate(node if not lines or slot.lists_items(node) else ()):
            if type(item) not in SCALARS or self.numbers is not None:
                self.visit(item, slot, (trail, index), holder, levels)

    def _command_lines(self, lines: Sequence[str], trail: Trail, holder: Mapping[Any, Any]) -> None:
        for line in lines:
            self._spend(len(line))
            self.pieces.append((line, _COMMAND, (trail, View(line, None)), holder))

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise _TooLargeError
