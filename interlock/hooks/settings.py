"""Put the hook into an agent's settings, and take it out, leaving everything else there as it is."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..recordings.json_stream import unambiguous
from .commands import command, is_ours
from .steps import Json

_SECONDS = 60
_WEAKENING = ("async", "asyncRewake", "if", "once")


class SettingsError(ValueError):
    pass


@dataclass(frozen=True)
class Agent:
    folder: str  # in the home folder, and in a project unless `in_project` says otherwise
    file: str
    events: tuple[str, ...]  # the first comes before a call
    extras: Json
    is_nested: bool = True  # each event lists matchers, which list the hooks
    command_key: str = "command"
    variable: str = ""  # moves the user's folder, or with `moves_home` the folder that holds it
    in_project: str = ""
    remark: str = ""
    moves_home: bool = False

    @property
    def home(self) -> Path:
        """The folder of the user's settings."""
        moved = os.environ.get(self.variable)
        return Path(moved) if moved and not self.moves_home else Path(moved or Path.home(), self.folder)

    def path(self, project: bool) -> Path:
        if project:
            return Path(self.in_project or self.folder, self.file).absolute()
        return self.home / self.file


_CLAUDES = ("PreToolUse", "PostToolUse", "UserPromptSubmit")
_FLAT = ("preToolUse", "postToolUse", "postToolUseFailure")
AGENTS = {
    "claude-code": Agent(
        ".claude",
        "settings.json",
        (*_CLAUDES, "PostToolUseFailure", "PreSkillShellCommand"),
        {"timeout": _SECONDS, "onFailure": "block"} | ({"shell": "powershell"} if os.name == "nt" else {}),
        variable="CLAUDE_CONFIG_DIR",
    ),
    "codex": Agent(
        ".codex",
        "hooks.json",
        _CLAUDES,
        {"timeout": _SECONDS},
        variable="CODEX_HOME",
        remark="Codex skips a new or changed hook until you trust it with /hooks.",
    ),
    "gemini": Agent(
        ".gemini",
        "settings.json",
        ("BeforeTool", "AfterTool", "BeforeAgent"),
        {"timeout": _SECONDS * 1000},
        variable="GEMINI_CLI_HOME",
        remark="Gemini runs no hook in a folder that you have not trusted.",
        moves_home=True,
    ),
    "cursor": Agent(
        ".cursor",
        "hooks.json",
        (*_FLAT, "beforeSubmitPrompt", "beforeReadFile"),
        {"timeout": _SECONDS, "failClosed": True},
        False,
    ),
    "copilot": Agent(
        ".copilot",
        "hooks/interlock.json",
        (*_FLAT, "userPromptSubmitted"),
        {"timeoutSec": _SECONDS},
        False,
        "powershell" if os.name == "nt" else "bash",
        "COPILOT_HOME",
        ".github",
    ),
}


class Settings:
    def __init__(self, agent: str, *, project: bool = False) -> None:
        self.name, self.agent = agent, AGENTS[agent]
        self.path = self.agent.path(project)
        try:
            self.before = self.path.read_bytes().decode() if self.path.exists() else ""
        except UnicodeDecodeError:
            raise SettingsError(f"{self.path}: is not UTF-8 text, so it was left alone") from None
        self.data = self._parsed()

    def hooks(self, event: str) -> list[Json]:
        """Our hooks for this event that are fully in force: no filter limits them, and the agent waits for them."""
        entries = self.data.get("hooks", {}).get(event, [])
        wide = [entry for entry in entries if isinstance(entry, dict) and entry.get("matcher") in (None, "", "*", ".*")]
        return [hook for hook in filter(self._is_ours, self._hooks_in(wide)) if not any(map(hook.get, _WEAKENING))]

    def commands(self, event: str) -> list[str]:
        return [hook[self.agent.command_key] for hook in self.hooks(event)]

    @property
    def has_hook(self) -> bool:
        lists = (entries for entries in self.data.get("hooks", {}).values() if isinstance(entries, list))
        return any(self._is_ours(hook) for entries in lists for hook in self._hooks_in(entries))

    def add(self, options: Sequence[str]) -> None:
        hook = {"type": "command", self.agent.command_key: command(self.name, options), **self.agent.extras}
        entry = {"hooks": [hook]} if self.agent.is_nested else hook
        if not self.agent.is_nested:
            self.data.setdefault("version", 1)
        for event in self.agent.events:
            entries = self.data.setdefault("hooks", {}).setdefault(event, [])
            if entry not in entries or sum(map(self._is_ours, self._hooks_in(entries))) > 1:
                entries[:] = [*self._without_ours(entries), entry]

    def remove(self) -> None:
        if self.has_hook:
            hooks = self.data["hooks"]
            for event, entries in list(hooks.items()):
                if isinstance(entries, list) and (kept := self._without_ours(entries)) != entries:
                    hooks[event] = kept
                    if not kept:
                        del hooks[event]
            if not hooks and self.agent.is_nested:
                del self.data["hooks"]

    @property
    def after(self) -> str:
        """The file's new text, in its own indentation and line ends."""
        if self.data == self._parsed():
            return self.before
        indent = re.search(r"(?m)^[ \t]+(?=\S)", self.before)
        text = json.dumps(self.data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        return text.replace("\n", "\r\n") if "\r\n" in self.before else text

    def save(self) -> None:
        path = self.path.resolve()  # it may be a link into the user's dotfiles
        content = self.after.encode(errors="backslashreplace")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            (draft := Path(folder, path.name)).write_bytes(content)
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path)

    def _parsed(self) -> Json:
        try:
            data = json.loads(self.before.removeprefix("\ufeff").strip() or "{}", object_pairs_hook=unambiguous)
            json.dumps(data, allow_nan=False)
        except (ValueError, RecursionError) as error:
            raise SettingsError(
                f"{self.path}: is not plain JSON ({error}), so it was left alone; comments would be lost"
            ) from None
        hooks = data.get("hooks", {}) if isinstance(data, dict) else None
        if not isinstance(hooks, dict) or not all(isinstance(hooks.get(each, []), list) for each in self.agent.events):
            raise SettingsError(f"{self.path}: `hooks` must be an object of lists, so it was left alone")
        return dict(data)

    def _is_ours(self, hook: Any) -> bool:
        return isinstance(hook, dict) and is_ours(str(hook.get(self.agent.command_key)))

    def _hooks_in(self, entries: list[Any]) -> Iterator[Any]:
        for entry in entries:
            yield from _inner(entry) if self.agent.is_nested else [entry]

    def _without_ours(self, entries: list[Any]) -> list[Any]:
        kept = []
        for entry in entries:
            others = [hook for hook in _inner(entry) if not self._is_ours(hook)]
            if len(others) < len(_inner(entry)):
                kept += [entry | {"hooks": others}] if others else []
            elif not self._is_ours(entry):
                kept.append(entry)
        return kept


def _inner(entry: Any) -> list[Any]:
    return hooks if isinstance(entry, dict) and isinstance(hooks := entry.get("hooks"), list) else []
