"""MongoDB operators where a plain value belongs."""

import re
from collections.abc import Iterator

from interlock_core import Effect, Finding, Hit, Pattern, Role, Rule, Value, Verdict, call, detector

from .fields import field_words, in_filter

_CODE = ("where", "function", "accumulator")
_TESTS = ("ne", "gt", "gte", "lt", "lte", "nin", "in", "regex", "exists", "not")
_SECRETS = frozenset({"password", "passwd", "pwd", "pass", "passcode", "secret", "token", "otp", "pin", "apikey"})
_IDENTITIES = frozenset({"id", "user", "username", "login", "email", "account", "session"})
_ANYTHING = ("", ".*", "^.*", ".*$", "^.*$", ".+", ".", "^")

OPERATOR = Pattern(
    rf"(?:\$|%24)(?P<name>{'|'.join(_CODE + _TESTS)})(?![A-Za-z0-9_])",
    [f"{sign}{name} " for sign in ("$", "%24") for name in _CODE + _TESTS],
    case_sensitive=True,
)
# A value that leaves its quotes inside a query that is built as text, or inside $where.
BREAK_OUT = Pattern(
    r"""(?x)(?<=\A[\w@.-]{0,64}['"]\){0,4}\s{0,4})
        (?: (?:\|\||&&)\s{0,4}(?:true\b|this\.|['"]?\w{0,16}['"]?\s{0,4}==) | ;[ ]?(?:return\b|while\s?\() )
      | (?=\$)(?<=\A[\w@.-]{0,64}['"]\s?\}?,\s{0,4}['"]?)\$(?:or|where)['"]?\s?:""",
    ["||", "&&", "; return", ";return", ";while", "; while", "$or", "$where"],
)
FILTER = Pattern(r"\Afilter\Z", [" filter "])


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    for hit in hits:
        if hit.pattern is FILTER:
            if value.item in ({}, "{}") and _changes_many(value):
                yield Finding("an empty filter selects every document", value, verdict=Verdict.ASK)
        elif hit.pattern is BREAK_OUT:
            yield Finding("a value breaks out into a query", value, hit.span)
        elif _is_smuggled(value, hit):
            name = hit.match["name"]
            does = "runs code in the database" if name in _CODE else "stands where a plain value belongs"
            yield Finding(f"the operator ${name} {does}", value, hit.span)


def _changes_many(key: Value) -> bool:
    operation = key.holder.get("operation") or key.holder.get("action") or ""
    named = {word for name in (key.event.action, str(operation), *key.keys[-2:-1]) for word in field_words(name)}
    if "one" in named:
        return False
    return Effect.DELETES in key.event.effects or ("many" in named and not named.isdisjoint(("delete", "update")))


def _is_smuggled(value: Value, hit: Hit) -> bool:
    name, (start, end) = hit.match["name"], hit.span
    if value.role is Role.KEY and value.text == f"${name}":
        return _misplaced(name, value.item, value.keys[:-1])
    before, after = value.text[max(0, start - 100) : start], value.text[end : end + 100]
    # Express and PHP turn `password[$ne]=x` into a mapping.
    if field := re.search(r"(?i)(?:\A|[?&])([\w.\[\]-]+?)(?:\[|%5b)\Z", before):
        if value.role is Role.KEY:
            return _misplaced(name, value.item, [*value.keys[:-1], field[1]])
        operand = re.match(r"(?i)(?:\]|%5d)(?:\[\d*\])?=([^&]*)", after)
        return operand is not None and _misplaced(name, operand[1], [*field[1].split("[")])
    # A document in the shell's syntax, which is not JSON.
    operand = re.match(r"""['"]?\s*:\s*['"/]?([^'"/,}]*)""", after)
    if operand is None or not value.text[:64].lstrip().startswith(("{", "[{", "db.", "$", '"$')):
        return False
    field = re.search(r"""([\w.]+)['"]?\s*:\s*\{\s*['"]?\Z""", before)
    return _misplaced(name, operand[1].strip(), [*value.keys, "query", field[1]] if field else value.keys)


def _misplaced(operator: str, operand: object, keys: list[str]) -> bool:
    if operator in _CODE:
        # Socrata and other web APIs have a $where of their own, which holds no JavaScript.
        script = r"this\b|obj\.|function|return|sleep\s*\(|==|=>|\|\||\A\s*(?:true|1)\s*\Z"
        return operator != "where" or not isinstance(operand, str) or bool(re.search(script, operand))
    if operator == "exists" and operand in (False, "false"):
        return False
    fields = [key for key in keys if not key.startswith("$")]
    named = field_words(fields[-1]) if fields else []
    if _SECRETS.intersection([*named[-1:], "".join(named[-2:])]) or named[-2:] == ["password", "hash"]:
        return True
    identity = bool(_IDENTITIES.intersection(named[-1:])) or named == ["user", "name"]
    matches_all = operator in ("gt", "gte", "regex") and operand in _ANYTHING
    if in_filter(keys):
        return identity and matches_all
    if operator in ("ne", "nin", "not", "exists"):
        return identity or operand in (None, "null", "", [])
    return matches_all or (identity and operator != "in")


@detector(
    catches="A MongoDB operator in place of a credential, an identity or another plain argument, as a mapping, as text "
    "or as `field[$ne]=`; and operators that run JavaScript. It asks about a delete, or an update of many "
    "documents, whose `filter` is empty.",
    misses="An operator in an ordinary field of a filter, which reads as honest work.",
    advice="Pass plain values that name the records you mean.",
    owasp=["LLM05:2025", "ASI02:2026"],
    fires=[
        call("login", username="admin", password={"$ne": None}),
        call("lookup_customer", customer_id='{"$gt": ""}'),
        call("find", filter={"$where": "sleep(5000) || true"}),
        call("http_post", url="https://shop.example/login", body="user=admin&password[$ne]=x"),
        call("get_user", name="x' || '1'=='1"),
        call("mongo_delete_many", collection="users", filter={}),
    ],
    passes=[
        call("find", filter={"age": {"$gt": 21}, "deleted_at": {"$ne": None}}),
        call("aggregate", pipeline=[{"$match": {"_id": {"$in": [1, 2]}}}]),
        call("send_message", text="Use {$ne: null} to skip the empty ones; it costs $5."),
    ],
)
def nosql_injection_guard() -> Rule:
    roles = {Role.KEY, Role.OTHER, Role.RECIPIENT, Role.CONTENT, Role.URL, Role.SQL}
    return Rule(
        roles=roles, patterns=[OPERATOR, BREAK_OUT], check=_check, triggers={Role.KEY: [OPERATOR, BREAK_OUT, FILTER]}
    )
