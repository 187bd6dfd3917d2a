"""How to undo the characters that disguise a word: invisible ones, styled letters and look-alikes."""

import re
from functools import cache

INVISIBLE = "".join(
    map(chr, [0xAD, 0x34F, 0x180E, *range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x206A), 0xFEFF])
)
# Unicode likens these to other letters than the ones that a reader takes them for.
_ALSO_ALIKE = {"e": "ε", "k": "κ", "l": "ӏ", "t": "τ"}


def unstyled(text: str) -> str:
    """The text without invisible characters, and with styled letters, such as full-width ones, made plain."""
    if text.isascii():
        return text
    import unicodedata

    for mark in INVISIBLE:  # This is ten times as fast as one pattern for them all.
        text = text.replace(mark, "") if mark in text else text
    return unicodedata.normalize("NFKC", text)


def undisguise(text: str) -> str:
    """The `unstyled` text without NULs or Unicode tags, and with each look-alike letter as the ASCII one it imitates.

    Use this to search for something hostile. Never use it to decide trust, since it makes a forged name look real.
    """
    if (text := text.replace("\0", "")).isascii():
        return text
    return unstyled(re.sub("[\U000e0020-\U000e007e]", "", text)).translate(_look_alikes())


@cache
def _look_alikes() -> dict[int, str]:
    from .look_alikes import LOOK_ALIKES

    return {
        ord(each): plain for table in (LOOK_ALIKES, _ALSO_ALIKE) for plain, alike in table.items() for each in alike
    }
