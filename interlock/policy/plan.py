"""Merge a policy's files, each over those it extends, and build the engine that they describe."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import signature
from typing import Any

from interlock_core import AnyRule, Detector, Exemption, PolicyError, Rule, Tool, Verdict
from interlock_core.plugins.entry_points import installed_entry_points
from interlock_core.plugins.registry import Registry, installed_registry, using
from interlock_core.rules.rule import failing_rule
from interlock_core.state.store import Store

from .._suggest import suggestion
from .controls import OperatorControls
from .engine import PolicyEngine
from .variables import expanded, variables_in

_PRESETS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "presets")
_VERDICTS = {verdict.word: verdict for verdict in Verdict}
_STRICTNESS = ["allow", "monitor", "warn", "rewrite", "ask", "block"]
_REDIS = ("redis://", "rediss://", "unix://")
_PATH_PARAMETER = r"(?:.*_)?(?:path|file|folder|dir|directory|root|prefixe)s?"
_FILES = {"state": "-journal", "audit": ".*", "keys": "/*"}  # each with what belongs to it

State = str | os.PathLike[str] | Store | None


@dataclass
class _Entry:
    """One rule to be built, and where it was last written about."""

    where: str
    make: Detector[...] | AnyRule
    parameters: dict[str, Any] = field(default_factory=dict)
    verdict: str | None = None
    exemptions: list[Exemption] = field(default_factory=list)

    @property
    def strictness(self) -> int:
        usual: Verdict = getattr(self.make, "verdict", Verdict.BLOCK)
        return _STRICTNESS.index(self.verdict or usual.word)


class Plan:
    def __init__(self, packs: Registry, within: tuple[str, ...] = ()) -> None:
        self._registry, self._within = packs, within
        self._entries: dict[str, _Entry] = {}
        self._tools: dict[str, Tool] = {}
        self._hooks: dict[str, None] = {}
        self._limits: dict[str, int] = {}
        self._files: list[str] = []
        self.sources: list[str] = []  # the policy files that were read
        self.variables: list[str] = []  # of the environment, that they name
        self._settings: dict[str, Any] = {}  # the state, and what OperatorControls takes

    def add_preset(self, name: str, where: str = "") -> None:
        if not isinstance(name, str):
            raise TypeError(f"a preset is one name, not {name!r}; a policy file can extend several")
        names = preset_names(self._registry)
        if name not in names:
            raise PolicyError(
                f"{where}there is no preset named {name!r}{suggestion(name, names)}{self._registry.blame()}"
            )
        own = os.path.join(_PRESETS, f"{name}.toml")
        if os.path.exists(own):  # our tests validate these, so loading one needs no pydantic
            self._apply(own, _read(own), is_validated=True)
        else:
            self.add_file(self._registry.preset(name) or own)

    def add_detectors(self, names: Iterable[str]) -> None:
        self._apply("the policy", {"add": names})

    def add_file(self, path: str | os.PathLike[str]) -> None:
        from .schema import validate

        path = os.fspath(path)
        real = os.path.realpath(path)
        if real in self._within:
            raise PolicyError(f"{path}: extends: the file extends itself")
        self._files += dict.fromkeys([os.path.abspath(path), real])
        self.sources.append(os.path.abspath(path))
        self._within += (real,)
        self._apply(path, validate(path, _read(path)))
        if not self._entries and not self._hooks and len(self._within) == 1:
            raise PolicyError(f'{path}: the policy has no rules; begin with extends = ["default"]')

    def _apply(self, path: str, policy: Mapping[str, Any], *, is_validated: bool = False) -> None:
        for parent in policy.get("extends", ()):
            base = Plan(self._registry, self._within)
            base.sources, base.variables = self.sources, self.variables
            self.variables += variables_in(parent)
            if file := _parent_file(path, parent):
                base.add_file(file)
            else:
                base.add_preset(parent, f"{path}: extends: ")
            self._inherit(base)
        for name in policy.get("remove", ()):
            del self._entries[self._present(name, f"{path}: remove")]
        for name in policy.get("add", ()):
            self._configure(name, {}, f"{path}: add")
        for number, written in enumerate(policy.get("rules", ()), 1):
            self._define(written, f"{path}: rules[{number}]")
        for name, settings in policy.get("detectors", {}).items():
            where = f"{path}: detectors.{name}"
            files = {
                key: self._beside(path, given, f"{where}.{key}")
                for key, given in settings.items()
                if key.endswith("_file") and isinstance(given, str)
            }
            self._configure(name, {**settings, **files}, where, is_validated=is_validated)
        for number, written in enumerate(policy.get("exceptions", ()), 1):
            scope = {key: glob for key, glob in written.items() if key not in ("detector", "reason")}
            entry = self._entries[self._present(written["detector"], f"{path}: exceptions[{number}].detector")]
            if "path" in scope:
                scope["path"] = self._expanded(scope["path"], f"{path}: exceptions[{number}].path", is_strict=False)
            entry.exemptions.append(Exemption(**scope, folder=os.path.dirname(os.path.abspath(path))))
        self._tools |= {name: Tool(**declared) for name, declared in policy.get("tools", {}).items()}
        self._limits |= policy.get("limits", {})
        self._settings |= {key: policy[key] for key in ("approver", "approval_timeout", "matcher") if key in policy}
        for key in policy.keys() & _FILES.keys():
            if key == "state" and "://" in (url := self._expanded(policy[key], f"{path}: state", is_strict=False)):
                if not url.startswith(_REDIS):
                    raise PolicyError(f"{path}: state: a URL must begin with {', '.join(_REDIS)}")
                self._settings[key] = url
                continue
            self._settings[key] = file = self._beside(path, policy[key], f"{path}: {key}")
            self._files += [file, file + _FILES[key]]  # protected like the policy itself
        for name in policy.get("hooks", ()):
            if name not in (installed := [pack.name for pack in self._registry.all]):
                raise PolicyError(f"{path}: hooks: no pack named {name!r} is installed{suggestion(name, installed)}")
            self._hooks[name] = None

    def _expanded(self, text: str, where: str, *, is_strict: bool = True) -> str:
        self.variables += variables_in(text)
        return expanded(text, where, is_strict=is_strict)

    def _beside(self, path: str, file: str, where: str) -> str:
        """The absolute path of a file that the policy at `path` names."""
        return os.path.abspath(os.path.join(os.path.dirname(path), os.path.expanduser(self._expanded(file, where))))

    def _inherit(self, base: Plan) -> None:
        """Each detector once; where two parents differ, the stricter verdict and the later parameters."""
        for id, entry in base._entries.items():
            if (known := self._entries.setdefault(id, entry)) is not entry:
                known.verdict = max(known, entry, key=lambda each: each.strictness).verdict
                known.parameters |= entry.parameters
                known.exemptions += entry.exemptions
        self._tools |= base._tools
        self._hooks |= base._hooks
        self._limits |= base._limits
        self._files += base._files
        self._settings |= base._settings

    def _present(self, name: str, where: str) -> str:
        id = name if name in self._entries else getattr(self._registry.detector(name), "id", name)
        if id not in self._entries:
            raise PolicyError(f"{where}: the policy has no detector {name!r}{suggestion(name, self._entries)}")
        return id

    def _configure(self, name: str, settings: Mapping[str, Any], where: str, *, is_validated: bool = False) -> None:
        detector = self._registry.detector(name)
        if detector is not None:
            entry = self._entries.setdefault(detector.id, _Entry(where, detector))
        elif name in self._entries:
            entry = self._entries[name]
        elif self._registry.broken:  # it may have been in one of those, so the policy loads and refuses everything
            cause = f"the detector could not be loaded{self._registry.blame()}"
            entry = self._entries[name] = _Entry(where, failing_rule(name, cause))
        else:
            known = [each.id for pack in self._registry.all for each in pack.detectors]
            raise PolicyError(
                f"{where}: no loaded pack has a detector {name!r}{suggestion(name, known)}{self._registry.blame()}"
            )
        parameters = {key: value for key, value in settings.items() if key != "verdict"}
        for key in filter(re.compile(_PATH_PARAMETER).fullmatch, list(parameters)):
            expand = partial(self._expanded, where=f"{where}.{key}", is_strict=False)
            if isinstance(given := parameters[key], list):
                parameters[key] = [expand(item) if isinstance(item, str) else item for item in given]
            elif isinstance(given, str):
                parameters[key] = expand(given)
        if is_validated:
            entry.parameters |= parameters
        elif parameters and isinstance(entry.make, Detector):
            from .schema import validate_parameters

            entry.parameters |= validate_parameters(where, entry.make.factory, parameters)
        elif parameters and isinstance(entry.make, Rule):
            raise PolicyError(f"{where}.{min(parameters)}: a rule that a policy defines takes only `verdict` here")
        entry.where, entry.verdict = where, settings.get("verdict", entry.verdict)

    def _define(self, written: Mapping[str, Any], where: str) -> None:
        from .written_rules import written_rule

        if written["id"] in self._entries or self._registry.detector(written["id"]):
            raise PolicyError(f"{where}.id: {written['id']!r} is already the id of another rule or detector")
        try:
            self._entries[written["id"]] = _Entry(where, written_rule(written), verdict=written.get("verdict"))
        except ValueError as error:
            raise PolicyError(f"{where}: {error}") from None

    def engine(self, state: State = "") -> PolicyEngine:
        """`state` is a store or a SQLite file, if the policy names none. With None, state stays in memory anyway."""
        store, settings = None, dict(self._settings)
        named, matcher = settings.pop("state", None), settings.pop("matcher", None)
        if settings.get("approver") == "queue" and "self_protection" not in self._entries:
            self._configure("self_protection", {}, "approver")  # or the agent could approve its own call
        if state is not None and (state := named or state):
            store = _opened(state)
        for key in settings.keys() & {"audit", "approver"}:  # what they store or show has its secrets masked first
            self._registry.masker("credential", f"{next(iter(self.sources), 'the policy')}: {key}")
        with using(self._registry):
            rules = [self._build(id, entry) for id, entry in self._entries.items()]
        # A rewrite could hide from a later rule the very text that it would have refused.
        rules.sort(key=lambda rule: getattr(rule, "verdict", None) is Verdict.MODIFY)
        limits: dict[str, Any] = {**self._limits, "matcher": matcher}
        engine = PolicyEngine(
            rules, tools=self._tools, hooks=self._hooks, registry=self._registry, store=store, **limits
        )
        engine.files = tuple(self.sources)
        if store is not None or settings:
            engine.controls = OperatorControls(store, policy=next(iter(self.sources), None), **settings)
        return engine

    def check_state(self) -> None:
        """Refuse a Redis URL that could not be used. Nothing is connected to."""
        if isinstance(url := self._settings.get("state"), str) and url.startswith(_REDIS):
            _opened(url)

    def _build(self, id: str, entry: _Entry) -> AnyRule:
        rule = entry.make
        if isinstance(rule, Detector):
            parameters = dict(entry.parameters)
            if self._files and "policy_files" in signature(rule.factory).parameters:
                parameters["policy_files"] = [*parameters.get("policy_files", ()), *self._files]
            try:
                rule = rule(**parameters)
            except (TypeError, ValueError) as error:
                raise PolicyError(f"{entry.where}: {error}") from None
            except Exception as error:
                return failing_rule(id, f"the detector could not be built: {type(error).__name__}")
        if not isinstance(rule, Rule):
            return rule
        if (heir := self._as_heir(entry, rule.replaces)) != entry:
            return self._build(id, heir)
        if entry.verdict == "rewrite" and not rule.roles:
            raise PolicyError(f"{entry.where}.verdict: {id} judges whole events, so it has nothing to rewrite")
        if entry.verdict == "monitor":
            rule = replace(rule, monitor=True)
        elif entry.verdict is not None:
            rule = replace(rule, verdict=_VERDICTS[entry.verdict], overruled=True)
        return replace(rule, exemptions=tuple(entry.exemptions)) if entry.exemptions else rule

    def _as_heir(self, entry: _Entry, replaced: Iterable[str]) -> _Entry:
        """What a policy says about a detector also holds for one that takes its place, unless it says otherwise."""
        for old in filter(None, map(self._entries.get, replaced)):
            accepted = signature(entry.make.factory).parameters if isinstance(entry.make, Detector) else {}
            entry = replace(
                entry,
                parameters={key: given for key, given in old.parameters.items() if key in accepted} | entry.parameters,
                verdict=entry.verdict or old.verdict,
                exemptions=[*dict.fromkeys([*entry.exemptions, *old.exemptions])],
            )
        return entry


def _opened(state: str | os.PathLike[str] | Store) -> Store:
    if isinstance(state, str) and state.startswith(_REDIS):
        try:
            from ..stores.redis import RedisStore
        except ModuleNotFoundError:
            raise PolicyError("state: a Redis URL needs Interlock's extra [redis]") from None
        return RedisStore(state)
    if isinstance(state, str | os.PathLike):
        from ..stores.sqlite import SqliteStore

        return SqliteStore(state)
    return state


def registry_for(path: str, tried: list[str] | None = None) -> Registry:
    """The packs that a policy file lets load. This is settled first, since loading a pack runs its code.

    Each file that it opens, or tries to, is added to `tried`.
    """
    listed = _listed_packs(path, (), [] if tried is None else tried)
    return installed_registry() if listed is None else Registry(only=listed)


def _listed_packs(path: str, within: tuple[str, ...], tried: list[str]) -> set[str] | None:
    from .schema import validate

    if (real := os.path.realpath(path)) in within:
        return None  # reported when the file is merged
    tried.append(os.path.abspath(path))
    policy = validate(path, _read(path))
    if "packs" in policy:
        installed = [entry.name for entry in installed_entry_points()]
        for name in (name for name in policy["packs"] if name not in installed):
            raise PolicyError(f"{path}: packs: no pack named {name!r} is installed{suggestion(name, installed)}")
        return set(policy["packs"])
    files = filter(None, (_parent_file(path, parent) for parent in policy.get("extends", ())))
    inherited = [listed for file in files if (listed := _listed_packs(file, (*within, real), tried)) is not None]
    return set().union(*inherited) if inherited else None


def _parent_file(path: str, parent: str) -> str | None:
    parent = expanded(parent, f"{path}: extends")
    is_file = parent.endswith(".toml") or "/" in parent or "\\" in parent
    return os.path.join(os.path.dirname(path), os.path.expanduser(parent)) if is_file else None


def preset_names(packs: Registry) -> list[str]:
    return sorted({*_own_presets(), *(name for pack in packs.all for name in pack.presets)})


def _read(path: str) -> dict[str, Any]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except OSError as error:
        raise PolicyError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise PolicyError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise PolicyError(f"{path}: is not valid TOML: {error}") from None


def preset_contents(packs: Registry, others: Iterable[str] = ()) -> dict[str, list[str]]:
    """The ids of the detectors in each of Interlock's own presets, and in these others."""
    contents = {}
    for name in [*_own_presets(), *others]:
        plan = Plan(packs)
        plan.add_preset(name)
        contents[name] = list(plan._entries)
    return contents


def _own_presets() -> list[str]:
    return sorted(file.removesuffix(".toml") for file in os.listdir(_PRESETS) if file.endswith(".toml"))
