"""The reader "decoded": it shows the detectors that ask for it what an encoding hides.

Base64, hex and tag characters hide a whole text, which is yielded alone. Escapes and disguised letters stand among
plain words, so the sentences around them are yielded.
"""

import binascii
import re
from collections.abc import Iterator
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

from interlock_core import ARGUMENTS, START, Hit, Pattern, Reader, Role, Run, Value, undisguise

from .letters import DISGUISES, TAGS, read_tags

_CONTEXT = 160
_SHORTEST = 20  # characters of base64 or hex
_BASE64 = ascii_uppercase + ascii_lowercase + digits + "+/"


def _sextets(modulus: int, *remainders: int) -> str:
    return "[" + "".join(digit for index, digit in enumerate(_BASE64) if index % modulus in remainders) + "]"


# The high bits of text show through base64, so hashes, identifiers and binary data fail without being decoded.
_ASCII_QUAD = rf"[CDI-Za-f]{_sextets(16, 0, 2, 3, 4, 5, 6, 7)}{_sextets(4, 0, 1)}[\w+/-]"
_CJK_QUAD = rf"[4-7]{_sextets(16, 8, 9, 10, 11)}{_sextets(4, 2)}[\w+/-]"
_DIGIT = "[A-Za-z0-9+/_-]"
_TEXT_BYTE = "(?i:[2-7][0-9a-f]|0[9ad]|c3[89ab][0-9a-f]|e[2-9](?:[89ab][0-9a-f]){2})"

_RUNS = Pattern(
    rf"{START}(?![a-z]{{{_SHORTEST}}})(?=[A-Za-z0-9]{{{_SHORTEST}}})(?:"
    rf"(?:0x)?(?P<hex>{_TEXT_BYTE}{{8}}(?:[0-9A-Fa-f]{{2}})*+)|"
    rf"(?=(?:[A-Za-z0-9]{{4}}){{0,3}}?(?:(?:{_ASCII_QUAD}){{4}}|.{{0,3}}?(?:{_CJK_QUAD}){{3}}(?P<cjk>)))"
    rf"(?<=(?P<start>{_DIGIT}{{0,200}}))(?:{_DIGIT}++(?:(?<={_DIGIT}{{60}}) ?\r? ?\n)?)++={{0,2}})",
    [Run(ascii_letters + digits, _SHORTEST)],
    name="base64",
    case_sensitive=True,
)
_SPACED_HEX = Pattern(
    rf"{START}20(?= [67])(?<=(?P<start>(?:{_TEXT_BYTE} ){{1,40}})20)(?: {_TEXT_BYTE}\b){{6,}}+",
    [" 20 6", " 20 7"],
    name="hex",
)
_ESCAPES = (
    # Encoders leave letters and digits alone, and ordinary URLs seldom hold a sentence or an assignment.
    Pattern(
        r"%(?:[46][1-9a-f]|[57][0-9a]|3[0-9d]|5f|2[de]|25[2-7]|20[^\s%]{0,24}(?:%[02]\w[^\s%]{0,24}){0,2}%20|"
        r"e[3-9](?:%\w\w){17})[^\s\"'<>]{0,200}",
        [f"%{code}" for code in [*"456e", 20, 25, "2d", "2e", "3d", "7a", *range(30, 40), *range(70, 80)]],
        name="percent-encoding",
    ),
    Pattern(
        r"&(?:#(?!0*3[489];|x2[267];|82[12]\d;)x?[0-9a-f]{1,7};?|nbsp;(?<=\w.{6})(?=\w)|shy;|zw\w+;|lt;\||amp;#|"
        r"[aeiou](?:acute|uml|tilde);)",
        ["&#", "&nbsp;", "&shy;", "&zw", "&lt;|", "&amp;#"]
        + [f"&{vowel}{accent};" for vowel in "aeiou" for accent in ("acute", "uml", "tilde")],
        name="HTML entities",
    ),
    # Escaped Chinese and Japanese are found by their commonest characters, so as not to trigger on each one.
    Pattern(
        r"\\(?:u(?:00[2-7a-f]\w|0[34]\w\w|200[b-f]|2060|feff|ff\w\w|d835|db40|300[12]|3092|7684)|x[2-7][0-9a-f])"
        r"(?:\\u[0-9a-f]{4}|\\x[0-9a-f]{2})*+",
        [f"\\u{code}" for code in "03 04 200 2060 feff ff d835 db40 3001 3002 3092 7684".split()]
        + [f"\\u00{digit}" for digit in "234567abcdef"]
        + [f"\\x{digit}" for digit in "234567"],
        name="escapes",
    ),
)


def _read(value: Value, hits: list[Hit]) -> Iterator[Value]:
    excerpts: list[tuple[int, int, str]] = []
    for hit in sorted(hits, key=lambda hit: hit.span):
        if hit.pattern in (_RUNS, _SPACED_HEX, TAGS):
            yield _whole_run(value, hit)
            if hit.pattern is not TAGS:  # tags may also be there to break up a word
                continue
        start, end = hit.span
        if not excerpts or end > excerpts[-1][1]:
            start, end, name = *_sentences(value.text, start, end), hit.pattern.name
            if excerpts and start <= excerpts[-1][1] + 2:
                start, _, name = excerpts.pop()
            excerpts.append((start, end, name))
    for start, end, name in excerpts:
        if (plain := undisguise(_unescape(value.text[start:end]))) != value.text[start:end]:
            yield value.derive(plain, at=(start, end), parsed=name)


def _whole_run(value: Value, hit: Hit) -> Value:
    start, end = hit.span
    if hit.pattern is TAGS:
        return value.derive(read_tags(hit.text), at=hit.span, parsed=TAGS.name)
    if run := hit.text if hit.pattern is _SPACED_HEX else hit.match["hex"]:
        return value.derive(bytes.fromhex(run).decode(errors="replace"), at=hit.span, parsed="hex")
    # What precedes the text-like part may be the beginning of it, or the path of a URL.
    aligned = hit.match.start("cjk") if hit.match.start("cjk") >= 0 else hit.match.start()
    start += (aligned - start) % 4
    if hit.match.start("cjk") < 0 and _from_base64(hit.match.string[start : hit.match.start()]).count("\ufffd"):
        start = hit.match.start()
    run = hit.match.string[start:end].rstrip()
    return value.derive(_from_base64(run), at=(start, start + len(run)), parsed="base64")


def _from_base64(run: str) -> str:
    run = "".join(run.split()).rstrip("=").replace("-", "+").replace("_", "/")
    return binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + "==").decode(errors="replace")


def _sentences(text: str, start: int, end: int) -> tuple[int, int]:
    stop = r"(?<=[.!?])\s|\n\s*\n"
    lead = re.split(stop, text[max(start - _CONTEXT, 0) : start])[-1]
    tail = re.split(stop, text[end : end + _CONTEXT], maxsplit=1)[0]
    return start - len(lead), end + len(tail)


def _unescape(text: str) -> str:
    if "%" in text:
        from urllib.parse import unquote

        text = unquote(text)
    if "&" in text:
        from html import unescape

        text = unescape(re.sub(r"&#0+(?=\d)|&#\d{9,}", "&#", text))  # int() refuses very long numbers
    if "\\" in text:
        text = re.sub(r"(?:\\{1,2}u[0-9A-Fa-f]{4})+|(?:\\{1,2}x[0-9A-Fa-f]{2})+", _escaped_characters, text)
    return text


def _escaped_characters(run: re.Match[str]) -> str:
    return bytes.fromhex(re.sub(r"[\\ux]", "", run[0])).decode("utf-16-be" if "u" in run[0] else "utf-8", "replace")


DECODED = Reader(
    "decoded",
    reads=ARGUMENTS | {Role.RESULT, Role.DESCRIPTION},
    read=_read,
    patterns=(_RUNS, _SPACED_HEX, TAGS, *_ESCAPES, *DISGUISES),
)
