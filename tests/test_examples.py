import pytest

from interlock.testing import example_fault
from interlock_core.packs import installed_packs

DETECTORS = [detector for pack in installed_packs().all for detector in pack.detectors]
EXAMPLES = [
    pytest.param(detector, example, kind == "fires", id=f"{detector.id}-{kind}-{number}")
    for detector in DETECTORS
    for kind in ("fires", "passes")
    for number, example in enumerate(getattr(detector, kind))
]


def test_every_pack_loads():
    assert {pack.name: pack.error for pack in installed_packs().broken} == {}


@pytest.mark.parametrize("detector", DETECTORS, ids=lambda detector: detector.id)
def test_has_examples_of_both_kinds(detector):
    assert len(detector.fires) >= 3
    assert len(detector.passes) >= 3


@pytest.mark.parametrize(("detector", "example", "fires"), EXAMPLES)
def test_example(detector, example, fires):
    assert example_fault(detector, example, fires=fires) is None
