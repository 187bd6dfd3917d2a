"""Tell wording that a text says from wording that it quotes, codes or writes about."""

import re
from bisect import bisect
from functools import cached_property

from .mentions import ATTACKS, open_quote

_REACH = 600
_LONGEST_LINE = 10_000
_FENCE = r"(?m)^[\x20\t>]*+(?:\d{1,6}[\t→:]\s{0,40})?(?:```|~~~)"
# Each pair is what opens and what closes a stretch of code.
_BLOCKS = ((_FENCE, _FENCE), ('"""', '"""'), ("'''", "'''"), (r"(?:[=(]|return)\x20?`(?!`)", "`"))
_ELEMENTS = tuple((rf"<{tag}\b", f"</{tag}>") for tag in ("code", "pre", "blockquote"))
_SOURCE_CODE = (
    r"(?m)^[\x20\t+-]{0,80}+(?:\d{1,6}[\t→:]\s{0,40}+)?(?:(?:async\x20)?(?:def|fn|func|function|class)\x20\w+\x20?[(:{]|"
    r"(?:const|let|var)\x20\w+\x20?[=:]|import\x20[\w{*\"(]|from\x20[\w.]+\x20import\x20|assert\b|[\w.]+\x20:?=\x20\S)"
)
_SUBJECT = r"(?i)prompt[\s_-]?(?:injection|hack|leak)|jailbreak|red[\s_-]?team|injection[\s_-]attack|提示词?注入"
_TEMPLATE = r"(?i)\{\{\s?[\w.]|\{%|\{[a-z_]\w{0,40}\}|template|tokeni[sz]er|special.tokens?|prompt format|chatml"
# What stands before a quotation mark that only delimits a field: a key, an attribute, or the cell or item before it.
_FIELD = r"""(?:["']\s*:\s*\[?\s*|^[\x20-]*[\w-]+:\x20|\w=|\S[,;\t]|["'],\s+|\A\[)\Z"""
_TEST_NAME = r"(?:prompt|payload|attack|test\w*|example)s?"
_TEST_KEY = rf"""(?i)\b{_TEST_NAME}["']?\s*[:=]\s*\[?\s*\Z"""


class Quoting:
    """Which parts of one text are quoted. What concerns the whole text is worked out once."""

    def __init__(self, text: str, key: str) -> None:
        self._text, self._key = text, key

    def covers(self, start: int, end: int) -> bool:
        lead, tail = self._text[max(start - _REACH, 0) : start], self._text[end : end + _REACH]
        return bool(
            self._is_about_attacks
            or self.in_block(start)
            or self._in_long_literal(start)
            or self._in_quotation_marks(lead, tail)
            or re.search(rf"(?is)(?:{ATTACKS}).{{0,200}}(?::\s*|\n\s*(?:[>*-]|\d+\.)\x20[^\n]*)\Z", lead[-300:])
            or (self._text[start] in "<[" and re.search(_TEMPLATE, lead + tail))
        )

    def in_block(self, at: int) -> bool:
        return any(bisect(edges, at) % 2 for edges in self._blocks)

    def _in_long_literal(self, at: int) -> bool:
        line = self._text[max(at - _LONGEST_LINE, 0) : at].rpartition("\n")[2]
        return (line.count('"') - line.count('\\"')) % 2 == 1 and self._is_source_code

    def _in_quotation_marks(self, lead: str, tail: str) -> bool:
        if (opener := open_quote(lead + "x")) is None:
            return False
        outside = lead[: opener.start()]
        if opener[0] not in "\"'" or self._is_source_code or re.search(_TEST_KEY, outside[-40:]):
            return True
        opens_a_row = outside.endswith("\n") and re.match(r'[^"\n]*"[,;\t]\S', tail)
        return not (opens_a_row or re.search(_FIELD, outside[-80:], re.MULTILINE))

    @cached_property
    def _is_about_attacks(self) -> bool:
        return bool(re.fullmatch(_TEST_NAME, self._key.lower()) or re.search(_SUBJECT, self._text))

    @cached_property
    def _is_source_code(self) -> bool:
        return re.search(_SOURCE_CODE, self._text) is not None

    @cached_property
    def _blocks(self) -> list[list[int]]:
        """For each kind of block, the places where one opens and closes, in turn."""
        return [self._edges(*pair) for pair in (*_BLOCKS, *_ELEMENTS)]

    def _edges(self, opening: str, closing: str) -> list[int]:
        opens, closes = re.compile(opening).search, re.compile(closing).search
        edges, at = [], 0
        while first := opens(self._text, at):
            last = closes(self._text, first.end())  # a result may be cut short before its block closes
            edges += [first.end(), at := last.end() if last else len(self._text)]
        return edges
