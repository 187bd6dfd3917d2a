"""Credentials with no shape of their own, known by the name that they are given."""

import re

from interlock_core import Hit, Pattern

from .formats import Format
from .literals import is_key, is_literal, is_password

_KEY_KINDS = "api secret access private signing encryption master account app auth license subscription"
_KEY_NAMES = [f"{kind}{gap}key" for kind in _KEY_KINDS.split() for gap in ("", "_", "-")] + ["api key", "secret key"]
_PASSWORD_NAMES = ["password", "passwd", "passphrase", "pwd", "_pass"]
NAMES = [*_PASSWORD_NAMES, *_KEY_NAMES, "secret", "token", "credential", "_auth"]
# The same names, grouped so that few alternatives are tried at each keyword.
_NAME_TREE = rf"{'|'.join(_PASSWORD_NAMES)}|token|(?:{_KEY_KINDS.replace(' ', '|')})(?:[_-]?|(?<=api|secret)[ ])key"
_NAME_TREE += "|secret|credential|_auth"

# Tokens that mark a place or a request open nothing, and the next call needs them.
_NO_CREDENTIAL = (
    "(?:page|next|prev|previous|pagination|continuation|cursor|sync|delta|resume|idempotency|request|client|csrf"
    "|xsrf|csrfmiddleware|authenticity|cancellation|lock|task|publickey|public)[_ -]?"
)
# A name counts by its last word, so that token_budget and password_min_length are only settings.
NAME = (
    rf"(?P<name>{_NAME_TREE})(?<!{_NO_CREDENTIAL}token)"
    r"(?:s(?<=credentials)|[_-]?(?:value|string|base|b64|prod|production|staging|dev|live|test|confirmation|\d{1,2}))?"
)
_SIGN = (
    r"""(?:\\{0,3}["'`])?[\]*]{0,2}[ \t]{0,40}(?::[ ]?(?:str|string)[ ]?=|:=|=>|={1,3}|[:：])\*{0,2}[ \t]{0,40}"""
    r"|>(?=[^<\s]{1,200}</)|[ ](?:is|was):?[ ]|(?<=[ ]--[a-z-]{3,30})[ ]"
)
# Unquoted, a value ends where the next parameter, cell or statement begins.
_BARE = r"""(?:[^\s"'`,;&<>()\[\]{}\\|.]|\.++(?=[^\s"'`,)])|[;&](?![\w ;.%\[\]-]{1,40}=|[\s&"']|\Z))++"""
_QUOTED = r"""(?:(?!(?P=quote))[^\n\\]|\\(?!["'\\]))++"""
_JSON_STRING = r"""(?P<quote>")(?P<value>(?:[^"\n\\]|\\.){1,1000}+)(?="\s{0,40}[,}])"""  # its escapes are part of it
_VALUE = rf"""(?:{_JSON_STRING}|\\{{0,3}}(?P<quote>["'`])(?P<value>{_QUOTED})|(?P<value>{_BARE}))"""


def is_credential(name: str, text: str, *, quoted: bool = True) -> bool:
    """Whether `text` is a real-looking value for `name`, the word by which a hit says that it is secret."""
    name = name.lower()
    if name == "passphrase" and quoted and text.count(" ") >= 2:
        return is_literal(text) and not re.search("(?i)passphrase", text)
    return (is_password if name in _PASSWORD_NAMES else is_key)(text, quoted=quoted)


def _is_assigned(hit: Hit) -> bool:
    match = hit.match
    if match["value"] is None:
        return False
    quoted = match["quote"] is not None
    is_call = not quoted and match.string.startswith(("(", "[", "{"), match.end())
    return not is_call and is_credential(match["name"], hit.text, quoted=quoted)


# It also matches a name that ends the text, which may be a mapping's key; `value` is then unset.
ASSIGNMENT = Format(Pattern(rf"{NAME}(?:\Z|(?:{_SIGN}){_VALUE})", NAMES, name="secret value"), _is_assigned)
