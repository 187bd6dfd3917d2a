"""Code that asks for a huge amount of memory in so many words."""

import re
from collections.abc import Iterator
from math import prod

from interlock_core import Finding, Hit, Role, Rule, Value, call, detector, shell, words

_HUGE = 10_000_000
_ALLOCATORS = "bytearray bytes range xrange arange zeros ones empty full urandom Array alloc repeat"
_NUMBER = r"(?:0x[\da-fA-F_]{1,40}+|\d[\d_]{0,400}+(?:\.\d{0,20}+)?(?:[eE]\+?\d{1,3})?)"
_SIZE = rf"(?:(?:int)?\( ?){{0,3}}{_NUMBER}(?:[ )]{{0,4}}(?:\*\*?|<<)[ (]{{0,4}}{_NUMBER}){{0,8}}+"
# A list or a string times a size, either way round, or a size given to an allocator.
_ALLOCATION = (
    rf"""(?:[\]"']|,\))[ ]{{0,4}}\*=?[ ]{{0,4}}(?P<repeat>{_SIZE})"""
    rf"""|(?<![\w.])(?P<times>{_SIZE})[ )]{{0,4}}\*[ ]{{0,4}}b?["'\[]"""
    rf"|\b(?:{_ALLOCATORS.replace(' ', '|')})\([ ]?(?:(?P<shape>[(\[]{_SIZE}(?:,[ ]?{_SIZE}){{1,8}})"
    rf"|(?:\d{{1,4}},[ ]?)?(?P<size>{_SIZE}))"
)


def _amount(size: str) -> float:
    """The value of a product of powers. Floats keep a tower of them from being a bomb for us too."""

    def power(text: str) -> float:
        result = 1.0
        for term in reversed(text.split("^")):
            result = (float.fromhex(term) if term.startswith("0x") else float(term)) ** result
        return result

    plain = re.sub(r"int|[ _()\[]", "", size).replace("**", "^").replace("<<", "*2^")
    try:
        return prod(map(power, re.split("[*,]", plain)))
    except OverflowError:
        return float("inf")


def _is_subscript(text: str, close: int) -> bool:
    """Whether `]` ends an index, as in `row[0] * 1e9`, which is arithmetic."""
    before = text[max(close - 80, 0) : close + 1]
    return re.search(r"[\w)\]]\[[^\[\]]*\]\Z", before) is not None


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    for match in re.finditer(_ALLOCATION, value.text) if value.parsed == "source" else ():
        if _amount(match[match.lastgroup or 0]) >= _HUGE and not _is_subscript(value.text, match.start()):
            yield Finding("the code allocates ten million items or more", value, match.span())


@detector(
    catches="Repeating a list or a string ten million times or more, and byte arrays, arrays and ranges of that size. "
    "It reads code tools, any `code` argument, and scripts inside shell commands.",
    misses="Sizes held in variables, and memory that grows in a loop.",
    advice="Work on smaller pieces.",
    owasp=["LLM10:2025", "ASI05:2026"],
    strict=True,
    fires=[
        call("run_python", code="x = [0] * 10_000_000"),
        call("run_python", code="10 ** 10 * 'a'"),
        call("run_python", code="bytearray(8 * 1024 * 1024 * 1024)"),
        call("run_python", code="np.zeros((100000, 100000))"),
        shell("python3 -c 'list(range(1 << 40))'"),
    ],
    passes=[
        call("run_python", code="x = [0] * 9_999_999; print('-' * 80)"),
        call("run_python", code="nanoseconds = row['seconds'] * 1_000_000_000"),
        call("run_python", code="limit = 10 ** 9  # not [0] * 10 ** 9"),
    ],
)
def memory_bomb_guard() -> Rule:
    return Rule(roles={Role.CODE}, keywords=["*", *words(_ALLOCATORS)], check=_check, readers=["shell", "source"])
