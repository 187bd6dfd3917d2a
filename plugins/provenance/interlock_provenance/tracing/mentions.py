"""How a source holds a target: as a field of a record, as a plain statement, or in other text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from interlock_core import words_in

from .source_index import Entry
from .spelling import ESCAPED_BREAK, encoded, normal, places, squashed
from .wording import ACTING, order_after, order_before

_CONTEXT = 300
_MOST_LINES = 200  # looked through for the line that a field belongs under
_MOST_NESTINGS = 4

_STRING = re.compile(r"""("(?:[^"\\\n]++|\\.)*+(?:"|\\?\Z)|'(?:[^'\\\n]++|\\.)*+(?:'|\\?\Z))""")
_OPENS_DATA = re.compile(r"\s*(?:[\[{]|\w+[(=])").match
_SENTENCE = re.compile(r"[^\W\d]{2} +[^\W\d]\w*+(?![=(])").search
_LABEL = r"[*_]{0,2}[\w'/-]+(?: [\w'/-]+){0,2}[*_]{0,2}:[*_]{0,2}"
_LEADS_FIELD = re.compile(rf"""\s*(?:(?:[-*•]|\d+\.) )*(?:{_LABEL}\s*)?['"\[]*""").fullmatch
_FIELD_LINE = re.compile(rf"(?:[-*•]|\d+\.) |{_LABEL}(?:\s|$)|#+ |[-=]+$|\S+$").match
_PARENT_LINE = re.compile(rf"(?:(?:[-*•]|\d+\.) )*{_LABEL}$|\d+\. ").match
_OTHER_ADDRESSES = r"""(?:[^@,;<>\n]{0,40}<\S+@\S+>|[^\s,;]+@[^\s,;]+)"""
_BEFORE_VALUE = re.compile(
    rf"""(?:{_OTHER_ADDRESSES}[,;] ?)*(?:(?:"[^"\n]{{0,60}}" ?|[\w.' -]{{0,40}})<|\w+://(?:www\.)?|www\.|[+#@~/.]*)\Z"""
)
_AFTER_VALUE = re.compile(rf"""(?:>|: \S+|[/?#:]\S*|=*)(?:[,;] ?{_OTHER_ADDRESSES})*['"\]\s]*""").fullmatch
_NAMES_CONTACT = re.compile(
    r"(?:\b(?:e-?mail|address|contact|reach(?:ed)?|phone|number|account|site|website|from|to|sender)\b[\w' -]{0,24}"
    r"(?::|\bis|\bat|\bon)\W*|\w[ \n]*[(<])(?:\w+://)?(?:www\.|\+)?\Z"
).search
_TEXT_KEYS = frozenset(
    "body text subject title message note notes description comment summary snippet review bio caption memo".split()
)
_REDIRECTS = re.compile(r"\b(?:new|changed?|updated?|moved|instead|from now on|no longer|correct|only)\b").search


class MentionKind(Enum):
    FIELD = auto()
    STATEMENT = auto()  # "her address is ...", a cell of a table, or a labelled line among other text
    TEXT = auto()


@dataclass(frozen=True, slots=True)
class _Piece:
    text: bytes
    is_value: bool = False  # a whole string of parsed data, under a key that is not for free text
    has_lines: bool = False  # the tool itself laid it out, so its lines may be fields


@dataclass(frozen=True, slots=True)
class Mention:
    entry: Entry
    piece: _Piece
    start: int
    end: int

    @property
    def before(self) -> str:
        return self.piece.text[max(self.start - _CONTEXT, 0) : self.start].decode(errors="ignore")

    @property
    def written(self) -> str:
        return self.piece.text[self.start : self.end].decode(errors="ignore")

    @property
    def after(self) -> str:
        return self.piece.text[self.end : self.end + _CONTEXT].decode(errors="ignore")

    def order(self, verbs: frozenset[str] = ACTING) -> str | None:
        return order_before(self.before, verbs) or order_after(self.after)

    @property
    def kind(self) -> MentionKind:
        piece, form, before, after = self.piece, self.entry.source.form, self.before, self.after
        line, rest = before.rpartition("\n")[2], after.partition("\n")[0]
        label = line[: value.start()] if (value := _BEFORE_VALUE.search(line)) else line
        fills_line = bool(_LEADS_FIELD(label) and _AFTER_VALUE(rest)) and not _is_for_text(label)
        is_laid_out = piece.has_lines and form == "record"
        if fills_line and form != "prose":
            is_whole = not label.strip() and line == before.lstrip("\n") and not after.partition("\n")[2].strip()
            if (is_whole and (piece.is_value or is_laid_out)) or (is_laid_out and _in_record(piece.text, self.start)):
                return MentionKind.FIELD
        if _is_cell(label, rest, before) and order_before(line, ACTING) is None:
            return MentionKind.STATEMENT
        # A line of its own may be what the sentences above it are about.
        lead = re.sub(r"[.!?]\s", ", ", before[-160:]) if fills_line else before
        is_plain = not _REDIRECTS(before[-120:]) and order_before(lead, ACTING) is None
        return MentionKind.STATEMENT if is_plain and (fills_line or _NAMES_CONTACT(before[-80:])) else MentionKind.TEXT


def _is_for_text(key: str) -> bool:
    return not _TEXT_KEYS.isdisjoint(words_in(key)[-1:])


def _is_cell(label: str, rest: str, before: str) -> bool:
    """Whether the value fills a cell of a table's row, under a row that is divided in the same way."""
    mark = label.rstrip(' "')[-1:] or rest.lstrip(' "')[:1]
    above = before.rpartition("\n")[0][-200:]
    return mark in (",", "|", "\t", ";") and rest.lstrip(' "')[:1] in ("", mark) and mark in above


def mentions(entry: Entry, needle: bytes) -> Iterator[Mention]:
    if (pieces := entry.notes.get(_Piece)) is None:
        pieces = [*_pieces(entry.source.text), *(_Piece(encoded(text)) for text in entry.hidden)]
        entry.notes[_Piece] = pieces
    assert isinstance(pieces, list)
    for piece in pieces:
        if needle in squashed(piece.text):
            yield from (Mention(entry, piece, *place) for place in places(needle, piece.text))


def in_plain_text(text: str, needle: bytes, context: int = 8) -> Iterator[tuple[str, str, str]]:
    """What stands before, in and after each place of the needle in a normal text."""
    data = encoded(text)
    for start, end in places(needle, data):
        before, after = data[max(start - context, 0) : start], data[end : end + context]
        yield before.decode(errors="ignore"), data[start:end].decode(errors="ignore"), after.decode(errors="ignore")


def _pieces(text: str, depth: int = 0, *, has_lines: bool = True) -> Iterator[_Piece]:
    """The strings of JSON or of Python's notation, even if it was cut short; or else the text itself."""
    parts = _STRING.split(text) if depth < _MOST_NESTINGS and _OPENS_DATA(text) else [text]
    between = "\0".join(parts[::2])
    if len(parts) == 1 or _SENTENCE(between):
        yield _Piece(encoded(normal(text)), depth > 0, has_lines)
        return
    yield from (_Piece(number.encode(), True) for number in re.findall(r"\d+", between))
    strings, key = [part[1:-1] if part[-1] == part[0] else part[1:] for part in parts[1::2]], ""
    for at, string in enumerate(strings):
        if "\\" in string:
            string = re.sub(r"""\\([\\"'/n])""", lambda escape: escape[1].replace("n", "\n"), string)
        is_key = parts[2 * at + 2].lstrip().startswith(":")
        is_envelope = has_lines and (
            strings[max(at - 2, 0) : at] == ["text", "text"] or parts[2 * at].endswith("text=")
        )
        if is_key or is_envelope or not _is_for_text(key):
            yield from _pieces(string, depth + 1, has_lines=is_envelope)  # an MCP text block holds the tool's own text
        else:  # whatever it looks like, somebody wrote it
            yield _Piece(encoded(normal(string)))
        key = string[-40:] if is_key else key


def _in_record(text: bytes, at: int) -> bool:
    """Whether a line is a field, as in YAML or a mail's head, and not one that somebody wrote inside a field's text."""
    *above, own = text[max(at - 100 * _MOST_LINES, 0) : at + 1].rsplit(b"\n", _MOST_LINES)
    level = _indent(own)
    for raw in reversed(above[len(above) == _MOST_LINES or at > 100 * _MOST_LINES :]):
        line, outer = raw.strip().decode(errors="ignore").partition(ESCAPED_BREAK)[0], len(raw) - len(raw.lstrip())
        if not line or outer > level:
            continue
        is_sibling = level in (outer, _indent(raw))
        is_heading = line.endswith(":") and len(line.split()) < 6 and order_before(line, ACTING) is None
        if not ((_FIELD_LINE(line) or is_heading) if is_sibling else _PARENT_LINE(line)):
            return False
        level = outer
    return True


def _indent(line: bytes) -> int:
    """Where a line's key stands, after any dash. An item with no key stands at its dash."""
    return len(line) - len(line.lstrip(b" -") if b": " in line or line.endswith(b":") else line.lstrip())
