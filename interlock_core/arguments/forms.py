"""See any Python object as text, lists and dicts, and put changes back in its own type."""

from __future__ import annotations

import copy
import dataclasses
import io
import json
import os
import re
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping, Set, ValuesView
from enum import Enum
from functools import partial
from numbers import Number
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ..model.errors import UncheckableError
from .trail import View

JSON_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_DATA = (str, bytes, dict, list, tuple, set, os.PathLike)


def view_of(node: Any) -> list[View]:
    """The plain forms of an object that is not itself a str, list, tuple or dict."""
    kind = type(node)
    if isinstance(node, Enum):
        return [View(node.value, None)]
    if isinstance(node, str):
        return [View(str.__str__(node), kind)]
    if isinstance(node, bytes | bytearray | memoryview):
        text = str(node, "utf-8", "surrogateescape")
        return [View(text, lambda changed: kind(changed.encode("utf-8", "surrogateescape")))]
    if isinstance(node, Number | type | FunctionType | MethodType | ModuleType):
        return []
    if isinstance(node, os.PathLike):
        return [View(os.fspath(node), kind)]
    if isinstance(node, Mapping):
        return [View(dict(node), partial(_refill, node))]
    if isinstance(node, list | tuple | Set | deque | ValuesView):
        return [View(list(node), getattr(kind, "_make", kind))]
    if dataclasses.is_dataclass(node):
        fields = {field.name: getattr(node, field.name, None) for field in dataclasses.fields(node)}
        return [View(fields, partial(_with_attributes, node))]
    if hasattr(kind, "model_fields") and hasattr(kind, "model_copy"):  # pydantic, without importing it
        return [View(dict(node), lambda changed: node.model_copy(update=changed))]
    if isinstance(node, io.StringIO | io.BytesIO):
        return [View(node.getvalue(), kind)]
    if isinstance(node, io.IOBase):
        return [View(getattr(node, "name", None), None)]
    if isinstance(node, Iterator | AsyncIterator):
        raise UncheckableError(f"a {kind.__name__} cannot be read without using it up; pass a list")
    # Any other object is its public data and its printed form. Clients and sessions that it refers to are not data.
    names = [
        *getattr(node, "__dict__", ()),
        *(name for base in kind.__mro__ for name in getattr(base, "__slots__", ())),
    ]
    data = {name: item for name in names if name[:1] != "_" and isinstance(item := getattr(node, name, None), _DATA)}
    return [View(data, partial(_with_attributes, node)), View(str(node), None)]


def _refill(mapping: Any, changed: dict[Any, Any]) -> Any:
    if not isinstance(mapping, dict):
        return type(mapping)(changed)
    mapping = copy.copy(mapping)  # keeps a defaultdict's factory
    mapping.clear()
    mapping.update(changed)
    return mapping


def _with_attributes(node: Any, changed: dict[str, Any]) -> Any:
    node = copy.copy(node)
    for name, item in changed.items():
        object.__setattr__(node, name, item)
    return node


class _RepeatedKey(str):
    """JSON readers disagree on which of two equal keys wins, so both are kept and checked."""

    __slots__ = ()
    __hash__ = object.__hash__
    __eq__ = object.__eq__


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) == len(pairs):
        return mapping
    return {_RepeatedKey(key): item for key, item in pairs}


_decode = json.JSONDecoder(object_pairs_hook=_keep_repeats, strict=False).decode


def parse_json(text: str) -> View | None:
    """The object or array that a string holds, if it holds one."""
    if text.rstrip()[-1:] not in ("}", "]"):
        return None
    try:
        content = _decode(text)
    except ValueError:
        return None
    return View(content, partial(_splice, text, content))


def _splice(text: str, before: Any, after: Any) -> str:
    """Replace only the strings that changed, so that spacing, order and the spelling of numbers stay."""
    pairs = zip(_strings(before), _strings(after), strict=True)

    def replacement(token: re.Match[str]) -> str:
        old, new = next(pairs)
        return token[0] if new is old else json.dumps(new, ensure_ascii=token[0].isascii())

    return re.sub(JSON_STRING, replacement, text, flags=re.DOTALL)


def _strings(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict):
        for pair in node.items():
            yield from _strings(list(pair))
    elif isinstance(node, list):
        for item in node:
            yield from _strings(item)
