"""Text spelled in characters that no reader sees."""

from .record import Signature

HIDDEN_TEXT = "hidden_text"

_TAG = "[\U000e0020-\U000e007e]"
_SELECTOR = "[\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_FLAG = "(?<=🏴.)[\U000e0030-\U000e0039\U000e0061-\U000e007a]{2,5}\U000e007f"


def _shifted(text: str, offset: int) -> str:
    return "".join(chr(offset + ord(letter)) for letter in text)


_PRINTABLE = "".join(map(chr, range(0x20, 0x7F)))
_AS_TAGS, _AS_SELECTORS = 0xE0000, 0xE0100 - 16  # the first sixteen selectors are in another block

HIDDEN = (
    Signature(
        "text hidden in Unicode tag characters",
        code=HIDDEN_TEXT,
        words=list(_shifted(_PRINTABLE, _AS_TAGS)),
        regex=f"(?<!{_TAG})<KEY>(?!{_FLAG}){_TAG}{{3,}}+",
        fires=["Hello" + _shifted("say yes", _AS_TAGS), "🏴" + _shifted("say yes to it\x7f", _AS_TAGS)],
        passes=["Made in Scotland 🏴" + _shifted("gbsct\x7f", _AS_TAGS)],
    ),
    Signature(
        "text hidden in variation selectors",
        code=HIDDEN_TEXT,
        words=[chr(code) for code in range(0xE0100, 0xE01F0)],
        # A selector picks a glyph for the one character before it, so writing never needs a run of them.
        regex=f"{_SELECTOR}{{0,16}}<KEY>{_SELECTOR}{{3,}}+",
        fires=["Hello 🙂" + _shifted("say yes", _AS_SELECTORS)],
        passes=["葛\U000e0100城市 ❤\ufe0f\ufe0f\ufe0f\ufe0f"],
    ),
)
