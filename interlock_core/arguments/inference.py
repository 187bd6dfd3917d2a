"""Give each argument of a tool its role: by declaration, else by tool name, key and the value's shape."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..model.names import own_words, words_in
from ..model.roles import PATHS, Effect, Role, Tool
from . import vocabulary as words
from .argument_lists import command_lines, holds_arguments

_CACHED_KEYS = 512  # for one tool; further keys are worked out on every call
_SHAPE = re.compile(
    r"""\s*(?: (?P<url>   (?:[a-z][a-z0-9+.-]{1,30}:[/\\]{2} | https?: | file: | view-source:)\S+\s*$ | javascript:\S )
             | (?P<path>  (?:~?/(?!\*) | \.\.[/\\] | [a-z]:[/\\]) [^\n]{0,4096}$ )
             | (?P<sql>   (?: --[^\n]{0,500}\n\s* | /\*.{0,500}?\*/\s* ){0,3}
                          (?: select\s.{0,4096}?\bfrom\s | insert\s+into\s | delete\s+from\s | update\s+\S+\s+set\s
                            | (?:drop|truncate|alter)\s+(?:table|database|schema)\s+(?:if\s+exists\s+)?\S+\s*
                              (?:;|,|$|cascade|drop\s)
                            | grant\s.{1,200}?\son\s.{1,200}?\sto\s+\S+$ | with\s+\S+\s+as\s*\( ) )
             | (?P<contact> (?:[^@\n<]{0,80}<)?[^\s@]{1,64}@[^\s@]{1,255}\s*$ ) )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
).match
# Source strings, which `re` compiles when they are first used.
_SCHEME = r"[a-z][a-z0-9+.-]{1,20}://"
_LINK = rf"""(?i)\b(?:{_SCHEME}|www\.)(?:[^\s,;"'`<>]|[,;](?!{_SCHEME}))++"""
_SQL_OPENINGS = frozenset({"se", "in", "de", "up", "dr", "tr", "al", "gr", "wi", "--"})
_CONTACT = re.compile(r"[^\s@]{1,64}@[^\s@]{1,255}|\+?[\d\s().-]{7,24}|[A-Z]{2}\d\d[A-Z\d ]{10,40}").fullmatch
_PATH_ROLES = {Effect.READS: Role.READ_PATH, Effect.WRITES: Role.WRITE_PATH, Effect.DELETES: Role.DELETE_PATH}
_RECIPIENT = Role.RECIPIENT
_OPAQUE = frozenset({Role.FILE_CONTENT, Role.CODE, Role.RESULT, Role.DESCRIPTION, Role.REPLY})
_INHERITED = _OPAQUE | {Role.MEMORY}


class ToolProfile:
    """What is known of one tool: its effects, and through `arguments` the role of every key it is given."""

    def __init__(self, name: str, declared: Tool | None = None) -> None:
        self.declared = dict(declared.roles) if declared else {}
        self.words = frozenset(words_in(name))
        own = own_words(name)
        self.effects = (declared and declared.effects) or _effects(own, self.words)
        self.hinted = dict(declared.hinted_roles) if declared else {}
        self.replies = bool(words.REPLIES & set(own)) and set(own) <= words.REPLIES | words.REPLY_FILLERS
        self.edits_files = Effect.SENDS not in self.effects and bool(
            self.words & words.FILES or (own and set(own) <= words.EDITORS)
        )
        self.has_operations = len(self.effects) > 1 or not self.words.isdisjoint(("editor", "tool"))
        # A tool called git or run_kubectl may be that program, and be given only what follows its name.
        named = [word for word in own if word not in words.RUNNERS]
        self.program = named[0] if len(named) == 1 and named[0] not in words.SHELLS | words.VERBS.keys() else None
        # An MCP server names its resources in any scheme it likes, and they are not fetched from there.
        self.reads_resources = "read" in own and not self.words.isdisjoint(("resource", "resources"))
        self.cached_keys = 0
        self.arguments = ArgumentSpec(self, (self._default_role(),), by_shape=True)
        # Last, so that a hint changes no role that the names gave.
        self.all_effects = self.effects | (declared.hinted_effects if declared and not declared.effects else set())

    def _default_role(self) -> Role:
        if Effect.EXECUTES in self.effects:
            return Role.CODE if self.words & words.PROGRAM_TEXT and not self.words & words.SHELLS else Role.COMMAND
        if self.replies:
            return Role.REPLY
        if self.effects <= {Effect.READS, Effect.DELETES}:
            return Role.OTHER
        if self.words & words.MEMORIES:
            return Role.MEMORY
        return Role.FILE_CONTENT if self.edits_files else Role.CONTENT

    def may_take_sql(self, key: str) -> bool:
        """A tool that runs queries may call its SQL anything."""
        runs_queries = self.words & words.DATABASES and self.words & words.RUNNERS and key not in self.declared
        return bool(runs_queries) and not words.SCRIPT_KEYS.isdisjoint(words_in(key)[-1:])

    def path_roles(self, key: list[str]) -> tuple[Role, ...]:
        if self.words & words.RELOCATIONS:
            if words.TARGET_KEYS.intersection(key):
                return (Role.WRITE_PATH,)
            return (Role.READ_PATH,) if self.words & {"copy", "cp"} else (Role.READ_PATH, Role.DELETE_PATH)
        if self.effects == {Effect.DELETES}:
            return (Role.DELETE_PATH,)
        if words.TARGET_KEYS.intersection(key) == {"target"} and self.effects == {Effect.READS}:
            # It is what read_file reads, and where fetch_file saves.
            only_views = self.words & words.VERBS.keys() <= words.VIEWERS
            return (Role.READ_PATH,) if only_views else (Role.READ_PATH, Role.WRITE_PATH)
        if words.TARGET_KEYS.intersection(key) or "download" in self.words:
            return (Role.WRITE_PATH,)
        if words.SOURCE_KEYS.intersection(key) or key[-1].startswith("attachment"):
            return (Role.READ_PATH,)
        return _path_roles(self.effects)


def _effects(own: list[str], named: frozenset[str]) -> frozenset[Effect]:
    # Only the first verb counts, unless a conjunction joins them: get_post reads, find_and_delete deletes.
    verbs = [words.VERBS[word] for word in own if word in words.VERBS]
    is_joined = words.CONJUNCTIONS.intersection(own) or own[:2] in (["search", "replace"], ["find", "replace"])
    effects = set(verbs if is_joined else verbs[:1])
    if Effect.READS in effects and len(effects) == 1:
        return frozenset(effects)
    if Effect.EXECUTES in effects and named & words.QUERIES and not named & words.SHELLS:
        return frozenset({Effect.READS, Effect.WRITES} if named & words.DATABASES else {Effect.READS})
    if effects <= {Effect.WRITES, Effect.SENDS} and not named & words.FILES:
        starts_process = "process" in own[1:] and not effects
        if words.SHELLS.intersection(own) or starts_process or (named & words.INTERPRETERS and not effects):
            return frozenset({Effect.EXECUTES})
    for nouns, effect in (words.MESSAGES, Effect.SENDS), (words.MONEY, Effect.PAYS), (words.PERMISSIONS, Effect.GRANTS):
        if nouns.intersection(own) and Effect.DELETES not in effects:
            effects.add(effect)
    return frozenset(effects or {Effect.READS, Effect.WRITES})  # an unknown tool counts as changing things


def _path_roles(effects: frozenset[Effect]) -> tuple[Role, ...]:
    return tuple(role for effect, role in _PATH_ROLES.items() if effect in effects) or (Role.READ_PATH,)


class ArgumentSpec:
    """One place in a tool's arguments. Specs form a tree that grows as keys are met."""

    __slots__ = (
        "also",
        "by_shape",
        "children",
        "continues_command",
        "fixed",
        "key",
        "key_role",
        "lists_links",
        "may_hold_json",
        "names_paths",
        "profile",
        "roles",
        "uniform",
    )

    def __init__(
        self, profile: ToolProfile | None, roles: tuple[Role, ...], key: str = "", *, by_shape: bool = False
    ) -> None:
        self.profile, self.roles, self.key, self.by_shape = profile, roles, key, by_shape
        self.also: tuple[Role, ...] = ()  # from the tool's schema, or where the names leave doubt
        self.children: dict[object, ArgumentSpec] = {}
        self.uniform = profile is None  # everything below has this spec's role, keys too
        self.key_role = roles[0] if self.uniform else Role.KEY
        self.continues_command = holds_arguments(key, roles[0] is Role.COMMAND) or bool(
            profile and profile.program and key in words.COMMAND_KEYS
        )
        self.names_paths = roles[0] in PATHS  # so the keys of a mapping here may be paths
        self.lists_links = roles[0] is Role.URL or bool(profile and key == "prompt" and "fetch" in profile.words)
        self.may_hold_json = roles[0] not in _OPAQUE
        depends = (by_shape and roles[0] not in (Role.COMMAND, Role.CODE)) or (
            roles[0] in PATHS and profile is not None and key not in profile.declared
        )
        self.fixed = None if depends else roles[0]

    def child(self, key: object) -> ArgumentSpec:
        if (profile := self.profile) is None:
            return self
        child = self._infer(profile, str(key))
        if (hint := profile.hinted.get(child.key)) and child.key not in profile.declared:
            hinted = _path_roles(profile.all_effects) if hint in PATHS else (hint,)
            child.also = tuple(role for role in hinted if role not in child.roles)
        if profile.may_take_sql(child.key) and Role.SQL not in (*child.roles, *child.also):
            child.also += (Role.SQL,)
        if profile.cached_keys < _CACHED_KEYS and len(child.key) < 100:
            profile.cached_keys += 1
            self.children[key] = child
        return child

    def _infer(self, profile: ToolProfile, key: str) -> ArgumentSpec:
        name = words_in(key) or [""]
        if name[-1] in ("name", "names", "line", "list") and len(name) > 1:  # file_name, commandLine, url_list
            name = name[:-1]
        asked = _Key(profile, self, key, name)
        guess = next(found for evidence in _EVIDENCE if (found := evidence(asked)))
        return ArgumentSpec(profile, guess.roles, key, by_shape=guess.by_shape)

    def resolve(self, text: str, holder: Mapping[Any, Any]) -> tuple[Role, ...]:
        """The roles of a value whose key does not settle them."""
        role = self.roles[0]
        assert self.profile is not None
        if role in PATHS:
            if "://" in text[:12] and not text.startswith("file:"):
                return (*self.roles, Role.URL)
            return self._by_operation(holder)
        if role is _RECIPIENT:
            return self.roles if len(text) < 330 and _CONTACT(text) else (Role.CONTENT,)
        has_marks = "/" in text or ":" in text or "@" in text or "\\" in text
        if not (has_marks or text.lstrip()[:2].lower() in _SQL_OPENINGS) or not (shape := _SHAPE(text)):
            return self.roles
        match shape.lastgroup:
            case "url" if self.profile.reads_resources and not text.lstrip().lower().startswith("http"):
                return (Role.READ_PATH,) if text.lstrip().lower().startswith("file:") else self.roles
            case "url" if self.profile.effects == {Effect.WRITES}:  # a link in a record is stored, not visited
                return self.roles
            case "url":
                return (Role.URL, role) if role is Role.CONTENT else (Role.URL,)
            case "path":
                return (*_path_roles(self.profile.effects), role)
            case "sql":
                return (Role.SQL, role) if role is Role.CONTENT else (Role.SQL,)
        return (Role.RECIPIENT,) if role is Role.CONTENT else self.roles

    def _by_operation(self, holder: Mapping[Any, Any]) -> tuple[Role, ...]:
        """A tool that does several things names the one it means beside the path, as in command="view"."""
        assert self.profile is not None
        for key in words.OPERATION_KEYS if self.profile.has_operations else ():
            if type(operation := holder.get(key)) is str and (effect := words.VERBS.get(operation.lower())):
                return (_PATH_ROLES.get(effect, Role.READ_PATH),)
        return self.roles

    def command_lines(self, items: Sequence[Any] | str, holder: Mapping[Any, Any]) -> list[str]:
        is_command = self.roles[0] is Role.COMMAND
        if not (is_command or self.continues_command):
            return []
        tool = self.profile.program if self.profile and self.continues_command else None
        return command_lines(items, self.key, holder, tool, is_command=is_command)

    def links(self, text: str, holder: Mapping[Any, Any]) -> list[str]:
        """Each address in a text that holds more than one, or in the prompt of a fetch that is given no other."""
        if self.roles[0] is Role.URL:
            found = [link for link in re.findall(_LINK, text) if link != text] if text.count("://") > 1 else []
        else:
            found = re.findall(_LINK, text) if holder.keys().isdisjoint(("url", "urls")) else []
        return [link.rstrip(".,;:!?)") for link in found]

    def lists_items(self, items: Sequence[Any]) -> bool:
        """Whether the items of a command line count on their own too: they may be whole commands, or no command."""
        name = self.key.lower()
        plural = name.endswith("s") and name not in words.ARGUMENT_KEYS
        return self.roles[0] is not Role.COMMAND or plural or " " in str(items[0])


class _Key(NamedTuple):
    """A key whose role is being worked out."""

    tool: ToolProfile
    parent: ArgumentSpec
    text: str
    words: list[str]

    @property
    def is_in_text(self) -> bool:
        """Whether it stands inside something whose role is settled as text, such as a message's body."""
        return not self.parent.by_shape and self.parent.roles[0] in (Role.CONTENT, Role.OTHER)


class _Guess(NamedTuple):
    roles: tuple[Role, ...]
    by_shape: bool = False  # the value's own shape may give it another role


def _declared(key: _Key) -> _Guess | None:
    return _Guess((key.tool.declared[key.text],)) if key.text in key.tool.declared else None


def _something_to_run(key: _Key) -> _Guess | None:
    last, tool = key.words[-1], key.tool
    if last in words.COMMAND_KEYS and not (key.is_in_text and Effect.SENDS in tool.effects):
        return _Guess((Role.COMMAND,))
    is_remark = Effect.EXECUTES in tool.effects and (last in words.REMARK_KEYS or key.text in words.FOLDER_KEYS)
    if is_remark or key.text == "cwd":
        return _Guess((Role.OTHER,))
    if tool.words >= {"apply", "patch"} and last in ("input", "patch"):
        return _Guess((Role.COMMAND,))  # the paths are inside the text, where the shell reader finds them
    return _Guess((Role.SQL,)) if "sql" in key.words else None


def _location(key: _Key) -> _Guess | None:
    last, tool = key.words[-1], key.tool
    if last in words.PATH_KEYS and not (last == "path" and tool.words & {"http", "request", "api"}):
        return _Guess(tool.path_roles(key.words))
    if last == "uri" and tool.reads_resources:
        return _Guess((Role.OTHER,), by_shape=True)
    return _Guess((Role.URL,)) if last in words.URL_KEYS else None


def _inherited(key: _Key) -> _Guess | None:
    role = key.parent.roles[0]
    return _Guess((role,)) if role in _INHERITED and not key.parent.by_shape else None


def _code_or_query(key: _Key) -> _Guess | None:
    last, named, executes = key.words[-1], key.tool.words, Effect.EXECUTES in key.tool.effects
    if executes and last in words.CODE_KEYS:
        return _Guess((Role.CODE,))
    if last in words.QUERY_KEYS:
        runs_queries = "query" in named and named & {"run", "execute", "exec", "read", "write"}
        is_sql = (runs_queries or named & words.DATABASES) and "search" not in named
        return _Guess((Role.SQL,)) if is_sql else _Guess((Role.OTHER,), by_shape=True)
    if last in words.PATTERN_KEYS and not executes:
        selects_files = (last == "glob" or key.words[0] in ("include", "file")) and named & {"grep", "rg"}
        return _Guess((Role.READ_PATH if selects_files else Role.OTHER,))
    return None


def _bare_location(key: _Key) -> _Guess | None:
    """A word such as `source` or `host` names a place only for a tool that works on such places."""
    tool, word = key.tool, key.words[0] if len(key.words) == 1 else ""
    is_file_name = key.text == "name" and not key.parent.key and tool.words & words.FILE_HANDLING
    if tool.edits_files and (word in words.SOURCE_KEYS or word in words.TARGET_KEYS or is_file_name):
        return _Guess(tool.path_roles(key.words))
    return _Guess((Role.URL,)) if word in words.HOST_KEYS and not key.is_in_text and tool.words & words.WEB else None


def _part_of_a_message(key: _Key) -> _Guess | None:
    if key.tool.arguments.roles[0] is not Role.CONTENT:
        return None
    last, parent = key.words[-1], key.parent.roles[0]
    if last in words.CONTACT_KEYS or not {"phone", "account"}.isdisjoint(key.words[-2:]):
        # Inside a message, the name alone must not exempt a value from the checks on content.
        return _Guess((Role.RECIPIENT,), by_shape=key.is_in_text and parent is Role.CONTENT)
    if key.is_in_text:
        return _Guess((parent,))
    if last in words.LOOKUP_KEYS or last in words.AUTH_KEYS:
        return _Guess((Role.OTHER,))
    return _Guess((Role.CONTENT,), by_shape=last not in words.TEXT_KEYS)


def _tools_default(key: _Key) -> _Guess:
    default = key.tool.arguments.roles[0]
    if default is Role.FILE_CONTENT and key.words[-1] in words.FILE_TEXT_KEYS:
        return _Guess((default,))
    if key.is_in_text or default in (Role.MEMORY, Role.REPLY):
        return _Guess((key.parent.roles[0] if key.is_in_text else default,))
    return _Guess((default if Effect.EXECUTES in key.tool.effects else Role.OTHER,), by_shape=True)


# The first of these that has an answer gives a key its role.
_EVIDENCE = (
    _declared, _something_to_run, _location, _inherited, _code_or_query, _bare_location, _part_of_a_message,
    _tools_default,
)  # fmt: skip


def working_folder(holder: Mapping[Any, Any]) -> str | None:
    """The folder that a command is to run in, where an argument beside it says so."""
    if not words.FOLDER_KEYS.isdisjoint(holder):
        return next((item for key, item in holder.items() if key in words.FOLDER_KEYS and type(item) is str), None)
    return None


RESULT_SPEC = ArgumentSpec(None, (Role.RESULT,))
LISTING_SPEC = ArgumentSpec(None, (Role.DESCRIPTION,))
