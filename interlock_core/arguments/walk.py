"""Walk arguments or a result once, and list every text in it with its role."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Any

from ..model.errors import UncheckableError
from ..model.roles import Role
from .forms import parse_json, view_of
from .inference import ArgumentSpec
from .trail import Name, Trail, View

# A text, its role, its place and the mapping around it. It is a tuple because most texts trigger no rule, and so
# never need to become a Value.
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


def walk(
    data: Any,
    spec: ArgumentSpec,
    max_bytes: int,
    max_depth: int,
    quiet_keys: Set[str] = frozenset(),
    numbers: list[Piece] | None = None,
) -> list[Piece]:
    """Every text in the data, with the role that `spec` gives its place.

    Mapping keys count as texts too, except the `quiet_keys`, which are known to trigger nothing. Numbers are added to
    `numbers`, if that is given.
    """
    try:
        try:
            walker = _Walker(max_bytes if max_bytes < _USUAL_BYTES else _USUAL_BYTES, quiet_keys, numbers is not None)
            walker.visit(data, spec, None, _NO_HOLDER, max_depth)
        except _TooLargeError:
            check_size(data, max_bytes, max_depth)
            walker = _Walker(max_bytes, quiet_keys, numbers is not None)
            walker.visit(data, spec, None, _NO_HOLDER, max_depth)
    except _TooDeepError:
        raise _too_deep(max_depth) from None
    except _TooLargeError:
        raise _too_large(max_bytes) from None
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


class _Walker:
    __slots__ = ("_bytes_left", "_quiet_keys", "numbers", "pieces")

    def __init__(self, max_bytes: int, quiet_keys: Set[str], wants_numbers: bool) -> None:
        self._bytes_left, self._quiet_keys = max_bytes, quiet_keys
        self.pieces: list[Piece] = []
        self.numbers: list[Piece] | None = [] if wants_numbers else None

    def visit(self, node: Any, spec: ArgumentSpec, trail: Trail, holder: Mapping[Any, Any], levels: int) -> None:
        kind = type(node)
        if kind is str:
            self._text(node, spec, trail, holder, levels)
        elif kind is dict or kind is list or kind is tuple:
            if not levels:
                raise _TooDeepError
            self._bytes_left -= _ITEM_BYTES * len(node)
            if self._bytes_left < 0:
                raise _TooLargeError
            if kind is dict:
                self._mapping(node, spec, trail, levels - 1)
            else:
                self._sequence(node, spec, trail, holder, levels - 1)
        elif kind not in SCALARS:
            if isinstance(node, bytes | bytearray | memoryview) and len(node) > self._bytes_left:
                raise _TooLargeError
            for view in view_of(node):
                self.visit(view.content, spec, (trail, view), holder, levels)
        elif self.numbers is not None and (kind is float or (kind is int and node.bit_length() < _LONGEST_NUMBER)):
            self.numbers += [(str(node), role, trail, holder) for role in (*spec.roles, *spec.also)]

    def _text(self, text: str, spec: ArgumentSpec, trail: Trail, holder: Mapping[Any, Any], levels: int) -> None:
        left, pieces = self._bytes_left, self.pieces
        size = len(text) if text.isascii() or len(text) > left else len(text.encode(errors="surrogatepass"))
        if size > left:
            raise _TooLargeError
        if spec.may_hold_json and text[:1] in JSON_OPENERS and (view := parse_json(text)):
            self.visit(view.content, spec, (trail, view), holder, levels)
            if spec.roles[0] is not _COMMAND:
                self._bytes_left = left - size
                return
        self._bytes_left = left - size
        if spec.continues_command and trail and trail[1] == spec.key:
            self._command_lines(spec.command_lines(text, holder), trail, holder)
        if spec.lists_links:
            pieces += [(link, Role.URL, (trail, View(link, None)), holder) for link in spec.links(text, holder)]
        for role in spec.also:
            pieces.append((text, role, trail, holder))
        if spec.fixed:
            pieces.append((text, spec.fixed, trail, holder))
        else:
            for role in spec.resolve(text, holder):
                pieces.append((text, role, trail, holder))

    def _mapping(self, node: dict[Any, Any], spec: ArgumentSpec, trail: Trail, levels: int) -> None:
        if spec.names_paths:
            paths = (key for key in node if type(key) is str and not key.isidentifier())
            self.pieces += [(path, role, (trail, View(path, None)), node) for path in paths for role in spec.roles]
        for key, item in node.items():
            if key not in self._quiet_keys and type(key) not in SCALARS:
                name = str.__str__(key) if isinstance(key, str) else str(key)
                self._spend(len(name) if len(name) >= SHORT_KEY else 0)
                self.pieces.append((name, spec.key_role, (trail, Name(key)), node))
            if type(item) is str:
                self._text(item, spec.children.get(key) or spec.child(key), (trail, key), node, levels)
            elif type(item) not in SCALARS or self.numbers is not None:
                self.visit(item, spec.children.get(key) or spec.child(key), (trail, key), node, levels)

    def _sequence(
        self, node: Sequence[Any], spec: ArgumentSpec, trail: Trail, holder: Mapping[Any, Any], levels: int
    ) -> None:
        lines = () if spec.uniform else spec.command_lines(node, holder)
        self._command_lines(lines, trail, holder)
        for index, item in enumerate(node if not lines or spec.lists_items(node) else ()):
            if type(item) not in SCALARS or self.numbers is not None:
                self.visit(item, spec, (trail, index), holder, levels)

    def _command_lines(self, lines: Sequence[str], trail: Trail, holder: Mapping[Any, Any]) -> None:
        for line in lines:
            self._spend(len(line))
            self.pieces.append((line, _COMMAND, (trail, View(line, None)), holder))

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise _TooLargeError
