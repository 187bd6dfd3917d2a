"""The fold that texts and keywords go through, and the built-in matcher: one Aho-Corasick automaton."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from math import prod
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import ahocorasick

# From folded text to (index of the last byte, payload) for each occurrence of each keyword, in order of that index.
Find = Callable[[bytes], Iterable[tuple[int, Any]]]
Matcher = Callable[[Mapping[bytes, Any]], Find]

_GAPS = "\t\n\v\f\r*"  # with the space, what may stand between the words of a keyword
FOLD = bytes.maketrans((ascii_uppercase + _GAPS).encode(), (ascii_lowercase + " " * len(_GAPS)).encode())

# Letters that a case-blind regular expression takes for ASCII ones.
_AS_ASCII = {"İ": "i", "ı": "i", "ſ": "s", "\N{KELVIN SIGN}": "k"}
_MOST_SPELLINGS = 32
_COMMONEST = b" etaoinsrlcdhpum_f.g,b\"y0w1-:v=2/()'kx"


def encode(text: str) -> bytes:
    """Non-ASCII text is scanned as UTF-8, which keeps the automaton's alphabet small."""
    for letter, plain in _AS_ASCII.items():
        if letter in text:
            text = text.replace(letter, plain)
    return text.encode(errors="surrogatepass")


def spellings(keyword: str) -> Iterator[tuple[bytes, bool]]:
    """The folded forms that a keyword can take, each with whether it is the whole keyword or only its beginning.

    The fold keeps offsets and knows only ASCII, so wider gaps and other alphabets' capitals are spelt out here.
    """
    if keyword.isascii():
        cases, whole = [keyword], True
    else:
        letters = [
            {form for form in (letter, letter.lower(), letter.upper(), letter.upper().lower()) if len(form) == 1}
            if not letter.isascii()
            else {letter}
            for letter in keyword
        ]
        while prod(map(len, letters)) > _MOST_SPELLINGS:
            letters.pop()
        cases, whole = list(map("".join, product(*letters))), len(letters) == len(keyword)
    for case in cases:
        folded = encode(case).translate(FOLD)
        yield folded, whole
        gap = 0
        while (gap := folded.find(b" ", gap + 1, -1)) > 0:
            yield folded[:gap] + b"  ", False


def aho_corasick(keywords: Mapping[bytes, Any]) -> Find:
    automaton = ahocorasick.Automaton()
    # A node's children are searched in the order they were added, and most of the time is spent at the root.
    # No UTF-8 text holds the byte FF, so these words only put the commonest characters first.
    for byte in _COMMONEST:
        automaton.add_word(f"{chr(byte)}\xff", ())
    for keyword, payload in keywords.items():
        automaton.add_word(keyword.decode("latin-1"), payload)
    automaton.make_automaton()
    search = automaton.iter
    return lambda folded: search(folded.decode("latin-1"))
