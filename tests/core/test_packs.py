from types import SimpleNamespace

import pytest

from interlock.policy.plan import Plan
from interlock_core import Decision, Event, Finding, PolicyEngine, PolicyError, Reader, Role, Rule, Verdict, hookimpl
from interlock_core.entry_points import EntryPoint
from interlock_core.packs import Packs, installed_packs

BROKEN = EntryPoint("broken", "no_such_module_anywhere")


def pack(contract=1, **hooks):
    return SimpleNamespace(CONTRACT=contract, **{f"interlock_{name}": hookimpl(hook) for name, hook in hooks.items()})


def engine_from(packs, path):
    plan = Plan(packs)
    plan.add_file(path)
    return plan.engine()


def test_a_pack_with_only_the_inspecting_hook_blocks_once_it_is_named(policy_file):
    packs = Packs({"veto": pack(inspect=lambda event: Decision.block("veto: no"))})
    assert PolicyEngine([], packs=packs).evaluate(Event("x")).verdict is Verdict.ALLOW
    assert engine_from(packs, policy_file('hooks = ["veto"]')).evaluate(Event("x")).reason == "veto: no"


def test_an_observer_sees_every_decision(word_rule):
    seen = []
    packs = Packs({"watch": pack(observe=lambda decision: seen.append(decision.verdict))})
    engine = PolicyEngine([word_rule()], hooks=["watch"], packs=packs)
    for text in "fine", "forbidden":
        engine.evaluate(Event("send", {"text": text}))
    assert seen == [Verdict.ALLOW, Verdict.BLOCK]


@pytest.mark.parametrize("hook", ["inspect", "observe"])
def test_a_hook_that_raises_blocks(hook):
    engine = PolicyEngine([], hooks=["bad"], packs=Packs({"bad": pack(**{hook: lambda event: 1 / 0})}))
    assert engine.evaluate(Event("x")).reason.startswith("bad: the guard failed")


def test_a_broken_pack_that_is_not_used_breaks_nothing(policy_file):
    engine = engine_from(Packs({"broken": BROKEN}), policy_file('add = ["write_action_limiter"]'))
    assert engine.evaluate(Event("x")).verdict is Verdict.ALLOW


def test_a_detector_that_cannot_be_loaded_blocks_and_names_the_pack(policy_file):
    decision = engine_from(Packs({"broken": BROKEN}), policy_file('add = ["theirs"]')).evaluate(Event("x"))
    assert decision.failed
    assert "theirs: the guard failed" in decision.reason
    assert "'broken'" in decision.reason


@pytest.mark.parametrize(
    ("plugin", "cause"), [(pack(2), "CONTRACT is 2"), (pack(detector=lambda: None), "interlock_detector")]
)
def test_another_contract_or_a_misspelt_hook_is_refused(plugin, cause):
    (broken,) = Packs({"odd": plugin}).broken
    assert cause in broken.error


def test_two_claims_to_one_id_name_both_packs():
    theirs = installed_packs().detector("tool_allowlist")
    with pytest.raises(PolicyError, match=r"'copycat' and the pack 'limits'"):
        Packs({"copycat": pack(detectors=lambda: [theirs])}).detector("tool_allowlist")


def test_a_reader_runs_once_only_when_woken_and_only_for_rules_that_ask():
    reads = []

    def read(value, hits):
        reads.append(value.text)
        return [value.derive(word, Role.URL) for word in value.text.split()]

    def rule(id, **settings):
        check = lambda value, hits: [Finding(value.text, value)]  # noqa: E731
        return Rule(id=id, roles={Role.URL}, keywords=["evil"], check=check, verdict=Verdict.ASK, **settings)

    packs = Packs({"split": pack(readers=lambda: [Reader("split", {Role.COMMAND}, read, {Role.URL})])})
    engine = PolicyEngine([rule("a", readers=["split"]), rule("b"), rule("c", readers=["split"])], packs=packs)
    engine.evaluate(Event("sh", {"command": "get good"}))
    decision = engine.evaluate(Event("sh", {"command": "get evil"}))
    assert reads == ["get evil"]
    assert [(finding.detector, finding.detail) for finding in decision.findings] == [("a", "evil"), ("c", "evil")]
