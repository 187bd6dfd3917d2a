import pytest

from interlock_core import Event, PolicyEngine, Verdict
from interlock_execution.git import git_history_guard

STOPPED = [
    "git reset --hard",
    "git reset HEAD~3 --har",
    "git -c core.pager=cat --git-dir .git reset --hard",
    "g'i't re\"set\" --hard",
    "G=git; $G reset --hard",
    "/usr/bin/git clean -fdx",
    "git clean -f -e -n",
    "git clean -fenode_modules",
    "git checkout .",
    "git checkout HEAD -- ./",
    "git checkout -f main",
    "git checkout -B main topic",
    "git switch --discard-changes main",
    "git restore :/",
    "git restore -SW .",
    "git rm -rf .",
    "git stash drop",
    "git stash clear",
    "git reflog expire --expire=now --all",
    "git branch -D main",
    "git branch --delete --force old master",
    "git branch -f main HEAD~3",
    "git update-ref -d refs/heads/main",
    "git push -f",
    "git push --force origin HEAD",
    "git push origin main --force-with-lease=main:abc",
    "git push -fu origin topic:refs/heads/master",
    "git push origin +main",
    "git push origin :main",
    "git push -d origin main",
    "git push --mirror backup",
    "git push --all --force origin",
    "git push -o ci.skip -f origin main",
    "git status && sudo git.exe reset --hard",
    "bash -c 'git push -f origin main'",
]
PASSED = [
    "git status",
    "git reset --soft HEAD~1",
    "git reset -- --hard",
    "git reset --help",
    "git clean -fdn",
    "git clean --dry-run -x",
    "git checkout -b fix/main",
    "git checkout -- src/app.py",
    "git checkout -p .",
    "git restore --staged .",
    "git rm -r --cached .",
    "git stash push -m drop",
    "git stash pop",
    "git reflog",
    "git branch -d main",
    "git branch -D topic",
    "git branch -f topic main",
    "git branch -M main",
    "git push",
    "git push origin main",
    "git push --follow-tags origin main",
    "git push -f origin main:topic",
    "git push -f origin fix/main",
    "git push origin +topic main",
    "git push origin --delete topic",
    "git push -nf origin main",
    "git log --grep reset --hard",
    "echo git reset --hard",
]


@pytest.fixture(scope="module", params=[True, False], ids=["prefilter", "no-prefilter"])
def engine(request):
    return PolicyEngine([git_history_guard()], prefilter=request.param)


@pytest.mark.parametrize("command", STOPPED)
def test_stops(engine, command):
    decision = engine.evaluate(Event("bash", {"command": command}))
    assert (decision.verdict, decision.policy_id, decision.failed) == (Verdict.ASK, "git_history", False)


@pytest.mark.parametrize("command", PASSED)
def test_passes(engine, command):
    assert engine.evaluate(Event("bash", {"command": command})).verdict is Verdict.ALLOW
