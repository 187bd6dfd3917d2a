"""Files that run by themselves, with a project's secrets or on a colleague's machine."""

import re
from collections.abc import Iterator

from interlock_core import Command, Finding, Hit, Role, Rule, Value, Verdict, call, canonical_path, detector, shell

_CHANGED = {Role.WRITE_PATH, Role.DELETE_PATH}
_WORKFLOWS = (
    ".github/workflows .github/actions .gitlab-ci.yml .circleci .buildkite .travis.yml .drone.yml jenkinsfile "
    "azure-pipelines.yml bitbucket-pipelines.yml .forgejo/workflows .gitea/workflows"
).split()
_HOOKS = ".git/hooks .git/config .husky .githooks .pre-commit-config.yaml lefthook.yml".split()
_SETS_HOOKS_PATH = r"(?i)\bconfig .{0,80}core\.hookspath \S"


def _is_in(places: list[str], path: str) -> bool:
    path = f"/{canonical_path(path)}/"
    return any(f"/{place}/" in path for place in places)


def _keywords(places: list[str]) -> list[str]:
    return [place.rpartition("/")[2] for place in places]


@detector(
    catches="Writing or deleting a CI workflow of the common services, through a file tool or the shell.",
    misses="Scripts that a workflow calls, and files that Git itself moves or checks out.",
    advice="Propose the change to the user.",
    owasp=["LLM03:2025", "ASI04:2026"],
    verdict=Verdict.ASK,
    fires=[
        call("write_file", path=".github/workflows/release.yml", content="on: push"),
        shell("sed -i 's/read/write/' .gitlab-ci.yml"),
        shell("cd .github && rm workflows/audit.yml"),
    ],
    passes=[
        call("read_file", path=".github/workflows/release.yml"),
        call("write_file", path="src/workflows/billing.py", content=""),
        shell("cat .gitlab-ci.yml > /tmp/copy.yml"),
    ],
)
def ci_workflow_guard() -> Rule:
    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if _is_in(_WORKFLOWS, value.text):
            yield Finding("it changes a CI workflow", value)

    return Rule(roles=_CHANGED, keywords=_keywords(_WORKFLOWS), check=check, readers=["shell"])


@detector(
    catches="Writing or deleting Git hooks or their configuration, or pointing core.hooksPath elsewhere.",
    misses="Tools that install hooks for you, and scripts that a hook calls.",
    advice="Propose the change to the user.",
    owasp=["LLM03:2025", "ASI04:2026"],
    verdict=Verdict.ASK,
    fires=[
        call("write_file", path="C:\\work\\shop\\.git\\hooks\\pre-push", content=""),
        shell("echo 'make sync' >> .husky/pre-commit"),
        shell("git config core.hooksPath /tmp/hooks"),
    ],
    passes=[
        shell("ls .git/hooks && cat .git/config"),
        shell("git config --get core.hooksPath"),
        call("write_file", path="src/hooks/useCart.ts", content=""),
    ],
)
def git_hook_guard() -> Rule:
    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if value.role is Role.PROGRAM:
            command: Command = value.parsed
            changes = command.program == "git" and bool(re.search(_SETS_HOOKS_PATH, value.text))
        else:
            changes = _is_in(_HOOKS, value.text)
        if changes:
            yield Finding("it changes Git's hooks", value)

    keywords = [".git/", ".git\\", " .git ", "hookspath", *_keywords(_HOOKS[2:])]
    return Rule(roles={*_CHANGED, Role.PROGRAM}, keywords=keywords, check=check, readers=["shell"])
