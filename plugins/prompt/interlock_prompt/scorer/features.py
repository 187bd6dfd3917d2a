"""From text to hashed words and word pairs, with no Python loop over the words.

A word is read as one unaligned integer of its first eight bytes, and hashed by one multiplication. A punctuation mark
that shapes a sentence is a word too, and so is each character of the Asian scripts, many of which use no spaces.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

BITS = 19  # a feature is a place in a table of 2**BITS weights

# A word begins wherever a byte's kind is greater than the lowest bit of the kind before it.
_GAP, _LETTER, _MARK, _CHARACTER = range(4)
_MARKS = b"\n.:!?<[{(=#@`/"
_VIETNAMESE = 0xE1  # its accented letters take three bytes, like an Asian character


def _folded(byte: int) -> int:
    """Case and the value of a digit say nothing, and neither does most punctuation."""
    if byte > 127 or byte in _MARKS:
        return byte
    return ord("0") if chr(byte).isdigit() else ord(chr(byte).lower()) if chr(byte).isalpha() else 0


def _kind(byte: int) -> int:
    if byte >= 0xE0 and byte != _VIETNAMESE:
        return _CHARACTER
    return _GAP if not byte else _MARK if byte in _MARKS else _LETTER


_FOLD, _KINDS = bytes(map(_folded, range(256))), bytes(map(_kind, range(256)))
_END = b"\n" + bytes(8)  # it closes the last word, and leaves room to read eight bytes
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
_WORD, _PAIR = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_SHIFT, _HALF = np.uint64(64 - BITS), np.uint64(29)


class Words(NamedTuple):
    starts: NDArray[np.intp]  # in the bytes that `prepared` gives
    features: NDArray[np.intp]  # two rows: each word's own, and that of its pair with the word before


def prepared(text: str) -> bytes:
    """The text as UTF-8, with JSON's escaped line breaks made real. It has as many characters as the text."""
    if "\\" in text:
        text = text.replace("\\n", " \n").replace("\\t", "  ")
    if not text.isascii():
        text = text.replace("İ", "i").lower().replace("’", " ").replace("\xa0", " ")
    return text.encode(errors="surrogatepass")


def words_of(data: bytes) -> Words:
    folded = (b" " + data).translate(_FOLD) + _END
    kinds = np.frombuffer(folded.translate(_KINDS), np.uint8)
    bounds = (kinds[1:] > (kinds[:-1] & 1)).nonzero()[0]
    starts = bounds[:-1]
    eights = np.ndarray(len(folded) - 8, "<u8", folded, 1, (1,))
    hashes = np.empty((2, len(starts)), np.uint64)
    words, pairs = hashes
    # Gaps were folded to zeros, so it is enough to mask out what belongs to the next word.
    np.bitwise_and(eights[starts], _MASKS.take(bounds[1:] - starts, mode="clip"), out=words)
    words *= _WORD
    np.right_shift(words, _HALF, out=pairs)
    pairs[1:] ^= words[:-1]
    pairs *= _PAIR
    hashes >>= _SHIFT
    return Words(starts, hashes.view(np.intp))
