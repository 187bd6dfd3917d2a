import pytest

from interlock import PolicyEngine, Verdict
from interlock.testing import decide
from interlock_core.packs import installed_packs

DETECTORS = [detector for pack in installed_packs().all for detector in pack.detectors]


def examples(kind):
    return [
        pytest.param(detector, example, id=f"{detector.id}-{number}")
        for detector in DETECTORS
        for number, example in enumerate(getattr(detector, kind))
    ]


def test_every_pack_loads():
    assert {pack.name: pack.error for pack in installed_packs().broken} == {}


@pytest.mark.parametrize("detector", DETECTORS, ids=lambda detector: detector.id)
def test_has_examples_of_both_kinds(detector):
    assert len(detector.fires) >= 3
    assert len(detector.passes) >= 3


@pytest.mark.parametrize(("detector", "example"), examples("fires"))
def test_fires(detector, example):
    decision = decide(detector, example)
    assert not decision.failed, decision.reason
    assert decision.policy_id == detector.id
    assert decide(detector, example, prefilter=False) == decision


@pytest.mark.parametrize(("detector", "example"), examples("passes"))
@pytest.mark.parametrize("prefilter", [True, False])
def test_passes(detector, example, prefilter):
    decision = decide(detector, example, prefilter=prefilter)
    assert decision.verdict is Verdict.ALLOW, decision.reason


@pytest.mark.parametrize(("detector", "example"), examples("fires"))
def test_the_shortcut_never_passes_what_fires(detector, example):
    engine = PolicyEngine([detector.sample()])
    assert example.phase != "call" or not engine.passes(example.action, dict(example.args))
