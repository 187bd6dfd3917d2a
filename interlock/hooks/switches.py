"""The settings, outside the hook's own entry, that keep an agent from running it."""

from __future__ import annotations

import json
import os
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .settings import AGENTS
from .steps import Json, first

# Each switch is a dotted key, and its value that turns hooks off.
_SWITCHES = {
    "claude-code": {"disableAllHooks": True, "allowManagedHooksOnly": True},
    "codex": {"features.hooks": False, "features.codex_hooks": False, "allow_managed_hooks_only": True},
    "gemini": {"hooksConfig.enabled": False},
    "copilot": {"disableAllHooks": True},
}
# The files that hold them: in the user's folder for the agent, and in a project.
_FILES = {
    "claude-code": (["settings.json", "settings.local.json"], [".claude/settings.json", ".claude/settings.local.json"]),
    "codex": (["config.toml"], [".codex/config.toml"]),
    "gemini": (["settings.json"], [".gemini/settings.json"]),
    "copilot": (
        ["settings.json", "config.json", "hooks/interlock.json"],
        [".github/copilot/settings.json", ".github/copilot/settings.local.json", ".github/hooks/interlock.json"],
    ),
}
_MANAGED_ONLY = ("allowManagedHooksOnly", "allow_managed_hooks_only")  # only an administrator's file can set these


def switched_off(agent: str, hooks: list[Json]) -> str | None:
    """What keeps these hooks from running in the current folder, or None."""
    if agent not in _SWITCHES:
        return None
    managed = managed_files(agent)
    for path in (*_own_files(agent), *managed):
        switches = {key: off for key, off in _SWITCHES[agent].items() if path in managed or key not in _MANAGED_ONLY}
        try:
            data = _read(path)
        except (OSError, ValueError) as error:
            if isinstance(error, OSError) or b"hooks" in path.read_bytes().lower():
                return f"{path} may switch hooks off, and cannot be read ({error})"
            continue
        for key, off in switches.items():
            if _at(data, key) is off:
                return f"{path} switches all hooks off, with `{key}`"
        disabled = _at(data, "hooksConfig.disabled")
        if isinstance(disabled, list) and any(first(hook, "name", "command") in disabled for hook in hooks):
            return f"{path} switches this hook off, in `hooksConfig.disabled`"
    return _distrust() if agent == "gemini" else None


def managed_files(agent: str) -> list[Path]:
    """Where an administrator's settings are."""
    mac, data = "/Library/Application Support", os.environ.get("PROGRAMDATA", "C:/ProgramData")
    claude, codex, gemini = {
        "darwin": (f"{mac}/ClaudeCode", "/etc/codex", f"{mac}/GeminiCli"),
        "win32": ("C:/Program Files/ClaudeCode", f"{data}/OpenAI/Codex", f"{data}/gemini-cli"),
    }.get(sys.platform, ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli"))
    return {
        "claude-code": [Path(claude, "managed-settings.json"), *sorted(Path(claude).glob("managed-settings.d/*.json"))],
        "codex": [Path(codex, name) for name in ("requirements.toml", "managed_config.toml", "config.toml")],
        "gemini": [Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or Path(gemini, "settings.json"))],
    }.get(agent, [])


def _own_files(agent: str) -> Iterator[Path]:
    (users, projects), here = _FILES[agent], Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    yield from (AGENTS[agent].home / name for name in users)
    yield from (folder / name for folder in dict.fromkeys([here, root]) for name in projects)


def _distrust() -> str | None:
    """Gemini loads no hook in an untrusted folder, not even the user's. Its longest matching rule decides."""
    home, trust = AGENTS["gemini"].home, os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if trust == "false" or os.environ.get("GEMINI_RESTRICTED_MODE") == "true":
        return "the environment makes Gemini distrust every folder, so it runs no hook"
    path = Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json")
    try:
        if trust == "true" or _at(_read(home / "settings.json"), "security.folderTrust.enabled") is False:
            return None
        rules = sorted(dict(_read(path)).items(), key=lambda rule: -len(rule[0]))
    except (OSError, ValueError, TypeError) as error:
        return f"{path} may leave this folder untrusted, and cannot be read ({error})"
    for folder, level in rules:
        if Path.cwd().is_relative_to((Path(folder).parent if level == "TRUST_PARENT" else Path(folder)).resolve()):
            return f"{path} leaves this folder untrusted, so Gemini runs no hook" if level == "DO_NOT_TRUST" else None
    return None


def _read(path: Path) -> Any:
    text = path.read_text(encoding="utf-8-sig").strip() if path.is_file() else ""
    parse: Callable[[str], Any] = tomllib.loads if path.suffix == ".toml" else json.loads
    return parse(text) if text else {}


def _at(data: Any, key: str) -> Any:
    for part in key.split("."):
        data = first(data, part)
    return data
