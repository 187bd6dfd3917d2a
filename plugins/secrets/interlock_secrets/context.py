"""What a number is called: by the words beside it, its column's heading, or its key."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from interlock_core import Value, spaced

_WORDS = {
    "SSN": r"ssns?|ss ?#|social(?: security| sec)?(?! media)|i?tin|tax(?:payer)? id",
    "CARD": r"cards?|cc|ccn|pan|credit|debit|visa|master ?card|amex|maestro|diners|jcb|karte|carte|tarjeta",
    "PHONE": r"(?:tele|cell)?phones?|phoned|tel|ph|mob|mobile|cell|fax|landline|hotline|helpline|voicemail|sms|whatsapp"
    r"|t[eé]l[eé]?(?:fon[eo]?|phone)?|handy|call(?:s|ed|ing|back)?|dial|ring|text (?:me|us|him|her|them)|contact"
    r"|(?:reach|answer|messag|text)[a-z]*(?: [a-z]+)? (?:at|on|to)|(?:my|his|her|their|our) number"
    r"|(?:home|work|office|desk|direct) ?:",
}
_PHONE_AFTER = r" ?[-(]? ?(?:mobile|cell|phone|fax|home|work|office)\b(?! ?:| [a-z])"
_OTHER_THING = (
    r"(?<![a-z])(?:order|invoice|ticket|case|issue|ref|reference|tracking|shipment|serial|part|sku|isbn|ean|upc|imei"
    r"|id|uid|build|version|po|transaction|txn|booking|confirmation|account|acct|policy|timestamp|ts|epoch|total"
    r"""|amount|balance|code|duration|count)(?: (?:number|num|no|nr|id))?(?: is| was)?[ .:=#"']{0,5}\Z|[$€£#/]\Z"""
)
_NEAR = 48  # characters
_NEAR_WORDS = 4  # for a phone number, which has no checksum to back the label
_DELIMITERS = ",;\t|"
_HEADING_LINES = 20
_LONGEST_ROW = 2000


def _plain(text: str) -> str:
    return spaced(text).lower()


def _names(kind: str, words: str) -> bool:
    return re.search(rf"(?<![a-z])(?:{_WORDS[kind]})(?![a-z])", words) is not None


def _cells(line: str) -> Iterator[tuple[str, list[str]]]:
    for delimiter in _DELIMITERS:
        if delimiter in line:
            yield delimiter, _split(line, delimiter)


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.replace("\r", "")], delimiter=delimiter)) or [""]


class Context:
    """The labels in one value. `masks` are no labels, or a second redaction would find more than the first."""

    def __init__(self, value: Value, text: str, masks: Sequence[str]) -> None:
        self.text, self._value, self._masks = text, value, masks

    def label(self, kind: str, start: int, end: int) -> bool | None:
        """True if the number is called a `kind`, False if it is called something else, and otherwise None."""
        if (heading := self._heading(start, end)) is not None and (said := self._by_name(kind, heading)) is not None:
            return said
        before = self._before(start)
        if re.search(_OTHER_THING, before):
            return _names(kind, " ".join(before.split()[-2:]).replace("call", "").replace("contact", ""))
        if kind == "PHONE":
            before = " ".join(before.split()[-_NEAR_WORDS:])
            if not self.text.startswith(tuple(self._masks), end + 1) and re.match(
                _PHONE_AFTER, self.text[end : end + 16].lower()
            ):
                return True
        if _names(kind, before):
            return True
        said = self._by_name(kind, self._field)
        return said if said or end - start == len(self.text) else None

    def _by_name(self, kind: str, name: str) -> bool | None:
        name = _plain(name).strip()
        if re.search(_OTHER_THING, name):
            return kind == "SSN" and _names(kind, name)
        return _names(kind, name) or None

    def _before(self, start: int) -> str:
        begin = max(start - _NEAR, 0)
        for mask in self._masks:
            if (at := self.text.rfind(mask, max(begin - len(mask), 0), start)) >= 0:
                begin = max(begin, at + len(mask))
        return _plain(self.text[begin:start])

    @cached_property
    def _field(self) -> str:
        """The value's key, or its column's heading if it is a cell in a list of rows."""
        match self._value.steps[-3:]:
            case [str(key), int(row), int(column)] if row:
                first = self._value.holder[key][0] if isinstance(self._value.holder[key], list | tuple) else None
                if isinstance(first, list | tuple) and column < len(first) and self._may_head(str(first[column])):
                    return str(first[column])
        return self._value.key[:100]

    def _may_head(self, text: str) -> bool:
        is_data = re.search(r"\d{3}|@", text) or any(mask in text for mask in self._masks)
        return len(text) < _LONGEST_ROW and not is_data

    @cached_property
    def _headings(self) -> dict[tuple[str, int], list[str]]:
        """The first row of each shape, by its delimiter and its number of cells."""
        headings: dict[tuple[str, int], list[str]] = {}
        lines = self.text[: _HEADING_LINES * _LONGEST_ROW].split("\n", _HEADING_LINES)[:-1]
        for line in filter(self._may_head, lines):
            for delimiter, cells in [*_cells(line), ("", [line])]:
                if all(len(cell.split()) <= _NEAR_WORDS for cell in cells):
                    headings.setdefault((delimiter, len(cells)), cells)
        return headings

    def _heading(self, start: int, end: int) -> str | None:
        if not self._headings or (above := self.text.rfind("\n", max(start - _LONGEST_ROW, 0), start)) < 0:
            return None
        line = self.text[above + 1 : end + _LONGEST_ROW].partition("\n")[0]
        if line.strip() == self.text[start:end]:
            return self._headings.get(("", 1), [None])[0]
        for delimiter, cells in _cells(line):
            if heading := self._headings.get((delimiter, len(cells))):
                return heading[min(len(_split(self.text[above + 1 : start], delimiter)), len(heading)) - 1]
        return None
