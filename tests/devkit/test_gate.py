import json
from copy import copy
from dataclasses import replace

import pytest

from interlock.devkit.gate.checks import _declaration
from interlock_core.plugins.registry import installed_registry

PATTERN = 'rf"{START}internal{GAP}use{GAP}only{END}"'
FAULTS = {
    "slow": ("latency", "too slow", "patterns=[MARKING], check=_check", "check=_slowly"),
    "backtracking": ("growth", "internal use", "check=_check", 'keywords=["internal use"], check=_backtracking'),
    "quadratic": ("growth", "time is not linear", PATTERN, PATTERN[:-1] + '|internal use(?=.*?\\d)"'),
    "noisy": (
        "false alarms",
        "over the budget",
        "patterns=[MARKING]",
        'patterns=[MARKING, Pattern("please ", ["please"]), Pattern("the (?!tool)", ["the "])]',
    ),
    "lossy": ("prefilter", "keywords miss its own example", '[" internal use "]', '[" confidential "]'),
    "half lossy": ("prefilter", "but its keywords miss that", "{START}internal{GAP}", "{START}(?:internal|staff){GAP}"),
    "sleepy": (
        "latency",
        "too slow when triggered",
        "    for hit in hits:",
        "    __import__('time').sleep(0.2)\n    for hit in hits:",
    ),
    "copycat": (
        "unique ids",
        "'injection' (interlock-pack-injection) and the pack 'trial'",
        "    owasp=",
        '    id="url_scheme",\n    owasp=',
    ),
    "undeclared": ("declaration", "owasp needs ids with their year", "LLM02:2025", "LLM02"),
    "wrong": ("examples", "does not fire", "next year's prices\"", '".lower()[:5]'),
    "broken": ("loading", "cannot be loaded", "from collections.abc", "from no_such_module"),
    "exiting": ("loading", "ended the process", "MARKING = ", "__import__('os')._exit(0)\nMARKING = "),
}
HELPERS = """
import re

def _slowly(value, hits):
    sum(range(100_000))
    yield from (Finding("marked", value, found.span()) for found in MARKING.compiled.finditer(value.text))

def _backtracking(value, hits):
    re.search(r"internal use ?(\\w+\\s?)+!", value.text)
    yield from _check(value, hits)
"""


@pytest.fixture
def pack(interlock, tmp_path):
    assert interlock("new-pack", tmp_path / "trial").returncode == 0
    return tmp_path / "trial"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_pack_is_rejected_for_the_right_reason(interlock, pack, fault):
    check, detail, old, new = FAULTS[fault]
    source = pack / "interlock_trial" / "markings.py"
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new) + HELPERS)
    ran = interlock("gate", pack, "--json")
    (failure,) = [outcome for outcome in json.loads(ran.stdout)["checks"] if not outcome["passed"]]
    assert (ran.returncode, failure["check"]) == (1, check)
    assert detail in failure["detail"]
    assert failure["remedy"]


def test_given_files_count_and_the_summary_is_only_text(interlock, pack, tmp_path):
    row = {"action": "send", "args": {"text": "<b>@kim</b> internal use only"}}
    (tmp_path / "mine.jsonl").write_text(json.dumps(row))
    ran = interlock("gate", pack, tmp_path / "mine.jsonl", "--markdown", "-")
    assert ran.returncode == 1
    assert ran.stdout.startswith("## Interlock gate: trial failed")
    assert "1 false alarms in 1 ordinary" in ran.stdout
    assert not {"<", "@"} & set(ran.stdout)


@pytest.mark.parametrize("name", ["limits", "9lives", "a b"])
def test_new_pack_refuses_a_name_that_would_not_work(interlock, tmp_path, name):
    assert interlock("new-pack", tmp_path / name).returncode == 2
    assert not (tmp_path / name).exists()


def test_new_pack_overwrites_nothing(interlock, pack):
    (pack / "README.md").write_text("mine")
    assert "already exists" in interlock("new-pack", pack).stderr
    assert (pack / "README.md").read_text() == "mine"


def test_bench_names_a_needless_keyword_and_compares(interlock, pack, tmp_path):
    rows = [{"action": "send", "args": {"text": text}} for text in ("internal use only", "internal use", "hi", "ho")]
    lines = "\n".join(map(json.dumps, rows))
    (tmp_path / "before.json").write_text(interlock("bench", "--pack", pack, "-", "--json", stdin=lines).stdout)
    (cost,) = json.loads((tmp_path / "before.json").read_text())["detectors"]
    assert (cost["wake_rate"], cost["fired"], cost["needless_keywords"]) == (0.5, 1, {"internal use": 1})
    shown = interlock("bench", "--preset", "browsing", "--compare", tmp_path / "before.json").stdout
    assert "url_scheme (new)" in shown
    assert "Only in the earlier run: trial_marking." in shown


MATCHER = """
from interlock_core import aho_corasick, hookimpl

@hookimpl
def interlock_matcher():
    def matcher(keywords):
        find = aho_corasick(keywords)
        return lambda text: {}
    return matcher
"""


def outcomes(interlock, pack):
    checks = json.loads(interlock("gate", pack, "--json").stdout)["checks"]
    return {each["check"]: each for each in checks if each["detector"] == "trial_marking"}


def failures(interlock, pack):
    checks = json.loads(interlock("gate", pack, "--json").stdout)["checks"]
    return {each["check"]: each["detail"] for each in checks if not each["passed"]}


@pytest.mark.parametrize(
    ("found", "fault"),
    [
        ("list(find(text))", ""),
        ("[]", "it misses"),
        ("dict(find(text)).items()", "it misses"),
        ("find(text[:65536])", "it misses"),
        ("2 * list(find(text))", "it wrongly reports"),
    ],
)
def test_a_matcher_must_agree_with_the_built_in_one(interlock, pack, found, fault):
    (pack / "interlock_trial" / "__init__.py").write_text("CONTRACT = 1\n" + MATCHER.format(found))
    assert [detail[: len(fault)] for detail in failures(interlock, pack).values()] == [fault] * bool(fault)


def test_a_pack_that_is_used_but_not_declared_is_noted(interlock, pack):
    source = pack / "interlock_trial" / "markings.py"
    uses = "    __import__('interlock_core').without_credentials('')\n    for hit in hits:"
    source.write_text(source.read_text().replace("    for hit in hits:", uses))
    examples = outcomes(interlock, pack)["examples"]
    assert examples["passed"] and "with only the packs that it declares (trial)" in examples["note"]
    source.write_text(source.read_text().replace("    owasp=", '    requires=["secret_redactor"],\n    owasp='))
    assert outcomes(interlock, pack)["examples"]["detail"] == "ok"


WAITING = """
async def _waiting(value, hits):
    await __import__("asyncio").sleep({})
    return [Finding("marked", value, found.span()) for found in MARKING.compiled.finditer(value.text)]
"""


def make_slow(pack, seconds, settings):
    source = pack / "interlock_trial" / "markings.py"
    text = source.read_text().replace("patterns=[MARKING], check=_check", f"check=_waiting, {settings}")
    source.write_text(text + WAITING.format(seconds))


def test_a_slow_detector_within_its_budget_passes(interlock, pack):
    make_slow(pack, 0.02, "budget=0.05")
    found = outcomes(interlock, pack)
    assert [name for name, each in found.items() if not each["passed"]] == []
    assert found["latency"]["detail"].endswith("of 50 ms") and found["growth"]["detail"] == "linear"


@pytest.mark.parametrize(
    ("settings", "fault", "remedy"),
    [
        ("", "states no budget", "budget=0.05"),
        ("patterns=[MARKING], budget=0.005", "over its budget of 5 ms", "larger"),
    ],
)
def test_a_slow_detector_must_state_a_budget_and_keep_it(interlock, pack, settings, fault, remedy):
    make_slow(pack, 0.02, settings)
    (failure,) = [each for each in outcomes(interlock, pack).values() if not each["passed"]]
    assert failure["check"] == "latency" and fault in failure["detail"] and remedy in failure["remedy"]


def test_bench_times_a_slow_detector_on_a_sample_and_against_its_budget(interlock, pack):
    make_slow(pack, 0.001, "budget=1")
    shown = interlock("bench", "--pack", pack).stdout
    assert "A sample of" in shown and "within its budget of 1000 ms" in shown
    row = json.dumps({"action": "send", "args": {"text": "hi"}})
    source = pack / "interlock_trial" / "markings.py"
    source.write_text(source.read_text().replace("budget=1", "budget=0.0001"))
    assert json.loads(interlock("bench", "--pack", pack, "-", "--json", stdin=row).stdout)["detectors"][0][
        "over_budget"
    ]


def test_a_slow_detector_may_not_be_in_a_bundled_preset():
    registry = installed_registry()
    pack = registry.pack("injection")
    quick = next(each for each in pack.detectors if each.id == "url_scheme")
    slow = copy(quick)
    object.__setattr__(slow, "typical", lambda: replace(quick.typical(), budget=0.05))
    assert _declaration(quick, pack, registry).passed
    assert "slow, yet in the bundled preset" in _declaration(slow, pack, registry).detail
