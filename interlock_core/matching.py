"""The built-in keyword matcher: one Aho-Corasick automaton."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ahocorasick

# From a text to (index of the last character, payload) for each keyword in it, in order and whatever its case.
Find = Callable[[str], Iterable[tuple[int, Any]]]
# Keywords arrive folded. A matcher may ignore their word boundaries, which are checked afterwards.
Matcher = Callable[[Mapping[str, Any]], Find]

# Letters that a case-blind regular expression takes for others, although lower() keeps them apart.
_CASE_EXCEPTIONS = {"İ": "i", "ı": "i", "ſ": "s", "Σ": "σ", "ς": "σ", "µ": "μ"}


def fold(text: str) -> str:
    """Lower case, with every offset kept."""
    if not text.isascii():
        for letter, plain in _CASE_EXCEPTIONS.items():
            if letter in text:
                text = text.replace(letter, plain)
    return text.lower()


def aho_corasick(keywords: Mapping[str, Any]) -> Find:
    automaton = ahocorasick.Automaton()
    for keyword, payload in keywords.items():
        automaton.add_word(keyword, payload)
    automaton.make_automaton()
    search = automaton.iter
    return lambda text: search(text.lower() if text.isascii() else fold(text))
