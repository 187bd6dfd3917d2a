"""Data that takes over the program which loads it."""

import re
from collections.abc import Iterator, Mapping

from interlock_core import Finding, Hit, Pattern, Role, Rule, Value, call, detector, shell

from .fields import DATA, is_free_text

_OWASP = ["LLM05:2025", "ASI05:2026"]

PROTOTYPE = Pattern(
    r"""__proto__|constructor(?:(?:\.|/|\]?\[|(?:%5d)?%5b)["']?prototype\b|(?<=\Aconstructor)\Z)""",
    ["__proto__", "constructor"],
)


def _pollutes(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    for hit in hits:
        if hit.text.lower() == "constructor":
            used = isinstance(value.item, Mapping) and "prototype" in value.item
        elif value.role is Role.KEY:
            used = True
        else:  # a path to a property, a form, or a key in text that is not quite JSON
            after = value.text[hit.span[1] : hit.span[1] + 80]
            is_path = not is_free_text(value) and value.key not in ("query", "pattern") and " " not in value.text
            used = is_path or bool(re.match(r"""["']?\s*:\s*\{|(?:[\w.\[\]]|%5[bBdD])+ ?=(?!=)""", after))
        if used:
            yield Finding("a key reaches JavaScript's prototype", value, hit.span)


@detector(
    catches="`__proto__` or `constructor.prototype` as a key or a property path: at any depth, in a JSON string, a "
    "form or a URL.",
    misses="A path whose steps are separate arguments.",
    advice="Leave that key out.",
    owasp=_OWASP,
    fires=[
        call("update_settings", settings={"__proto__": {"admin": True}}),
        call("http_post", url="https://example.com", body='{"constructor": {"prototype": {"admin": true}}}'),
        call("fetch", url="https://example.com/?__proto__[admin]=1"),
        call("set_option", key="a.__proto__.admin", value="1"),
    ],
    passes=[
        call("update_team", constructor="Lotus", prototype=True),
        call("send_message", text="Never merge __proto__ from input."),
        call("grep", pattern="__proto__"),
    ],
)
def prototype_pollution_guard() -> Rule:
    return Rule(roles={*DATA, Role.KEY}, patterns=[PROTOTYPE], check=_pollutes)


_PICKLERS = ("pickle", "cPickle", "_pickle", "cloudpickle", "dill", "marshal", "joblib", "jsonpickle", "shelve")
_PICKLER = f"(?:{'|'.join(_PICKLERS)})"
_LOAD = r"(?:loads?|decode|open|Unpickler)\b"
_CALL = r"(?:[^()]|\([^()]{0,200}+\)){0,200}?"  # the arguments of a call, up to a point
UNSAFE_LOAD = Pattern(
    rf"""\b(?:{_PICKLER}(?:(?:["']\))?\s?\.\s?{_LOAD}|[ ]import[ ][\w, (]{{0,80}}?(?:\b{_LOAD}|\*)"""
    rf"|[ ]as[ ](?P<alias>\w{{1,32}})\b(?=(?s:.){{0,2000}}?\b(?P=alias)\.{_LOAD}))"
    rf"|yaml\.(?:unsafe_load|load(?:_all)?\((?!{_CALL}(?:Safe|Base)Loader))"
    rf"|torch\.load\((?!{_CALL}weights_only\s?=\s?True)|allow_pickle\s?=\s?True"
    r"|(?:read_pickle|unserialize|ObjectInputStream|BinaryFormatter)\s?\(|Marshal\.load)",
    [*_PICKLERS, "yaml.", "torch.load", "allow_pickle", "read_pickle", "unserialize", "ObjectInput", "BinaryFormatter"],
    case_sensitive=True,
)


def _loads(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    if value.parsed == "source":
        yield from (Finding("the code loads data in a way that can run it", value, hit.span) for hit in hits)


@detector(
    catches="Code that loads data with pickle, marshal, shelve, joblib, an unsafe YAML loader, torch.load without "
    "`weights_only`, or their kin in other languages. It cannot tell whose data that is.",
    misses="Scripts on disk, and libraries that unpickle on their own.",
    advice="Load the data with json, yaml.safe_load or safetensors.",
    owasp=_OWASP,
    strict=True,
    fires=[
        call("run_python", code="import pickle\npickle.loads(blob)"),
        call("run_python", code="import pickle as p\np.load(file)"),
        call("sandbox", code="yaml.load(open(name))"),
        shell("python3 -c 'from dill import loads'"),
    ],
    passes=[
        call("run_python", code="pickle.dump(model, file)  # never pickle.load(it)"),
        call("run_python", code="yaml.load(open(name), Loader=yaml.SafeLoader); json.loads(text)"),
        call("send_message", text="pickle.loads(blob) is unsafe"),
    ],
)
def pickle_deser_guard() -> Rule:
    return Rule(roles={Role.CODE}, patterns=[UNSAFE_LOAD], check=_loads, readers=["shell", "source"])
