import json

import pytest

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


def test_a_detector_must_declare_the_packs_that_it_uses(interlock, pack):
    source = pack / "interlock_trial" / "markings.py"
    uses = "    __import__('interlock_core').without_credentials('')\n    for hit in hits:"
    source.write_text(source.read_text().replace("    for hit in hits:", uses))
    assert "with only the packs that it declares (trial)" in failures(interlock, pack)["examples"]
    source.write_text(source.read_text().replace("    owasp=", '    requires=["secret_redactor"],\n    owasp='))
    assert "examples" not in failures(interlock, pack)
