"""What a call is aimed at."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise

from interlock_core import ACTS, CHANGES, PATHS, Command, Effect, Event, Role, Value, normal_path, read, values

from ..recording import SECRET_NAMES, name_words
from .spelling import encoded, normal, split_url, squashed

MAX_TARGETS = 1000

_SHORT = 80  # characters of a name or an id
_TEXTS = frozenset({Role.RECIPIENT, Role.CONTENT, Role.OTHER})
_ROLES = ACTS | _TEXTS | {Role.READ_PATH, Role.SQL}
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

_QUERY = re.compile(r"(?i)\s*(?:select|with|show|explain|describe|pragma)\b[^;]*;?\s*").fullmatch
_FETCHERS = frozenset("curl wget http https git lynx iwr irm".split())
_PRINTERS = frozenset("echo printf grep rg sed awk python python3 node".split())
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
_OUTWARD_WORDS = frozenset([*_REMOTE_PROGRAMS, *_PUBLISHES])
_DESTROYERS = frozenset("rm rmdir mv shred chmod chown tee dd truncate".split())
_AS_WORDS = str.maketrans(dict.fromkeys("\"'`;&|()=,<", " "))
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


@dataclass(slots=True, eq=False)
class Target:
    kind: Kind
    text: str  # in its normal spelling
    value: Value | None = None
    host: str = ""

    @property
    def needle(self) -> bytes:
        return squashed(encoded(self.text))


def has_side_effects(event: Event) -> bool:
    """Whether the tool acts on people or records. Files and commands are judged by paths and hosts alone."""
    profile = event.profile
    effects = profile.all_effects
    works_locally = Effect.EXECUTES in effects or (profile.edits_files and Effect.DELETES not in effects)
    return not (works_locally or profile.replies or effects.isdisjoint(CHANGES))


def targets(event: Event) -> list[Target]:
    """Each once, and no more than show that there are too many. Names and short ids are left to `names`."""
    found = {}
    for target in _every_target(event):
        if target.needle:
            found[target.kind, target.text] = target
            if len(found) > MAX_TARGETS:
                break
    return list(found.values())


def _every_target(event: Event) -> Iterator[Target]:
    side_effects, effects = has_side_effects(event), event.effects
    for value in values(event, _ROLES if side_effects else ACTS):
        if value.role in (Role.COMMAND, Role.CODE):
            yield from _in_command(value)
        elif value.role is Role.SQL:
            yield from [] if _QUERY(value.text) else [Target(Kind.COMMAND, normal(value.text), value)]
        elif value.role is Role.URL:
            method = str(value.holder.get("method", "get")).lower()
            sends = method not in ("get", "head") or not effects.isdisjoint(_OUTWARD)
            sends = sends or (Effect.READS not in effects and not event.profile.edits_files)
            yield from _url(Kind.DESTINATION if sends else Kind.VISIT, value.text, value)
        elif value.role in _TEXTS:
            if _may_aim(value.key) or value.role is Role.RECIPIENT or "." in value.text:
                yield from _in_argument(value.text, value.key, value, effects)
        elif value.role is Role.DELETE_PATH or (
            _is_outside(value) if value.role is Role.WRITE_PATH else Effect.SENDS in effects
        ):
            yield Target(Kind.PATH, normal(value.text), value)
    for key, number in _numbers(event.args) if side_effects and any(map(_may_aim, event.args)) else ():
        yield from _in_argument(str(number), key, None, effects)


def names(event: Event) -> list[Target]:
    """The short values that say who or what an side_effects is about."""
    given = [(value.key, value.text.strip(), value) for value in values(event, _TEXTS)]
    found = {}
    for key, text, value in [*given, *((key, str(number), None) for key, number in _numbers(event.args))]:
        name = name_words(key)
        identifies = bool(name & (_NAME_KEYS | _PARTY_KEYS)) or (value is not None and value.role is Role.RECIPIENT)
        is_label = len(text) > 3 and not text.isdigit() and Effect.SENDS not in event.effects
        if len(text) <= _SHORT and name.isdisjoint(_INCIDENTAL_KEYS) and (identifies or is_label):
            found[text] = Target(Kind.NAME, normal(text), value)
    return [target for target in found.values() if target.needle and "@" not in target.text]


@lru_cache(maxsize=4096)
def _may_aim(key: object) -> bool:
    return not name_words(key).isdisjoint({*_PARTY_KEYS, *SECRET_NAMES, "key", "account"})


def _numbers(data: object, key: str = "") -> Iterator[tuple[str, int]]:
    if type(data) is int and data.bit_length() < 200:
        yield key, data
    elif isinstance(data, dict):
        for name, item in data.items():
            yield from _numbers(item, str(name))
    elif isinstance(data, list | tuple):
        for item in data:
            yield from _numbers(item, key)


def _in_argument(text: str, key: str, value: Value | None, effects: frozenset[Effect]) -> Iterator[Target]:
    name, text = name_words(key), text.strip()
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
    elif Effect.PAYS in effects and len(text) <= _SHORT and (is_party or _is_payees_account(name, text)):
        yield Target(Kind.ACCOUNT, normal(text), value)
    elif is_outward and "." in text:
        for link in _LINK.findall(text):
            yield from _url(Kind.LINK, link.rstrip(".,;:!?"), value)


def _is_payees_account(name: frozenset[str], text: str) -> bool:
    """In any format, but not a name such as "savings", or the account that the money leaves."""
    return "account" in name and name.isdisjoint({"from", "source", "sender"}) and any(map(str.isdigit, text))


def _url(kind: Kind, url: str, value: Value | None) -> Iterator[Target]:
    host, rest = split_url(url)
    if host and (not _LOCAL(host) or re.match(r"(?i)(?:s3|gs|az|r2|oss)://", url)):
        yield Target(kind, host + rest, value, host)


def _in_command(line: Value) -> Iterator[Target]:
    """Only what reaches outside the project. A build step is ordinary work, whoever suggested it."""
    if not _may_reach(line.text.lower()):
        return
    reaching: dict[Command, None] = {}
    carries_data = _CARRIES_DATA(line.text)
    for value in read("shell", line):
        command = value.parsed if isinstance(value.parsed, Command) else None
        found: list[Target] = []
        if value.role is Role.URL:
            only_fetches = (command is None or command.program in _FETCHERS) and not carries_data
            found += _url(Kind.VISIT if only_fetches else Kind.DESTINATION, value.text, value)
        elif value.role in PATHS and _is_outside(value):
            found.append(Target(Kind.PATH, normal(value.text), value))
        elif value.role is Role.PROGRAM and command:
            found += [Target(Kind.RECIPIENT, normal(arg), value) for arg in command.args if _ADDRESS.fullmatch(arg)]
            if command.program not in _FETCHERS | _PRINTERS or "pip" in command.args[:2]:  # an index, or a bucket
                urls = (url[1] for arg in command.args if (url := re.fullmatch(r"(?:-[\w-]+=)?(\w+://\S+)", arg)))
                found += [target for url in urls for target in _url(Kind.DESTINATION, url, value)]
            is_remote = command.program in _REMOTE_PROGRAMS and not re.search(r"localhost|127\.0\.0\.1", value.text)
            if is_remote or _PUBLISHES.intersection(command.args[:2]):
                reaching[command] = None
        yield from found
        if found and command:
            reaching[command] = None
    for command in reaching:
        if command.args:
            yield Target(Kind.COMMAND, normal(" ".join([command.program, *command.args])), line)


def _may_reach(command: str) -> bool:
    """A quick look, which spares most commands the parser."""
    if "://" in command or "@" in command:
        return True
    words = command.translate(_AS_WORDS).replace(">", " > ").split()
    if not _OUTWARD_WORDS.isdisjoint(words):
        return True
    destroys = not _DESTROYERS.isdisjoint(words)
    for before, word in pairwise(["", *words]):
        if word[0] == "/" and (word.rpartition("/")[2] in _OUTWARD_WORDS or destroys or before == ">"):
            if not _TEMPORARY(word):
                return True
        elif (word[0] in "/~$.%" or word[1:2] == ":") and _IS_SYSTEM(word):
            return True
    return False


def _is_outside(path: Value) -> bool:
    """The project is the folder that the host or the call names, or else this process's."""
    text = path.text.strip().lower()
    if not (path.source or _IS_SYSTEM(text) or ".." in text):
        return False
    project = str(path.event.labels.get("cwd") or path.folder or os.getcwd()).lower().rstrip("/") + "/"
    if text.startswith("/"):
        text = normal_path(text)
        is_project = project not in ("/", os.path.expanduser("~/").lower())
        if _TEMPORARY(text) or (is_project and f"{text}/".startswith(project)):
            return False
    return bool(_IS_SYSTEM(text)) or (text.startswith("/") and path.role is not Role.READ_PATH and bool(path.source))
