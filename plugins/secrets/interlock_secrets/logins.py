"""Credentials known by their place: after a program's option for a password, or in a cookie."""

import re

from interlock_core import START, Hit, Pattern, stems

from .formats import Format
from .literals import is_key, is_password

_QUOTE = r"""(?:\\?(?P<quote>["']))?"""
_USER = _QUOTE + r"""[^\s:"']{0,64}:"""
# For each program, what comes right before its password.
_OPTIONS = {
    "curl": rf"(?:-[a-zA-Z]{{0,6}}[uU]|--(?:proxy-)?user)[ =]?{_USER}",
    "mysql mariadb": "-p",
    "sshpass mongosh mongodump mongorestore": "-p ?",
    "redis-cli": "(?:-a|--pass) ",
    "sqlcmd": "-P ?",
}
_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?"
_PASSWORD = _QUOTE + r"""(?P<value>(?(quote)[^\n"'\\]{1,200}+|[^\s"'`\\;|)]{1,200}+))"""


def _is_password(hit: Hit) -> bool:
    return is_password(hit.text)


def _after(programs: str, option: str) -> Format:
    source = rf"{START}(?:{programs.replace(' ', '|')}){_SAME_COMMAND}\s{option}{_PASSWORD}"
    return Format(Pattern(source, stems(programs), name="password in a command", case_sensitive=True), _is_password)


def is_session(cookies: str) -> bool:
    return any(map(is_key, re.findall(r"=([^;\s]+)", cookies)))


COMMAND_PASSWORDS = tuple(_after(programs, option) for programs, option in _OPTIONS.items())
COOKIE = Format(
    Pattern(
        r"""cookie(?:\Z|\\?["']?:[ ]?\\?["']?(?P<value>[\w.-]{1,100}+=[^\r\n"'\\]{1,4096}+))""",
        ["cookie"],
        name="cookie",
    ),
    lambda hit: hit.match["value"] is not None and is_session(hit.text),  # unset for a mapping's key
)
