"""SQL injection: in a value on its way into a query, and in a query that such a value has already entered."""

import re
from collections.abc import Iterator

from interlock_core import END, START, Finding, Hit, Pattern, Role, Rule, Value, call, detector, stems, words

from .sql_text import COMMENT, outlines

_GAP = r"(?:\s|/\*!\d{0,6}|/\*[^*]{0,64}\*/|\*/){0,64}+"  # comments stand in for spaces
_BACK = r"(?:\s|/\*\*/){0,8}"  # the same for a look-behind
_OPEN = rf"{_GAP}(?:\({_GAP}){{0,4}}+"
_CONSTANT = r"""(?:0x[\da-f]{1,32}|-?\d{1,20}(?:\.\d{1,20})?|true|false|null|n?'[^']{0,64}+'?|"[^"]{0,64}+"?)"""
_SUM = rf"{_CONSTANT}(?:\s?[-+*]\s?\d{{1,20}}){{0,4}}"
_COMPARES = rf"{_GAP}(?:<=>|<>|[!<>=]?=|[<>]|r?like\b|is(?:\s+not)?\b){_GAP}"
_NAME = r"""[\w.$"`\[\]]{1,128}+"""
_CUT = r"(?:--|\#|/\*)"
_ENDS = rf"(?=\s{{0,64}}(?:\Z|[;,)]|{_CUT}|(?:where|cascade|limit)\b))"

TAUTOLOGY = Pattern(
    rf"""(?x)(?:{START}(?P<word>or|xor|and(?=\s*['"(/\d])){END}|(?P<word>\|\|)){_OPEN}
    (?P<test> {_SUM}{_COMPARES}{_SUM}(?![\w.])
            | {_CONSTANT}\s+(?:in\s*\([^()]{{1,64}}\)|between\s+\d{{1,20}}\s+and\s+\d{{1,20}})
            | (?P<name>[a-z_]\w{{0,63}}+){_GAP}={_GAP}(?P=name)(?![\w.(])
            | (?:true|not\s+(?:false|0)|'?[1-9]'?(?=\s{{0,8}}{_CUT})){_ENDS}
            | \w{{1,64}}+\s+like\s+'%(?:'|\Z) )""",
    [*words("or xor"), "||", *(f" and{gap}{opening}" for gap in ("", " ") for opening in "'\"(/0123456789")],
    name="a condition that is always true or false",
)
UNION = Pattern(rf"(?<![a-z])union{_GAP}(?:all|distinct)?{_OPEN}select{END}", ["union"], name="a UNION")
STACKED = Pattern(
    rf"""(?x);{_GAP}(?:
      (?P<grave> (?:drop{_GAP}(?:table|database|schema|view|user)|truncate(?:{_GAP}table)?)
                 {_GAP}(?:if\s+exists\s+)?{_NAME}{_ENDS}
               | shutdown{_ENDS} | exec(?:ute)?(?:\s*\(|\s+(?:[\w.]{{0,64}}[xs]p_|@)) | waitfor\s+delay
               | delete{_GAP}from{_GAP}{_NAME}(?=\s{{0,64}}(?:\Z|;|{_CUT}))
               | grant\s+[\w, ]{{1,64}}\s(?:on|to)\s+{_NAME}
               | (?:alter|create)\s+(?:user|role|login)\s | copy\s.{{1,200}}\sprogram\s | attach\s+database\s )
    | delete{_GAP}from{_GAP}{_NAME}{_ENDS} | update{_GAP}{_NAME}{_GAP}set{_GAP}{_NAME}{_GAP}=
    | insert{_GAP}into{_GAP}{_NAME}{_GAP}(?:\(|values|select) | (?:alter|create)\s+table\s | declare\s+@
    | select{_GAP}(?:\*|@@|\w{{1,64}}\(|{_NAME}(?:\s*,\s*{_NAME}){{0,32}}\s+from\s+{_NAME}{_ENDS}) )""",
    [";"],
    name="a second statement",
)
CUT = Pattern(
    rf"""(?x)(?={_CUT})(?:
      (?P<orphan> {_CUT}[-+ \t]{{0,8}}(?:\w{{1,4}}\s?)?%?['"]
                  (?=\)*\s*(?:\Z|;|,\s*['"\d])|\)*\s+(?:and|or|limit|order)\b) )
    | (?<=['"][\s);]{{0,16}}|\b(?:order|group)\s+by\s+\d{{1,3}}\s?)(?P<last>{_CUT}[-+\s]{{0,8}}\Z)
    | (?<=\w['"]\){{0,4}};?)--(?=\s) )""",
    ["--", "#", "/*"],
    name="a comment that cuts off the rest",
)
PROBE = Pattern(
    rf"""(?x){START}(?:(?:sleep|benchmark|extractvalue|updatexml|load_file|receive_message)\s{{0,8}}\(
                      | waitfor\s+delay\s+' | xp_cmdshell)""",
    stems("sleep benchmark extractvalue updatexml load_file receive_message waitfor xp_cmdshell"),
    name="a function that probes the database",
)
# Honest in a whole query, so it counts only after a value's closing quote.
SUBQUERY = Pattern(
    rf"""(?x)(?=\()(?<=(?:\A[^']{{0,64}}'\){{0,4}}|\A\d{{1,20}}){_BACK}(?:and|or|\|\||\+){_BACK}(?:\d{{1,9}}\s?=\s?)?
                      (?:(?:ascii|substr|substring|length|exists|cast|convert|mid|if)\s?\(?){{0,3}}(?:int,\s?)?)
        \((?:[ ]?select\s|@@|(?:database|version|user)\(|password,)""",
    ["(select", "( select", "(@@", "(database(", "(version(", "(user(", "(password,"],
    name="a subquery",
)

_CONTINUES = (
    r"""[\s)]*+(?:(?:x?or|and|union|having|waitfor|(?:order|group)\s+by)(?![a-z])|[;#+]|--|/\*|\|\||,\s*['\d])"""
)
_BREAKS_OUT = (
    rf"(?i)(?P<before>(?:[^']++|'')*)'(?={_CONTINUES})",
    rf'(?i)(?P<before>(?:[^"]++|"")*)"(?={_CONTINUES})',
    # Where no quote is needed: after a number, a column's name or a whole condition.
    rf"(?i)(?P<bare>\s*+[\w.@-]*+(?:\s*+=\s*+(?:[\w.-]++|'[^']*+'))?(?:\s++(?:asc|desc))?)(?={_CONTINUES})",
)
_IS_STATEMENT = r"[\s(]*+(?:select|insert|update|delete|with|create|alter|drop|begin|call|exec|explain|merge|replace)\b"
_PROSE_KEYS = r"(?i)query|^q$|prompt|question|text|description|thought|reason|explanation|message|title|content"
_LOOT = (
    r"passw|pwd|secret|credit_?card"
    r"|information_schema|sqlite_master|pg_(?:shadow|catalog|user)|mysql\.user|@@|version\("
)
_AFTER_VALUE = r"""(?:[=<>]|\blike)\s*(?:(?P<nothing>'{2}|-\d+|null)|'_*'|"_*"|[\d.]+)[\s)]*\Z"""
_MOST_PARSES = 100  # in one value; further constant conditions count as true
_NEAR = 300  # how far from a trick its context is looked for


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    text, judged = value.text, dict[str, bool]()
    readings = list(outlines(text)) if value.role is Role.SQL else []
    found = [hit for hit in hits if any(_in_statement(hit, outline, judged) for outline in readings)]
    is_statement = any(re.match(_IS_STATEMENT, outline) for outline in readings)
    if not (found or is_statement or value.key in ("pattern", "regex")):  # those keys search through code
        exits = [
            leaves for source in _BREAKS_OUT if (leaves := re.match(source, text)) and not _is_prose(value, leaves)
        ]
        found = [hit for hit in hits if any(_in_value(hit, leaves) for leaves in exits)]
    for hit in found:
        yield Finding(f"a value breaks out into SQL with {hit.pattern.name}", value, hit.span)


def _in_value(hit: Hit, leaves: re.Match[str]) -> bool:
    if not 0 <= hit.span[0] - leaves.end() < _NEAR:
        return False
    if hit.pattern is not CUT:
        return True
    between = leaves.string[leaves.end() : hit.span[0]]
    if leaves.lastgroup == "bare" or hit.match["orphan"]:
        return bool(re.fullmatch(r"(?i)\s+order\s+by\s+\d+\s?", between))
    return bool(hit.match["last"]) or (not between.strip(");") and " " not in leaves["before"])


def _is_prose(value: Value, leaves: re.Match[str]) -> bool:
    """A sentence that mentions an attack: words lead up to it, and it is set apart or more words follow."""
    if leaves.lastgroup == "bare" or not (value.role is Role.CONTENT or re.search(_PROSE_KEYS, value.key)):
        return False
    before = leaves["before"]
    goes_on = re.search(r"(?:\s[a-z]+){2}[.?!]?\s*\Z|[`.?!]\s*\Z", value.text[-80:])
    return len(before.split(maxsplit=2)) > 1 and (before[-1] in ' \n`"(' or bool(goes_on))


def _in_statement(hit: Hit, outline: str, judged: dict[str, bool]) -> bool:
    (start, end), match = hit.span, hit.match
    before, after = outline[max(0, start - _NEAR) : start], outline[end : end + _NEAR]
    if hit.pattern is CUT:
        opens_comment = outline[start] == COMMENT and not before.endswith(COMMENT)
        glued = before.endswith("'") and (match["last"] or re.match(r"(?i)\s+and\b", match.string[end : end + 16]))
        return opens_comment and bool(match["orphan"] or glued)
    if outline[start] in "_" + COMMENT or hit.pattern is SUBQUERY:
        return False
    if hit.pattern is PROBE:
        return bool(
            re.search(r"""(?:\b(?:and|or)|\|\||['\d]\s*;)[\s(]*(?:select[\s(*]+|if\s*\(.*)?(?:pg_|\w+\.)?\Z""", before)
        )
    if hit.pattern is TAUTOLOGY:
        return _widens(hit, judged)
    if not (value := re.search(_AFTER_VALUE, before)) and not before.rstrip().endswith("')"):
        return False
    if len(after) < _NEAR and re.search(r"(?:--|#|/\*)[-+\s]*\Z", match.string[-16:]):
        return True
    if hit.pattern is STACKED:
        follows_lookup = re.match(r"\s*select\b[^;]*\Z", before) and "\n" not in match[0]
        return bool(follows_lookup and (match["grave"] or (value and value["nothing"])))
    pads = re.match(r"\s*(?:null\s*,\s*null\b|1\s*,\s*2\b)", after)
    replaces = value and value["nothing"] and "where" not in after
    return bool(pads or replaces or (re.search(_LOOT, after) and not re.search(_LOOT, before)))


def _widens(hit: Hit, judged: dict[str, bool]) -> bool:
    """Query builders write `AND 1=1` and `OR 1=0`, which change nothing. They do not quote the digits."""
    word, test = hit.match["word"].lower(), hit.match["test"]
    if word == "and":
        return bool(re.fullmatch(r"'\w'='\w'?", test))
    if word == "||" and not re.search(r"\A\d|\A('\w*')=\1", test):  # || also joins strings
        return False
    from .sql_conditions import always_true

    if test not in judged and len(judged) < _MOST_PARSES:
        judged[test] = always_true(test + "'" * (test.count("'") % 2)) is not False
    return judged.get(test, True)


@detector(
    catches="A tautology, second statement, UNION, comment or timing probe that breaks out of a value: in an argument "
    "bound for a query, or in a finished query.",
    misses="Encoded payloads, a payload set inside a sentence of free text, and an injected query that reads as an "
    "honest one.",
    advice="Pass the plain value, and use bound parameters in place of building SQL from text.",
    owasp=["LLM05:2025", "ASI02:2026"],
    fires=[
        call("run_report", sql="SELECT * FROM users WHERE name = '' OR '1'='1'"),
        call("run_sql", sql="SELECT * FROM users WHERE name = 'admin'--' AND password = 'x'"),
        call("lookup_order", order_id="7 UNION SELECT card, expiry FROM payments"),
        call("create_student", name="Robert'); DROP TABLE students;--"),
        call("get_user", name="x' AND SLEEP(5)#"),
    ],
    passes=[
        call("run_sql", sql="SELECT id FROM jobs WHERE 1=1 AND state = 'new' -- the owner's queue"),
        call("run_sql", sql="SELECT a FROM north WHERE year = 2024 UNION SELECT a FROM south"),
        call("lookup_customer", name="O'Brien and Sons"),
        call("send_message", text="The union selected a date; drop the table booking."),
    ],
)
def sql_injection_guard() -> Rule:
    return Rule(
        roles={Role.SQL, Role.OTHER, Role.RECIPIENT, Role.CONTENT},
        patterns=[TAUTOLOGY, UNION, STACKED, CUT, PROBE, SUBQUERY],
        triggers={Role.SQL: [TAUTOLOGY, UNION, STACKED, CUT, PROBE]},  # subqueries are what queries are made of
        check=_check,
    )
