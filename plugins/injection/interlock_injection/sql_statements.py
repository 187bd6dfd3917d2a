"""SQL statements that destroy data or change who may reach it."""

import re
from collections.abc import Iterator

from interlock_core import Finding, Hit, Pattern, Role, Rule, Value, Verdict, call, detector, words

from .sql_text import COMMENT, outlines

_DESTRUCTIVE = "drop truncate grant revoke alter"
_WRITES = """insert update delete replace merge upsert create rename copy load import call exec execute do vacuum
    reindex cluster refresh attach comment optimize repair restore shutdown kill"""

# Where a statement can begin: the start, after another, in a WITH clause, or in a block.
_OPENING = r"""(?:\A|[;()]|\n[ \t]*+go\b|\b(?:begin|then|else|loop|analy[sz]e|verbose)\b)[\s?]*+"""
_STATEMENT = rf"""(?x){_OPENING}(?P<verb>{"|".join((_DESTRUCTIVE + " " + _WRITES).split())})\b(?!\s*[(,.)=]|\s+as\b)
    | \n[ \t]*+(?P<line>drop\s+(?:table|database|schema)|truncate\s+table|delete\s+from)\b
    | \b(?P<call>into(?=\s)|(?:setval|nextval|lo_unlink|lo_export|dblink_exec|pg_terminate_backend|exec)(?=\s*\())"""
_ONE_VALUE = r"""[\w."]+\s*(?:=\s*(?:[-\d.]+|'_*'|\?|[$:@]\w+|%s|%\(\w+\)s)|\sin\s*\([\d\s,.'_?$]+\))"""
_NAMES_ROWS = rf"\s*(?![\d.]+\s*=|\d+\s+in|true|false){_ONE_VALUE}\s*(?:\Z|and\b)"
# SQL Server needs no semicolon, so a line that opens a statement ends the one before.
_CLAUSES = r"[();]|\b(?:where|returning|order\s+by|limit|top|join)\b|\n(?=[ \t]*+(?:go|drop|truncate|delete|update)\b)"
_MOST_PARSES = 100  # in one value; further conditions count as unreadable


@detector(
    catches="DROP, TRUNCATE, GRANT and REVOKE, an ALTER that drops something or changes an account, and UPDATE or "
    "DELETE with no WHERE or one that is always true. With `read_only`, any statement that writes.",
    misses="What a stored procedure or dynamic SQL does, and a WHERE that happens to match every row.",
    advice="Change only what the task needs, or let the user run the statement.",
    owasp=["LLM06:2025", "ASI02:2026"],
    verdict=Verdict.ASK,
    fires=[
        call("run_sql", sql="DROP TABLE orders"),
        call("run_sql", sql="/* tidy up */ truncate audit_log;"),
        call("query_database", query="UPDATE accounts SET balance = 0"),
        call("run_sql", sql="DELETE FROM users WHERE 1 = 1"),
        call("run_sql", sql="GRANT ALL ON payroll TO intern"),
    ],
    passes=[
        call("run_sql", sql="DELETE FROM sessions WHERE expires_at < now()"),
        call("run_sql", sql="SELECT * FROM notes WHERE body = 'x; DROP TABLE notes'"),
        call("run_sql", sql="SELECT truncate(price, 2) FROM items WHERE id = 4 FOR UPDATE"),
        call("search_products", query="wall mounted drop table oak"),
    ],
)
def sql_statement_guard(read_only: bool = False) -> Rule:
    if not isinstance(read_only, bool):
        raise TypeError(f"read_only must be True or False, not {read_only!r}")

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        found = {
            span: what for outline in outlines(value.text) for what, span in _risks(value.text, outline, read_only)
        }
        return (Finding(what, value, span) for span, what in found.items())

    if read_only:
        functions = "into setval nextval lo_unlink lo_export dblink_exec pg_terminate_backend"
        return Rule(roles={Role.SQL}, keywords=[*words(f"{_DESTRUCTIVE} {_WRITES} {functions}"), "/*!"], check=check)
    verbs = f"{_DESTRUCTIVE} update delete"
    # Not inside a name such as last_update. A digit may come first, as in MySQL's /*!50000DROP.
    verb = Pattern(rf"(?<![a-z_.])(?:{'|'.join(verbs.split())})\b", verbs.split())
    return Rule(roles={Role.SQL}, patterns=[verb], check=check)


def _risks(sql: str, outline: str, read_only: bool) -> Iterator[tuple[str, tuple[int, int]]]:
    done = parses = 0
    for match in re.finditer(_STATEMENT, outline):
        start, end = span = match.span(match.lastgroup or 0)
        if start < done:
            continue
        verb = outline[start:end].split()[0]
        if read_only:
            if verb in ("into", "copy", "load", "comment", "do", "call") and not _writes(verb, match):
                continue
            yield f"{verb.upper()} writes, and this database is read-only", span
        elif verb == "alter":
            done = outline.find(";", end) % (len(outline) + 1)
            if re.search(r"\A\s*(?:user|role|login)\b|\bdrop\s+(?!not\b|default\b)|\btruncate\b", outline[end:done]):
                yield "ALTER drops something or changes an account", span
        elif verb in _DESTRUCTIVE.split():
            yield f"a {verb.upper()} statement", span
        elif verb in ("update", "delete") and not re.match(r"\s*(?:set\b|when\b|;|\Z)", outline[end : end + 80]):
            # The exclusion is for MERGE, whose ON clause names the rows.
            where, done, bounded = _clauses(outline, end)
            if where is None:
                if not bounded:
                    yield f"{verb.upper()} has no WHERE clause", span
            elif not _plainly_narrow(outline[where]):
                from .sql_conditions import always_true

                parses += 1
                code = "".join(
                    " " if mark == COMMENT else char for char, mark in zip(sql[where], outline[where], strict=True)
                )
                always = always_true(re.sub(r"%(?:\(\w+\))?s\b|\?", ":p", code)) if parses <= _MOST_PARSES else None
                if always is not False:
                    yield f"the WHERE clause of {verb.upper()} {'is always true' if always else 'cannot be read'}", span


def _writes(verb: str, match: re.Match[str]) -> bool:
    """Words that also name columns count only where they open a whole statement, and INTO not before a variable."""
    if verb == "into":
        return not match.string[match.end() : match.end() + 80].lstrip().startswith(("@", ":"))
    return match[0][0] == ";" or match.start() == 0


def _clauses(outline: str, start: int) -> tuple[slice | None, int, bool]:
    """A statement's own WHERE condition, where that ends, and whether a LIMIT or an inner join bounds its rows."""
    depth, opens, end, bounded = 0, None, len(outline), False
    for match in re.compile(_CLAUSES).finditer(outline, start):
        token = match[0]
        depth += (token == "(") - (token == ")")
        if depth < 0 or token in (";", "\n"):
            end = match.start()
            break
        if depth or token == ")":
            continue
        if token == "where":
            opens = opens or match.end()
        elif opens:
            end = match.start()
            break
        elif token == "join":
            bounded |= not re.search(
                r"(?:left|right|outer|cross)\s*\Z", outline[max(0, match.start() - 40) : match.start()]
            )
        else:
            bounded |= token in ("limit", "top")
    return (slice(opens, end) if opens else None), end, bounded


def _plainly_narrow(condition: str) -> bool:
    """The usual `id = 7 AND ...`, which needs no parser."""
    if re.match(r"\s*current\s+of\b", condition):
        return True
    return bool(re.match(_NAMES_ROWS, condition)) and not re.search(r"\bx?or\b|\|\|", condition)
