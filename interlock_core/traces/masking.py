"""Mask a run's secrets. A password is known by the name beside it, and is then masked wherever else it stands."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

import ahocorasick

from ..events.event import Event
from ..events.finding import Finding, rewrite
from ..events.value import values
from ..model.errors import UncheckableError
from ..plugins.registry import CREDENTIAL
from ..plugins.sharing import without_canaries, without_credentials, without_secrets

T = TypeVar("T")

_SHORTEST_REPEAT = 6  # a shorter credential is too like ordinary text to be looked for elsewhere


class TraceMasker:
    def __init__(self, contents: Iterable[object], canaries: Iterable[str]) -> None:
        self._canaries, self._credentials = tuple(canaries), ahocorasick.Automaton()
        for content in contents:
            with suppress(UncheckableError, RecursionError):  # then it cannot be masked either, so it is never shown
                without_credentials(content, self._remember)
        self._credentials.make_automaton()

    def __call__(self, data: T) -> T:
        data = without_secrets(without_canaries(data, self._canaries))
        repeats = [
            Finding("", value, (last + 1 - length, last + 1), mask=CREDENTIAL)
            for value in (values(Event("mask", phase="result", result=data)) if len(self._credentials) else ())
            for last, length in self._credentials.iter(value.text)
        ]
        return rewrite(data, repeats) if repeats else data

    def _remember(self, credential: str) -> str:
        if len(credential) >= _SHORTEST_REPEAT:
            self._credentials.add_word(credential, len(credential))
        return CREDENTIAL
