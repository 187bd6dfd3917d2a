"""Every credential format: the standard ones here, with the vendors' and the named ones."""

import base64
import json
import re

from interlock_core import END, START, Hit, Pattern

from .assignments import ASSIGNMENT
from .formats import AFTER_ESCAPE, Format
from .literals import is_key, is_literal
from .logins import COMMAND_PASSWORDS, COOKIE
from .vendors import VENDORS

_GAP = r"""[\s"',>#\\]{0,80}+(?:\+[\s"']{1,80}+)?"""  # between the lines of a key in code, JSON or a quotation
_LINE = r"(?:[A-Za-z0-9+/=]|\\/)"
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment):[^\n]{0,120}+"
_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
# Only the last line of a key is short. In a stream the text may stop anywhere, even in the closing line.
_PEM = (
    rf"-----BEGIN {_LABEL}(?:{_GAP}{_HEADER}){{0,4}}+"
    rf"(?:(?:{_GAP}{_LINE}{{16,}}+)++(?:(?:{_GAP}{_LINE}++){{0,2}}{_GAP}-----END {_LABEL}"
    rf"|{_GAP}{_LINE}*+{_GAP}-{{1,5}}[A-Z0-9 ]{{0,48}}-{{0,4}}\Z|{_GAP}{_LINE}++(?:(?<==)|(?={_GAP}\Z)))?"
    rf"|{_GAP}{_LINE}++\Z)"
)
_STOCK_PASSWORDS = r"(?i)(?:my|your|db|the)?[_-]?(?:password|passwd|pass|pwd|pw|secret|token)|x+|x-oauth-basic"


def _is_url_password(hit: Hit) -> bool:
    return is_literal(hit.text) and not re.fullmatch(_STOCK_PASSWORDS, hit.text)


def _has_password(hit: Hit) -> bool:
    return is_literal(hit.match["password"])


def _is_login(hit: Hit) -> bool:
    try:
        return re.fullmatch(rb"[ -~]*:[ -~]+", base64.b64decode(hit.text + "==")) is not None
    except ValueError:
        return False


def _is_jwt(hit: Hit) -> bool:
    """Sites pack other data in the same way, but only a token's header names an algorithm."""
    header = hit.text.partition(".")[0]
    try:
        return "alg" in json.loads(base64.urlsafe_b64decode(header + "=="))
    except (ValueError, RecursionError):
        return is_literal(hit.text)


def _is_key(hit: Hit) -> bool:
    return is_key(hit.text, quoted=False)


PRIVATE_KEY = Format(Pattern(_PEM, ["-----begin"], name="private key", case_sensitive=True), lambda hit: True)
JWT = Format(
    Pattern(
        rf"(?a)(?:(?<![\w-])|{AFTER_ESCAPE})eyJ[\w-]{{8,}}+\.(?:[\w-]{{8,}}+|(?=\.[\w-]{{8}}))\.[\w-]*+"
        r"(?:\.[\w-]{8,}+){0,2}",
        ["eyJ"],
        name="JSON web token",
        case_sensitive=True,
    ),
    _is_jwt,
)
BEARER = Format(
    Pattern(
        rf"(?a){START}bearer(?:[ \t]{{1,8}}|%20)(?=[\w.~+/=-]{{16}})(?P<value>[\w~+/=-]++(?:[.|:][\w~+/=-]++)*+)",
        [" bearer"],
        name="bearer token",
    ),
    _is_key,
)
# The password may itself hold an "@", so the host begins after the last one.
_LOGIN = r"""[^\s:/"'<>]{0,128}+:(?!\d{1,5}[/?#,])(?P<password>[^\s/"<>]{1,256})(?=@[\w\[$%{/-])"""
_DATABASE = r"(?:postgres(?:ql)?|mysql|mariadb|mongodb|rediss?|amqps?)(?:\+\w{1,16})?"
URL_PASSWORD = Format(
    Pattern("://" + _LOGIN.replace("<password>", "<value>"), ["://"], name="password in a URL"), _is_url_password
)
SIGNED_LINK = Format(
    Pattern(
        r"(?:sig|signature)=(?<=[?&;](?:sig|signature)=)(?P<value>[\w%+/=~-]{24,}+)",
        ["sig=", "signature="],
        name="signed link",
    )
)

# Wider cuts of the forms above, for the redactors of one format.
URL_LOGIN = Format(Pattern(f"://(?P<value>{_LOGIN})", ["://"], name="login in a URL"), _has_password)
DATABASE_URI = Format(
    Pattern(
        rf"://(?<={START}(?P<start>{_DATABASE})://){_LOGIN}@(?:[\w.:,%\[\]-]*[\w\]])?", ["://"], name="database URI"
    ),
    _has_password,
)
KEY_BLOCK = Format(
    Pattern(rf"-----BEGIN {_LABEL}[^-]{{1,4096}}+-----END {_LABEL}", ["-----begin"], name="private key"),
    lambda hit: True,
)

CREDENTIALS: tuple[Format, ...] = (
    *VENDORS,
    PRIVATE_KEY,
    JWT,
    BEARER,
    URL_PASSWORD,
    Format(
        Pattern(rf"{START}basic[ ](?P<value>[A-Za-z0-9+/]{{12,}}+={{0,2}})", [" basic "], name="basic credential"),
        _is_login,
    ),
    Format(
        Pattern(
            r"""authorization["']?:[ ]?["']?token[ ](?P<value>[\w-]++)""",
            ["authorization"],
            name="authorization token",
        ),
        _is_key,
    ),
    SIGNED_LINK,
    Format(
        Pattern(
            rf"(?a):AA(?<=(?<!\d)(?P<start>\d{{8,12}}):AA)[\w-]{{32,34}}{END}",
            [":AA"],
            name="Telegram bot token",
            case_sensitive=True,
        )
    ),
    Format(
        Pattern(
            r"(?a)8Q~(?<=(?<![\w~.-])(?P<start>[\w~.-]{3})8Q~)[\w~.-]{31,34}",
            ["8Q~"],
            name="Microsoft Entra client secret",
            case_sensitive=True,
        )
    ),
    Format(
        Pattern(
            r"Private-Lines:[ ]\d{1,3}\s{1,4}(?P<value>[A-Z0-9+/=]{16,}+(?:\s{1,4}[A-Z0-9+/=]++(?![\w-]))*+)",
            ["private-lines:"],
            name="PuTTY private key",
        )
    ),
    *COMMAND_PASSWORDS,
    COOKIE,
    ASSIGNMENT,  # last, so that a value with a format of its own is named by that
)
