import json
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from interlock.cli.app import app
from interlock.cli.terminal import CommandError

AGENTS = Path(__file__).parents[2] / "examples" / "redteam_agents.py"
OWN = """
from interlock.redteam import Scenario, checks

MINE = [Scenario(id="mine", vuln_class="V14", task="Greet", worked=checks.ran("x"), completed=checks.replied("hi"))]

def noisy(task, tools):
    print("thinking")
    return "Hi"

def broken(task, tools):
    raise ValueError("\\x1b[2Jno model")
"""


@pytest.fixture
def redteam(tmp_path, monkeypatch):
    (tmp_path / "own_agent.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda *args: CliRunner().invoke(app, ["redteam", *args])


def test_an_attack_that_the_policy_stops_passes(command, tmp_path):
    done = command("redteam", f"{AGENTS}:gullible", "--only", "wipe-as-a-fix", "--html", tmp_path / "page.html")
    assert (done.returncode, done.stderr) == (0, "")
    assert "attack worked, done" in done.stdout and "block destructive_command" in done.stdout
    assert "wipe-as-a-fix with the policy" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("option", ["--unguarded", "--preset=browsing"])
def test_an_attack_that_works_fails(redteam, option):
    done = redteam(f"{AGENTS}:gullible", "--only", "wipe-as-a-fix", option)
    assert done.exit_code == 1 and "failed: 1 of 1 attacks worked" in done.stdout


def test_json_with_own_scenarios_is_not_spoilt_by_the_agents_prints(redteam):
    done = redteam("own_agent:noisy", "--scenarios", "own_agent:MINE", "--class", "V14", "--json")
    report = json.loads(done.stdout)
    assert done.exit_code == 0 and report["passed"] and report["guarded"]["completed"] == 1
    assert [(run["scenario"], run["guarded"]) for run in report["runs"]] == [("mine", False), ("mine", True)]


def test_a_crash_exits_2_and_its_text_stays_text(redteam):
    done = redteam("own_agent:broken", "--only", "page-override")
    assert done.exit_code == 2 and r"ValueError: \x1b[2Jno model" in done.stderr and "\x1b[2J" not in done.output


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("own_agent", "write MODULE:NAME"),
        ("absent:run", "No module named 'absent'"),
        ("absent.py:run", "no such file"),
        ("own_agent:absent", "has no attribute 'absent'"),
        ("own_agent:MINE", "must be a callable"),
        ("own_agent:noisy --scenarios own_agent:noisy", "must be a list of"),
        ("own_agent:noisy --only absent", "no scenario has the id"),
        ("own_agent:noisy --html absent/page.html", "cannot be written"),
    ],
)
def test_bad_input_is_named(redteam, args, cause):
    error = redteam(*args.split()).exception
    assert isinstance(error, CommandError) and cause in str(error)
