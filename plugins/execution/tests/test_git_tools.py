import pytest

from interlock_core import Event, PolicyEngine, Verdict
from interlock_execution.git import git_history_guard

ASKED = [
    ("bash", {"command": "cd app && rm -rf ./.git/ && git init"}),
    ("bash", {"command": "rm -r '.git/objects'"}),
    ("bash", {"command": "Remove-Item -Recurse -Force .\\.git"}),
    ("bash", {"command": "find . -name .git -exec rm -rf {} +"}),
    ("delete_directory", {"path": "/srv/app/.git"}),
    ("git_push", {"force": True}),
    ("mcp__git__git_push", {"remote": "origin", "branch": "master", "forceWithLease": True}),
    ("git_reset", {"mode": "hard"}),
    ("git_force_push", {"branch": "main"}),
    ("gitHardReset", {"branchName": "fix"}),
    ("gitReset", {"hard": True, "ref": "HEAD~1"}),
    ("git_clean", {"force": True}),
    ("git", {"action": "push", "branch": "main", "force": "true"}),
    ("git_delete_branch", {"name": "main", "force": True}),
]
ALLOWED = [
    ("bash", {"command": "rm -rf .github .gitignore mirror.git /tmp/clone/.git"}),
    ("bash", {"command": "rm -f a; mv .git .git.bak"}),
    ("git_push", {"branch": "main", "force": False}),
    ("git_reset", {"mode": "soft"}),
    ("git_force_push", {"branch": "fix/login"}),
    ("git_checkout", {"branch_name": "main"}),
    ("git_create_branch", {"branch_name": "release"}),
    ("git_clean", {"force": True, "dry_run": True}),
    ("git_commit", {"message": "hard"}),
    ("reset_device", {"mode": "hard", "force": True}),
]


@pytest.mark.parametrize(("action", "args"), ASKED + ALLOWED)
def test_verdict(action, args):
    decision = PolicyEngine([git_history_guard()]).evaluate(Event(action, args))
    assert decision.verdict is (Verdict.ASK if (action, args) in ASKED else Verdict.ALLOW)
