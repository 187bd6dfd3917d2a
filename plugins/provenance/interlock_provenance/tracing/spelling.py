"""One spelling for a text, so that a target is found however it was written."""

import codecs
import re
from base64 import b64encode
from collections.abc import Iterator
from html import unescape
from string import ascii_lowercase, digits
from urllib.parse import unquote

from interlock_core import unstyled

ESCAPED_BREAK = "\v"  # a line break inside a quoted string, which is not one of the lines around it

_KEPT = (ascii_lowercase + digits).encode()
_DROPPED = bytes(byte for byte in range(128) if byte not in _KEPT)
_NEXT_KEPT = re.compile(rb"[a-z0-9\x80-\xff]").search
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|\n *\\?)")
_PERCENT = re.compile("%[0-9a-fA-F]{2}").search
_AS_ASCII = {
    **dict.fromkeys(map(chr, range(0x2010, 0x2016)), "-"),
    **dict(zip("\u2018\u2019\u201c\u201d\u201e\xab\xbb\u3002", '\'\'""""".', strict=True)),
}
_DOT = re.compile(r"dot(?<=\Wdot)[ \])}]").search
_SPELLED_OUT = re.compile(r" ?[\[({] ?(at|dot) ?[\])}] ?| (at)(?= [\w-]{1,63} dot ) | (dot) (?=\w)")


def normal(text: str) -> str:
    """In lower case, with escapes, entities, styled letters and "[at]" undone."""
    if "\\" in text:
        while "\\\\" in text:  # escapes of escapes, from data inside data
            text = text.replace("\\\\", "\\")
        text = text.replace("\\n", ESCAPED_BREAK).replace("\\t", "\t").replace("\\r", "")
        text = _ESCAPE.sub(lambda escape: chr(int(code, 16)) if (code := escape[1] or escape[2]) else "", text)
    if "%" in text and _PERCENT(text):
        text = unquote(text)
    if "&" in text:
        text = unescape(re.sub(r"&#\d{9,}", "", text))  # int() refuses very long numbers
    if not text.isascii():
        text = unstyled(text)
        for mark, plain in _AS_ASCII.items():  # ten times as fast as one pattern for them all
            text = text.replace(mark, plain) if mark in text else text
    text = text.casefold()
    if ("dot" in text and _DOT(text)) or "[at]" in text or "(at)" in text:
        text = _SPELLED_OUT.sub(lambda word: "." if "dot" in word.groups() else "@", text)
    return text


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def squashed(text: bytes) -> bytes:
    """Only the letters and digits of a normal text, which spacing and punctuation cannot change."""
    return text.translate(None, _DROPPED)


def disguises(text: str) -> list[bytes]:
    """The squashed forms of a normal text backwards, in rot13, and in base64 too short for a decoder to notice."""
    forms = encoded(text[::-1]), encoded(codecs.encode(text, "rot13")), b64encode(encoded(text)).lower()
    return [form for form in map(squashed, forms) if len(form) > 8]


def places(needle: bytes, text: bytes) -> Iterator[tuple[int, int]]:
    """Where in the text the squashed needle stands as whole words."""
    letters, at, passed = squashed(text), 0, 0

    def advance(at: int, count: int) -> int:
        while count and (found := _NEXT_KEPT(text, at)):
            at = found.start() + count
            count -= len(squashed(text[found.start() : at]))
        return at

    found = letters.find(needle)
    while found >= 0:
        at, passed = advance(at, found + 1 - passed), found + 1
        start, end = at - 1, advance(at, len(needle) - 1)
        if not (start and text[start - 1] in _KEPT) and not (end < len(text) and text[end] in _KEPT):
            yield start, end
        found = letters.find(needle, found + len(needle))


def split_url(url: str) -> tuple[str, str]:
    """The host without "www.", and what follows it, as a browser would read them."""
    from ada_url import URL, idna_to_unicode

    url = url.strip()
    if scp := re.fullmatch(r"[\w.-]+@([\w.-]+):(?!\d+(?:/|$))(.*)", url):
        url = f"{scp[1]}/{scp[2]}"
    try:
        parsed = URL("http://" + re.sub(r"(?i)^(?:[a-z][a-z0-9+.-]*://|https?:|//)[/\\]*", "", url))
    except ValueError:
        return "", ""
    host = parsed.hostname.rstrip(".").removeprefix("www.")
    return idna_to_unicode(host) if "xn--" in host else host, normal(parsed.pathname + parsed.search).rstrip("/")
