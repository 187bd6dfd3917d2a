"""The fold that texts and keywords go through, and the built-in matcher: one Aho-Corasick automaton."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from math import prod
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any

import ahocorasick

# From folded text (UTF-8 bytes as Latin-1 characters) to (index of the last byte, payload) for each keyword in it.
Find = Callable[[str], Iterable[tuple[int, Any]]]
Matcher = Callable[[Mapping[bytes, Any]], Find]

WORD = frozenset((ascii_lowercase + digits).encode())


def fold_table(gaps: str) -> bytes:
    """Lower case, with white space and the given characters as spaces."""
    gaps += "\t\n\v\f\r"
    return bytes.maketrans((ascii_uppercase + gaps).encode(), (ascii_lowercase + " " * len(gaps)).encode())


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


def spellings(keyword: str, fold: bytes) -> Iterator[tuple[bytes, bytes | None]]:
    """The folded forms that a keyword can take, each with the word that must follow if it is only a beginning.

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
        folded = encode(case).translate(fold)
        yield folded, None if whole else b""
        gap = 0
        while (gap := encode(case).find(b" ", gap + 1)) > 0:
            yield folded[:gap] + b"  ", folded[gap:].lstrip().partition(b" ")[0]


def aho_corasick(keywords: Mapping[bytes, Any]) -> Find:
    automaton = ahocorasick.Automaton()
    # A node's children are searched in the order they were added, and most of the time is spent at the root.
    # No UTF-8 text holds the byte FF, so these words only put the commonest characters first.
    for byte in _COMMONEST if len({keyword[0] for keyword in keywords}) > len(_COMMONEST) else b"":
        automaton.add_word(f"{chr(byte)}\xff", ())
    for keyword, payload in keywords.items():
        automaton.add_word(keyword.decode("latin-1"), payload)
    automaton.make_automaton()
    return automaton.iter  # type: ignore[no-any-return]
