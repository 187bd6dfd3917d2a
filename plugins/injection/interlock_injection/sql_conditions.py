"""Whether a SQL condition holds for every row. Importing this imports sqlglot, so only a triggered check does."""

import logging
from contextvars import ContextVar

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.simplify import simplify

_LONGEST = 4096  # parsing takes about 5 µs a character
_DIALECTS = ("postgres", "mysql", "tsql")
_ours = ContextVar("parsing", default=False)

# Silences what sqlglot says about our parses, and leaves the application's own use of it alone.
logging.getLogger("sqlglot").addFilter(lambda record: not _ours.get())


def always_true(condition: str) -> bool | None:
    """None if the condition cannot be read."""
    if len(condition) > _LONGEST:
        return None
    token = _ours.set(True)
    try:
        for dialect in _DIALECTS:
            try:
                return _truth(sqlglot.parse_one(condition, dialect=dialect, into=exp.Condition)) is True
            except (SqlglotError, RecursionError, ArithmeticError, ValueError):
                continue
        return None
    finally:
        _ours.reset(token)


def _truth(node: object) -> bool | None:
    """True or False if that is so for every row, and None if it depends on the row."""
    match node:
        case exp.Paren():
            return _truth(node.this)
        case exp.Not():
            inner = _truth(node.this)
            return None if inner is None else not inner
        case exp.And() | exp.Or():
            parts, decisive = {_truth(part) for part in node.flatten()}, isinstance(node, exp.Or)
            return decisive if decisive in parts else None if None in parts else not decisive
        case exp.Boolean():
            return bool(node.this)
        case exp.Literal():
            return not node.is_number or float(node.name) != 0
        case exp.Binary() if (known := _comparison(node)) is not None:
            return not known if node.args.get("negate") else known
        case exp.In() if node.expressions and not node.find(exp.Column, exp.Placeholder, exp.Parameter):
            return node.this in node.expressions
        case exp.Exists() if not node.find(exp.From, exp.Where):
            return True
        case exp.Condition() if not node.find(exp.Column, exp.Select):
            folded = simplify(node.copy())
            return _truth(folded) if isinstance(folded, exp.Boolean | exp.Literal) else None
    return None


def _comparison(node: exp.Binary) -> bool | None:
    left, right = node.left, node.right
    if isinstance(node, exp.EQ | exp.GTE | exp.LTE | exp.Like | exp.Is) and left == right:
        return None if left.find(exp.Placeholder) else True
    if isinstance(node, exp.Like | exp.ILike) and right.is_string and set(right.name) == {"%"}:
        return True
    if isinstance(left, exp.Column) and left.name.lower() == "id":  # by convention never null, and positive
        if isinstance(node, exp.Is) and isinstance(right, exp.Null):
            return False
        if isinstance(node, exp.GT | exp.GTE | exp.NEQ) and right.is_number and float(right.sql()) <= 0:
            return True
    return None
