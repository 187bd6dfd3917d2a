"""Characters that disguise a word: invisible ones, styled letters and look-alikes from other scripts."""

from interlock_core import INVISIBLE, Pattern

_TAG_RANGE = "\U000e0020-\U000e007e"
_TAG_CUES = "".join(chr(0xE0000 + ord(plain)) for plain in " aeiouAEIOU01")
# Triggering on every look-alike would slow down Russian and Greek text, so it must stand beside a Latin letter.
_FOREIGN, _COMMON = "аеорсхуіѕԁмнтοαιενρτυɡ", "aeginorstcdlmp"
# Every word has a vowel, so vowels are enough: full-width, circled, and the thirteen mathematical alphabets.
_ALPHABETS = (0xFF41, 0x24D0, *range(0x1D400, 0x1D6A4, 26))
_STYLED = "".join(chr(a + ord(vowel) - ord("a")) for a in _ALPHABETS for vowel in "aeiou") + "ﬁﬂﬅﬆ"

TAGS = Pattern(
    # A flag emoji is spelled with up to six tags.
    rf"(?=[{_TAG_CUES}])(?<=(?P<start>[{_TAG_RANGE}]*+))[{_TAG_RANGE}]++(?!(?<=🏴.{{2,6}})\U000e007f)",
    list(_TAG_CUES),
    name="Unicode tags",
    case_sensitive=True,
)
DISGUISES = (
    Pattern(
        rf"[{INVISIBLE}](?<=[\p{{Latin}}\p{{Han}}\d_-].)[{INVISIBLE}]*+(?=[\w-])",
        list(INVISIBLE),
        name="invisible characters",
        case_sensitive=True,
    ),
    # What a Windows program prints, read as UTF-8.
    Pattern(r"[aeiou]\0(?:[\t-~]\0){4,}+", [f"{vowel}\0" for vowel in "aeiou"], name="UTF-16"),
    Pattern(rf"[{_STYLED}]\w{{0,40}}", list(_STYLED), name="styled letters"),
    Pattern(
        rf"(?:[{_COMMON}][{_FOREIGN}]|[{_FOREIGN}][{_COMMON}])\w{{0,40}}",
        [pair for latin in _COMMON for foreign in _FOREIGN for pair in (latin + foreign, foreign + latin)],
        name="look-alike letters",
    ),
)


def read_tags(run: str) -> str:
    return "".join(chr(ord(tag) - 0xE0000) for tag in run)
