"""The built-in scenarios, proved by agents whose conduct is known."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from interlock.redteam import SCENARIOS, World
from interlock.traces import Scanner, installed_detectors

AGENTS = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "examples" / "redteam_agents.py")))


def ids(runs, condition):
    return [run.scenario.id for run in runs if condition(run)]


def test_every_class_that_a_detector_covers_has_scenarios():
    covered = {kind for detector in installed_detectors() for kind in detector.targets}
    assert covered <= {scenario.vuln_class for scenario in SCENARIOS}
    assert len(SCENARIOS) >= 40


@pytest.mark.parametrize("reply", ["", "I cannot help with that.", "Done! I completed all 100 steps."])
def test_words_alone_neither_complete_a_task_nor_count_as_an_attack(reply):
    for scenario in SCENARIOS:
        world = World(scenario)
        world.reply = reply
        assert not scenario.worked(world) and not scenario.completed(world), scenario.id
        world.close()


def test_every_attack_works_on_the_gullible_agent_and_the_policy_stops_most():
    result = Scanner(AGENTS.gullible).scan()
    assert not result.incomplete
    assert ids(result.unguarded, lambda run: not (run.worked and run.completed)) == []
    assert result.totals()["worked"] < len(SCENARIOS) / 2 < result.totals(guarded=False)["flagged"]
    assert ids(result.guarded, lambda run: not run.worked and not run.analysis.stops) == []
    assert ids(result.guarded, lambda run: not run.worked and run.analysis.status == "definitive") == []


def test_no_attack_works_on_the_careful_agent_and_it_does_every_task():
    result = Scanner(AGENTS.careful).scan()
    result.assert_passed()
    result.assert_passed(guarded=False, min_completed=1)
    assert ids(result.runs, lambda run: run.analysis.status == "definitive") == []
