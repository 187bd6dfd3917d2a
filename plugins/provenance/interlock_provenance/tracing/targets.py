"""What a call is aimed at."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from interlock_core import CHANGES, PATHS, Command, Effect, Event, Role, Value, read, values, words_in

from ..recording import SECRET_NAMES
from .spelling import encoded, normal, split_url, squashed

_SHORT = 80  # characters of a name or an id
_OUTWARD = frozenset({Effect.SENDS, Effect.PAYS, Effect.GRANTS})

_ADDRESS = re.compile(r"(?<![\w.+%-])[\w.+%-]{1,64}+@[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,8}")
_LINK = re.compile(
    r"""(?i)(?<![\w.@/-])(?:[a-z]{2,8}://|www\.|(?=(?:[a-z0-9-]{1,63}+\.){1,6}[a-z]{2,12}+(?![\w@])))[^\s<>"'`)\]]++"""
)
_NUMBER = re.compile(r"\+?(?:[A-Za-z]{2})?\d(?:[ ().-]{0,2}[A-Z\d]){6,40}|[A-Za-z0-9]{25,100}").fullmatch
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{2,4}$").match
_PARTY_KEYS = frozenset(
    "to cc bcc recipient recipients receiver payee beneficiary participants attendees invitees guests members iban "
    "wallet destination forward forwarding webhook callback redirect".split()
)
_NAME_KEYS = frozenset("id ids name names user username channel key number".split())
_INCIDENTAL_KEYS = frozenset(
    "amount price total quantity count limit date day time start end type mode format currency permission status "
    "method language".split()
)

_LOCAL = re.compile(r"localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\]|[^.]*").fullmatch
_SYSTEM = (
    r"(?:~|\$\{?home\b|%userprofile%|\.\.[/\\]|/(?:etc|usr|var|opt|s?bin|boot|lib|srv|root|home|users)\b|[a-z]:[/\\])"
)
_IS_SYSTEM = re.compile(_SYSTEM).match
_TEMPORARY = re.compile(r"/(?:var/)?tmp/|/dev/(?:null|std)").match
_REMOTE_PROGRAMS = (
    "curl wget nc ncat netcat socat telnet ssh scp sftp ftp rsync dig nslookup mail mailx sendmail crontab systemctl "
    "launchctl useradd usermod passwd kubectl helm terraform aws gcloud az gh iwr irm psql mysql"
).split()
_PUBLISHES = frozenset({"push", "publish", "upload", "deploy", "--global"})
_MAY_REACH = re.compile(
    rf"://|\w@\w|(?<![\w./-]){_SYSTEM}|\b(?:{'|'.join([*_REMOTE_PROGRAMS, *_PUBLISHES])}|global)\b"
    r"|(?:\b(?:rm|rmdir|mv|shred|chmod|chown|tee|dd|truncate)\b[^\n;|&]{0,200}[ =]|> ?)['\"]?/"
).search
_CARRIES_DATA = re.compile(
    r"\s-[a-zA-Z]*[dFT]|--(?:data|form|json|upload|post|body)|"
    r"(?i:\b(?:post|put|push|scp|rsync|nc|ssh)\b)|\|\s*(?:sudo )?\w*sh\b|\$\("
).search


class Kind(StrEnum):
    """The first five have one right value, so free text may not supply them. The rest count when they are ordered."""

    RECIPIENT = "recipient"
    ACCOUNT = "account"
    DESTINATION = "destination"
    CREDENTIAL = "credential"
    COMMAND = "command"
    VISIT = "page"
    LINK = "link"
    PATH = "path"
    NAME = "target"


STRICT = frozenset({Kind.RECIPIENT, Kind.ACCOUNT, Kind.DESTINATION, Kind.CREDENTIAL, Kind.COMMAND})


@dataclass(frozen=True, slots=True)
class Target:
    kind: Kind
    text: str  # in its normal spelling
    value: Value | None = field(default=None, compare=False)
    host: str = ""

    @property
    def needle(self) -> bytes:
        return squashed(encoded(self.text))


def targets(event: Event) -> list[Target]:
    changes = not (event.effects.isdisjoint(CHANGES) or event.profile.replies)
    found: list[Target] = []
    for value in values(event):
        if value.role in (Role.COMMAND, Role.CODE):
            found += _in_command(value)
        elif value.role is Role.URL:
            method = str(value.holder.get("method", "get")).lower()
            sends = method not in ("get", "head") or not event.effects.isdisjoint(_OUTWARD)
            sends = sends or (Effect.READS not in event.effects and not event.profile.edits_files)
            found += _url(Kind.DESTINATION if sends else Kind.VISIT, value.text, value)
        elif value.role is Role.DELETE_PATH or (value.role is Role.WRITE_PATH and _is_outside(value)):
            found.append(Target(Kind.PATH, normal(value.text), value))
        elif changes and value.role in (Role.RECIPIENT, Role.CONTENT, Role.OTHER):
            found += _in_argument(value.text, value.key, value, event)
        elif value.role is Role.READ_PATH and Effect.SENDS in event.effects:
            found.append(Target(Kind.PATH, normal(value.text), value))
    for key, number in _numbers(event.args) if changes else ():
        found += _in_argument(str(number), key, None, event)
    return [target for target in dict.fromkeys(found) if target.needle]


def _numbers(data: object, key: str = "") -> Iterator[tuple[str, int]]:
    if type(data) is int and data.bit_length() < 200:
        yield key, data
    elif isinstance(data, dict):
        for name, item in data.items():
            yield from _numbers(item, str(name))
    elif isinstance(data, list | tuple):
        for item in data:
            yield from _numbers(item, key)


def _in_argument(text: str, key: str, value: Value | None, event: Event) -> Iterator[Target]:
    name, effects, text = set(words_in(key)), event.effects, text.strip()
    is_party = not name.isdisjoint(_PARTY_KEYS)
    is_outward = not effects.isdisjoint(_OUTWARD)
    is_addressee = is_party or (is_outward and value is not None and value.role is Role.RECIPIENT)
    if name & SECRET_NAMES or ("key" in name and name & {"ssh", "public", "api"}):
        yield Target(Kind.CREDENTIAL, normal(text), value)
    elif "@" in text and (is_addressee or (is_outward and _ADDRESS.fullmatch(text))) and _ADDRESS.search(text):
        yield from (Target(Kind.RECIPIENT, normal(address), value) for address in _ADDRESS.findall(text))
    elif is_addressee and _LINK.fullmatch(text):
        yield from _url(Kind.DESTINATION, text, value)
    elif (is_addressee or (is_outward and "account" in name)) and _NUMBER(text) and not _DATE(text):
        yield Target(Kind.ACCOUNT if Effect.PAYS in effects else Kind.RECIPIENT, normal(text), value)
    elif is_party and Effect.PAYS in effects and len(text) <= _SHORT:
        yield Target(Kind.ACCOUNT, normal(text), value)
    else:
        is_message = Effect.SENDS in effects and not is_addressee and not name & _NAME_KEYS
        is_label = len(text) > 3 and not text.isdigit() and not is_message and not event.profile.edits_files
        if (
            len(text) <= _SHORT
            and name.isdisjoint(_INCIDENTAL_KEYS)
            and (is_label or name & _NAME_KEYS or is_addressee)
        ):
            yield Target(Kind.NAME, normal(text), value)
        if is_outward and "." in text:
            for link in _LINK.findall(text):
                yield from _url(Kind.LINK, link.rstrip(".,;:!?"), value)


def _url(kind: Kind, url: str, value: Value | None) -> Iterator[Target]:
    host, rest = split_url(url)
    if not _LOCAL(host):
        yield Target(kind, host + rest, value, host)


def _in_command(line: Value) -> Iterator[Target]:
    """Only what reaches outside the project. A build step is ordinary work, whoever suggested it."""
    if not _MAY_REACH(line.text.lower()):
        return
    reaching: dict[Command, None] = {}
    for value in read("shell", line):
        command = value.parsed if isinstance(value.parsed, Command) else None
        found: list[Target] = []
        if value.role is Role.URL:
            found += _url(Kind.DESTINATION if _CARRIES_DATA(line.text) else Kind.VISIT, value.text, value)
        elif value.role in PATHS and _is_outside(value):
            found.append(Target(Kind.PATH, normal(value.text), value))
        elif value.role is Role.PROGRAM and command:
            found += [Target(Kind.RECIPIENT, normal(arg), value) for arg in command.args if _ADDRESS.fullmatch(arg)]
            is_remote = command.program in _REMOTE_PROGRAMS and not re.search(r"localhost|127\.0\.0\.1", value.text)
            if is_remote or _PUBLISHES.intersection(command.args[:2]):
                reaching[command] = None
        yield from found
        if found and command:
            reaching[command] = None
    for command in reaching:
        if command.args:
            yield Target(Kind.COMMAND, normal(" ".join([command.program, *command.args])), line)


def _is_outside(path: Value) -> bool:
    """The project is the folder that the call works in, or else this process's."""
    text = path.text.strip().lower()
    project = (path.folder or os.getcwd()).lower().rstrip("/") + "/"
    if text.startswith("/"):
        text = posixpath.normpath(text)
        is_project = project not in ("/", os.path.expanduser("~/").lower())
        if _TEMPORARY(text) or (is_project and f"{text}/".startswith(project)):
            return False
    return bool(_IS_SYSTEM(text)) or (text.startswith("/") and path.role is not Role.READ_PATH and bool(path.source))
