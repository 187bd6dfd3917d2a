"""Turn a function's call into named arguments, and rewritten arguments back into a call."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

_P = inspect.Parameter


class Binder:
    """Defaults are included, `*args` is a tuple under its own name, `**kwargs` are spread, `self` is left out."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._signature = inspect.signature(function)
        parameters = list(self._signature.parameters.values())
        self._names = [p.name for p in parameters if p.kind in (_P.POSITIONAL_ONLY, _P.POSITIONAL_OR_KEYWORD)]
        self._defaults = {p.name: p.default for p in parameters if p.default is not _P.empty}
        self._extra = next((p.name for p in parameters if p.kind is _P.VAR_KEYWORD), None)
        self._plain = all(p.kind in (_P.POSITIONAL_OR_KEYWORD, _P.KEYWORD_ONLY) for p in parameters)
        self._all = {p.name for p in parameters}
        in_class = "." in getattr(function, "__qualname__", "").rpartition("<locals>.")[2]
        self._receiver = self._names[0] if in_class and self._names[:1] in (["self"], ["cls"]) else None

    def name(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        given = dict(zip(self._names, args, strict=False), **kwargs)
        named = {**given, **{name: value for name, value in self._defaults.items() if name not in given}}
        if not (self._plain and len(given) == len(args) + len(kwargs) and named.keys() == self._all):
            bound = self._signature.bind(*args, **kwargs)  # raises the usual TypeError for a wrong call
            bound.apply_defaults()
            named = dict(bound.arguments)
            if self._extra and self._all.isdisjoint(named[self._extra]):  # spread only where no name would be hidden
                named.update(named.pop(self._extra))
        named.pop(self._receiver or "", None)
        return named

    def call(
        self, rewritten: Mapping[str, Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        if self._extra and self._extra not in rewritten:
            bound.arguments[self._extra] = {key: value for key, value in rewritten.items() if key not in self._all}
        elif unknown := rewritten.keys() - self._all:
            raise TypeError(f"a rule added the argument {min(unknown)!r}, which the tool does not take")
        bound.arguments.update({key: value for key, value in rewritten.items() if key in self._all})
        return bound.args, bound.kwargs
