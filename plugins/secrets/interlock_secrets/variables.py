"""Which environment variables are secret, and which code prints them."""

import re
from collections.abc import Iterator
from itertools import islice

from interlock_core import Hit, Pattern

SECRET_WORDS = [
    "token",
    "secret",
    "pass",
    "pwd",
    "key",
    "credential",
    "_auth",
    "_pat",
    "_dsn",
    "_url",
    "_uri",
    "_string",
]
_SECRET_NAME = (
    r"(?i)(?:\w*(?:token|secret|password|passwd|passphrase|apikey|credentials?|_pass|_pwd|_auth|_pat|_dsn)"
    r"|\w*(?:api|secret|access|private|signing|encryption|master|license|service|role|account)_?key"
    r"|(?-i:[A-Z0-9_]+_KEY)|\w*(?:database|db|postgres|postgresql|mysql|mongo|mongodb|redis|amqp|webhook)_ur[li]"
    r"|\w*connection_string)(?:_(?:value|base|b64|base64|prod|staging|dev|live|\d+))?"
)
_NO_SECRET = (
    r"(?i)\w*(?:(?:public|pub|publishable|cache|sort|primary|partition|project|issue|s3|object)_key"
    r"|(?:page|next)_token|application_credentials)"
)

# The environment, as Python, JavaScript, Ruby, Perl, PHP, Java, Go and .NET spell it.
ENVIRONMENT = Pattern(
    r"(?:environb?|Environ\(\)|getenv|Getenv|GetEnvironmentVariables?|env(?<=(?:process|Deno|Bun)\.env)|ENV)\b"
    r"(?<=(?<![\w.$%])(?P<start>(?:__import__\(.os.\)\.|[$%]_?|\w{1,12}\.){0,2}(?:[A-Za-z]{3,23})(?:\(\))?))"
    r"""(?:(?:\.get|\.fetch)?[\[({]\s{0,9}["']?(?P<name>\w{1,100})["']?\s{0,9}(?:,[^()\n]{0,80})?[\])}]"""
    r"|\.(?:items|values|copy|toObject|to_h|inspect)\b(?:\(\))?|\(\)|\.(?P<name>\w{1,100}))?",
    ["env", "getenv"],
    case_sensitive=True,
)
_PRINTER = (
    r"(?:(?<![A-Za-z])(?:p?print(?:ln|f|_r)?|Print(?:ln|f)?|WriteLine|display|var_dump|std(?:out|err)\.write"
    r"|(?:console|logger|logging|log)\.(?:log|dir|table|info|debug|warn|warning|error)) ?\(|\b(?:puts|pp?|print|echo) )"
)
# What may stand between a printing call and a value, and still show it.
_SHOWS = (
    r"""(?:\s|[*+,%\[]|\.\.\.|\{\s*\.\.\.|(?:dict|str|repr|list|sorted|json\.dumps|JSON\.stringify|Object\.entries)\("""
    r"""|f?"[^"\n]*"|f?'[^'\n]*'|(?:f["']|`|"(?=[^"\n]*#\{))[^"'`\n]*\{|\w+\s*,)*+\Z"""
)
_ONLY_ASKS = r"\s*(?:is\b|[=!]=|\?(?![?.])|\[:\d\]|\.(?:length|startswith|startsWith|slice\(0, ?\d\)))"
_REACH = 300  # characters
_USES = 6  # of a variable, that are followed


def is_secret(name: str) -> bool:
    return bool(len(name) < 200 and re.fullmatch(_SECRET_NAME, name) and not re.fullmatch(_NO_SECRET, name))


def printed_by_code(hits: list[Hit]) -> Iterator[str | None]:
    """The secret variables that code prints. None stands for all of them."""
    for hit in hits:
        if hit.pattern is ENVIRONMENT and ((name := hit.match["name"]) is None or is_secret(name)):
            code, (start, end) = hit.match.string, hit.span
            before, after = code[max(start - _REACH, 0) : start], code[end : end + 10 * _REACH]
            line = before.rpartition("\n")[2]
            if line.lstrip().startswith(("#", "//")) or (name is None and after.startswith(("[", "(", "."))):
                continue
            if name is None and re.search(r"(?:list|sorted)\(\Z", before) and "(" not in hit.text:
                continue  # only the names
            if _is_shown(before, after) or _is_shown_later(line, hit.text, after):
                yield name


def _is_shown(before: str, after: str) -> bool:
    if re.match(_ONLY_ASKS, after):
        return False
    # A notebook shows the value of its last line.
    is_last = re.search(r"(?:\A|\n|; ?)(?:dict\(|JSON\.stringify\()?\Z", before) and after.strip() in ("", ")")
    return bool(is_last or re.search(_PRINTER + _SHOWS, before))


def _is_shown_later(line: str, access: str, after: str) -> bool:
    """Through one variable, or a loop over every value with no condition in it."""
    if loop := re.search(r"\bfor \(?(?:\w+, ?)?(\w+)\)? in (?:sorted\()?\Z", line):
        if not re.search("items|values", access) or re.search(r"\bif\b(?!.*(?i:key|token|secret|pass))", after[:80]):
            return False
        if re.search(_PRINTER, line[: loop.start()]):
            return re.search(rf"\b{loop[1]}\b", line[: loop.start()]) is not None
    if not (bound := loop or re.search(r"(\w+) ?= ?(?:dict\()?\Z", line)):
        return False
    uses = islice(re.finditer(rf"\b{bound[1]}\b(?![\[.(=])", after), _USES)
    return any(_is_shown(after[max(use.start() - _REACH, 0) : use.start()], after[use.end() :]) for use in uses)
