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

SHORT_KEY = 64  # shorter keys may be remembered as quiet, so their size is never counted

_NO_HOLDER: Mapping[Any, Any] = {}
SCALARS = frozenset({int, float, bool, type(None)})
_ITEM_BYTES = 2  # the least that an item takes in JSON; it bounds the work on data that holds no text
JSON_OPENERS = frozenset("{[ \n\r\t")
_COMMAND = Role.COMMAND


class _TooDeepError(Exception):
    pass


class _TooLargeError(Exception):
    pass


def walk(event: Event, quiet_keys: Set[str] = frozenset()) -> list[Piece]:
    """Every piece of text in the event, except the mapping keys known to be of no interest."""
    setup, phase, subject = event.setup, event.phase, event.args
    if phase == "result":
        slot, subject = RESULT_SLOT, event.result
    elif phase == "listing":
        slot = LISTING_SLOT
    else:
        profile = setup.profiles.get(event.action) if event.tool is None else None
        slot = (profile or event.profile).arguments
    pieces: list[Piece] = []
    try:
        _visit(subject, slot, None, _NO_HOLDER, setup.max_depth, setup.max_bytes, quiet_keys, pieces)
    except _TooDeepError:
        raise UncheckableError(f"it contains itself, or is nested deeper than max_depth ({setup.max_depth})") from None
    except _TooLargeError:
        raise UncheckableError(f"it is larger than max_bytes ({setup.max_bytes})") from None
    return pieces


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


def _visit(
    node: Any,
    slot: Slot,
    trail: Trail,
    holder: Mapping[Any, Any],
    levels: int,
    room: int,
    quiet_keys: Set[str],
    pieces: list[Piece],
) -> int:
    """Add the node's text to `pieces`, and return the bytes of `room` left. One function, as calls cost most here."""
    kind = type(node)
    if kind is str:
        size = len(node) if node.isascii() or len(node) > room else len(node.encode(errors="surrogatepass"))
        if size > room:
            raise _TooLargeError
        if slot.may_hold_json and node[:1] in JSON_OPENERS and (view := parse_json(node)):
            _visit(view.content, slot, (trail, view), holder, levels, room, quiet_keys, pieces)
            if slot.roles[0] is not _COMMAND:
                return room - size
        if slot.continues_command and trail and trail[1] == slot.key:
            for line in slot.command_lines(node, holder):
                room -= len(line)
                pieces.append((line, _COMMAND, (trail, View(line, None)), holder))
        if slot.lists_links:
            pieces += [(link, Role.URL, (trail, View(link, None)), holder) for link in slot.links(node, holder)]
        for role in slot.also:
            pieces.append((node, role, trail, holder))
        if slot.fixed:
            pieces.append((node, slot.fixed, trail, holder))
        else:
            for role in slot.resolve(node, holder):
                pieces.append((node, role, trail, holder))
        return room - size

    if kind is not dict and kind is not list and kind is not tuple:
        if isinstance(node, bytes | bytearray | memoryview) and len(node) > room:
            raise _TooLargeError
        for view in () if kind in SCALARS else view_of(node):
            room = _visit(view.content, slot, (trail, view), holder, levels, room, quiet_keys, pieces)
        return room

    if not levels:
        raise _TooDeepError
    room -= _ITEM_BYTES * len(node)
    if room < 0:
        raise _TooLargeError
    if kind is dict:
        if slot.names_paths:
            paths = (key for key in node if type(key) is str and not key.isidentifier())
            pieces += [(path, role, (trail, View(path, None)), node) for path in paths for role in slot.roles]
        for key, item in node.items():
            if key not in quiet_keys and type(key) not in SCALARS:
                name = str.__str__(key) if isinstance(key, str) else str(key)
                room -= len(name) if len(name) >= SHORT_KEY else 0
                pieces.append((name, slot.key_role, (trail, Name(key)), node))
            if type(item) not in SCALARS:
                child = slot.children.get(key) or slot.child(key)
                room = _visit(item, child, (trail, key), node, levels - 1, room, quiet_keys, pieces)
    else:
        lines = () if slot.uniform else slot.command_lines(node, holder)
        for line in lines:
            room -= len(line)
            pieces.append((line, _COMMAND, (trail, View(line, None)), holder))
        for index, item in enumerate(node if not lines or slot.lists_items(node) else ()):
            if type(item) not in SCALARS:
                room = _visit(item, slot, (trail, index), holder, levels - 1, room, quiet_keys, pieces)
    if room < 0:
        raise _TooLargeError
    return room
