import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from types import ModuleType, SimpleNamespace

import pytest

from interlock.policy.plan import Plan
from interlock.stores.sqlite import SqliteStore
from interlock_core import Decision, Event, Finding, PolicyEngine, PolicyError, Reader, Role, Rule, Verdict, hookimpl
from interlock_core.plugins.entry_points import EntryPoint
from interlock_core.plugins.registry import Registry, installed_registry

BROKEN = EntryPoint("broken", "no_such_module_anywhere")


def pack(contract=1, **hooks):
    return SimpleNamespace(CONTRACT=contract, **{f"interlock_{name}": hookimpl(hook) for name, hook in hooks.items()})


def engine_from(packs, path):
    plan = Plan(packs)
    plan.add_file(path)
    return plan.engine()


def test_a_pack_with_only_the_inspecting_hook_blocks_once_it_is_named(policy_file):
    packs = Registry({"veto": pack(inspect=lambda event: Decision.block("veto: no"))})
    assert PolicyEngine([], registry=packs).evaluate(Event("x")).verdict is Verdict.ALLOW
    assert engine_from(packs, policy_file('hooks = ["veto"]')).evaluate(Event("x")).reason == "veto: no"


def test_an_observer_sees_every_decision(word_rule):
    seen = []
    packs = Registry({"watch": pack(observe=lambda decision: seen.append(decision.verdict))})
    engine = PolicyEngine([word_rule()], hooks=["watch"], registry=packs)
    for text in "fine", "forbidden":
        engine.evaluate(Event("send", {"text": text}))
    assert seen == [Verdict.ALLOW, Verdict.BLOCK]


@pytest.mark.parametrize("hook", ["inspect", "observe"])
def test_a_hook_that_raises_blocks(hook):
    engine = PolicyEngine([], hooks=["bad"], registry=Registry({"bad": pack(**{hook: lambda event: 1 / 0})}))
    assert engine.evaluate(Event("x")).reason.startswith("bad: the guard failed")


def test_a_broken_pack_that_is_not_used_breaks_nothing(policy_file):
    engine = engine_from(Registry({"broken": BROKEN}), policy_file('add = ["write_action_limiter"]'))
    assert engine.evaluate(Event("x")).verdict is Verdict.ALLOW


def test_a_detector_that_cannot_be_loaded_blocks_and_names_the_pack(policy_file):
    decision = engine_from(Registry({"broken": BROKEN}), policy_file('add = ["theirs"]')).evaluate(Event("x"))
    assert decision.failed
    assert "theirs: the guard failed" in decision.reason
    assert "'broken'" in decision.reason


@pytest.mark.parametrize(
    ("plugin", "cause"), [(pack(2), "CONTRACT is 2"), (pack(detector=lambda: None), "interlock_detector")]
)
def test_another_contract_or_a_misspelt_hook_is_refused(plugin, cause):
    (broken,) = Registry({"odd": plugin}).broken
    assert cause in broken.error


def test_two_claims_to_one_id_name_both_packs():
    theirs = installed_registry().detector("tool_allowlist")
    with pytest.raises(PolicyError, match=r"'copycat' and the pack 'limits'"):
        Registry({"copycat": pack(detectors=lambda: [theirs])}).detector("tool_allowlist")


def test_a_reader_runs_once_only_when_woken_and_only_for_rules_that_ask():
    reads = []

    def read(value, hits):
        reads.append(value.text)
        return [value.derive(word, Role.URL) for word in value.text.split()]

    def rule(id, **settings):
        check = lambda value, hits: [Finding(value.text, value)]  # noqa: E731
        return Rule(id=id, roles={Role.URL}, keywords=["evil"], check=check, verdict=Verdict.ASK, **settings)

    packs = Registry({"split": pack(readers=lambda: [Reader("split", {Role.COMMAND}, read, {Role.URL})])})
    engine = PolicyEngine([rule("a", readers=["split"]), rule("b"), rule("c", readers=["split"])], registry=packs)
    engine.evaluate(Event("sh", {"command": "get good"}))
    decision = engine.evaluate(Event("sh", {"command": "get evil"}))
    assert reads == ["get evil"]
    assert [(finding.detector, finding.detail) for finding in decision.findings] == [("a", "evil"), ("c", "evil")]


def test_each_triggered_rule_is_called_through_pluggy(word_rule):
    @hookimpl(wrapper=True)
    def note(rule):
        called.append(rule.id)
        return (yield)

    called, rules = [], [word_rule("one", verdict=Verdict.ASK), replace(word_rule("two"), id="other")]
    registry = Registry({"timer": wrapping(note)})
    engine = PolicyEngine(rules, hooks=["timer"], registry=registry)
    for text in "quiet", "one", "one two":
        engine.evaluate(Event("send", {"text": text}))
    assert called == ["word", "word", "other"]


def wrapping(hook):
    module = ModuleType("wrapping")
    vars(module).update(CONTRACT=1, interlock_inspect=hook)
    return module


def test_a_matcher_runs_only_when_chosen(word_rule):
    registry = Registry({"blind": pack(matcher=lambda: lambda keywords: lambda text: ())})
    for matcher, verdict in (None, Verdict.BLOCK), ("blind", Verdict.ALLOW):
        engine = PolicyEngine([word_rule()], registry=registry, matcher=matcher)
        assert engine.evaluate(Event("send", {"text": "forbidden"})).verdict is verdict


def test_a_policy_that_lacks_a_requirement_does_not_load(word_rule, tmp_path):
    with pytest.raises(PolicyError, match=r"word needs the detector 'secret_redactor'.*leaves out .*secrets"):
        PolicyEngine([word_rule(requires=["secret_redactor"])], registry=Registry(only=["limits"]))
    registry = Registry(only=["execution", "provenance", "prompt"])
    with closing(SqliteStore(tmp_path / "s.db")) as store, pytest.raises(PolicyError, match="masks a credential"):
        PolicyEngine([registry.detector("origin")()], registry=registry, store=store)


def test_a_file_in_the_working_folder_does_not_replace_a_pack(tmp_path):
    (tmp_path / "interlock_limits.py").write_text("open('ran', 'w')\nCONTRACT = 1")
    program = "from interlock.detectors import tool_denylist"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert not (tmp_path / "ran").exists()
