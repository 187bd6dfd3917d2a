"""Git commands that lose work for good."""

import re
from collections.abc import Callable, Iterator

from interlock_core import (
    Effect,
    Finding,
    Hit,
    Options,
    Pattern,
    Role,
    Rule,
    Value,
    Verdict,
    call,
    detector,
    shell,
    words,
)

from .cues import program_cue
from .git_tools import BRANCH_KEY, FORCING_KEY, FORCING_VALUE, as_command

_MAIN_BRANCHES = frozenset({"main", "master", "trunk", "develop", "production", "prod", "stable", "release"})
_WHOLE_TREE = frozenset({"", ".", "..", "*", "**", "./*", ":", ":/.", ":/*", ":(top)", "$PWD"})
_GLOBAL_VALUES = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"
# For each subcommand, the options that take a value.
_VALUES = {
    "push": "-o --push-option --repo --receive-pack --exec",
    "clean": "-e --exclude",
    "restore": "-s --source",
    "checkout": "-b",
    "switch": "-c --create",
    "stash": "-m --message",
    "update-ref": "-m",
}
_HARMLESS = (
    r"(?:status|diff|log|show|add|commit|grep|blame|fetch|pull|clone|init|config|remote|merge|tag|apply|mv|rev-parse"
    r"|ls-files|stash (?:pop|list|apply|push))(?![^\s;&|)])"
    r"|(?:push|checkout|switch|branch)(?: (?:-[ua]|(?-i:-[bc])|\w[\w./-]{0,99}+)){0,4} ?(?:\Z|[;&|\n])"
)
_HISTORY = r"(?:[/\\](?:objects|refs))?[/\\]?\*?"  # what may follow .git and still mean all of it
_REMOVES_REPOSITORY = Pattern(
    rf"""git(?<=(?<![\w.-])\.git){_HISTORY}(?![^\s;&|)'"])"""
    r"(?:(?<=\b(?:rm|rmdir|rd|ri|del|remove-item|rimraf|trash|rmtree|rmsync)\b[^;&|\n]{1,400})"
    r"|(?=[^;&\n]{0,80}(?:-exec|xargs(?: -0)?) rm\b))",
    words("git"),
)


class _Arguments(Options):
    def has(self, options: str) -> bool:
        """Git accepts any unambiguous beginning of a long option."""
        return any(name.startswith(given) for name in options.split() for given in self.found)

    @property
    def whole_tree(self) -> bool:
        return any(path and path.rstrip("/") in _WHOLE_TREE for path in self.operands)


def _is_main(ref: str) -> bool:
    name = ref.removeprefix("refs/").removeprefix("heads/")
    return name in _MAIN_BRANCHES or name == "*"


def _reset(args: _Arguments) -> str | None:
    return "a hard reset discards uncommitted work" if args.has("--hard") else None


def _clean(args: _Arguments) -> str | None:
    # Not only with -f: clean.requireForce can be switched off.
    return None if args.has("-n --dry-run -i --interactive") else "git clean deletes untracked files"


def _checkout(args: _Arguments) -> str | None:
    if args.has("-p --patch"):
        return None
    if args.whole_tree or args.has("-f --force --discard-changes"):
        return "this checkout discards every uncommitted change"
    if args.has("-B -C --force-create") and len(args.operands) > 1 and _is_main(args.operands[0]):
        return "this overwrites a main branch"
    return None


def _restore(args: _Arguments) -> str | None:
    only_unstages = args.has("-S --staged") and not args.has("-W --worktree")
    if args.whole_tree and not only_unstages and not args.has("-p --patch"):
        return "this restore discards every uncommitted change"
    return None


def _rm(args: _Arguments) -> str | None:
    if args.whole_tree and args.has("-f --force") and not args.has("--cached -n --dry-run"):
        return "this removal discards every uncommitted change"
    return None


def _stash(args: _Arguments) -> str | None:
    return "this drops stashed work" if args.operands[:1] in (["drop"], ["clear"]) else None


def _reflog(args: _Arguments) -> str | None:
    if args.operands[:1] in (["expire"], ["delete"], ["drop"]) and not args.has("-n --dry-run"):
        return "this erases the reflog, from which lost commits are recovered"
    return None


def _branch(args: _Arguments) -> str | None:
    forced = args.has("-D -f --force")
    doomed = args.operands if args.has("-D -d --delete") else args.operands[:1]
    if forced and not args.has("-r --remotes") and any(map(_is_main, doomed)):
        return "this deletes or overwrites a main branch"
    return None


def _update_ref(args: _Arguments) -> str | None:
    if args.has("-d") and any(_is_main(ref) or ref in ("HEAD", "refs/stash") for ref in args.operands[:1]):
        return "this deletes a main branch or the stash"
    return None


def _push(args: _Arguments) -> str | None:
    if args.has("-n --dry-run"):
        return None
    if args.has("--mirror"):
        return "a mirror push overwrites and deletes the remote's branches"
    forced, refspecs = args.has("-f --force-with-lease"), args.operands[1:]
    if forced and not refspecs and not args.has("--tags"):
        return "a forced push that names no branch may overwrite a main one"
    for refspec in refspecs:
        source, colon, target = refspec.removeprefix("+").rpartition(":")
        if _is_main(target) and (args.has("-d --delete --prune") or (colon and not source)):
            return "this push deletes a main branch"
        unknown = target in ("HEAD", "@", "") or target.startswith(("$", "`"))
        if (forced or refspec.startswith("+")) and (unknown or _is_main(target)):
            return f"this forced push {'may overwrite' if unknown else 'overwrites'} a main branch"
    return None


_LOSSES: dict[str, Callable[[_Arguments], str | None]] = {
    "reset": _reset,
    "clean": _clean,
    "checkout": _checkout,
    "switch": _checkout,
    "restore": _restore,
    "rm": _rm,
    "stash": _stash,
    "reflog": _reflog,
    "branch": _branch,
    "update-ref": _update_ref,
    "push": _push,
}


def _loss(line: list[str]) -> str | None:
    outer = Options(line, _GLOBAL_VALUES, stop=True)
    subcommand, *rest = outer.operands or [""]
    if subcommand not in _LOSSES or outer.has("--help"):
        return None
    args = _Arguments(rest, _VALUES.get(subcommand, ""))
    return _LOSSES[subcommand](args) if args.found.keys().isdisjoint(("-h", "--help")) else None


def _deletes_repository(path: Value) -> bool:
    moves = (
        path.parsed.program in ("mv", "move", "move-item") if path.parsed else Effect.DELETES not in path.event.effects
    )
    text = path.text.replace("\\", "/")
    is_scratch = text.startswith(("/tmp/", "/var/tmp/")) and ".." not in text
    return not (moves or is_scratch) and re.search(rf"(?i)(?:\A|/)\.git{_HISTORY}\Z", text) is not None


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    if value.role is Role.PROGRAM:
        loss = _loss(value.parsed.args) if value.parsed.program == "git" else None
    elif value.role is Role.DELETE_PATH:
        loss = "this deletes the repository's whole history" if _deletes_repository(value) else None
    else:
        loss = _loss(as_command(value.event.action, value.holder, _LOSSES))
    if loss:
        yield Finding(loss, value)


@detector(
    catches="Git commands that lose work: a hard reset, a clean, discarding the whole work tree, dropping stashes or "
    "the reflog, and deleting or force-pushing a main branch (main, master, trunk, develop, production, prod, stable, "
    "release). A forced push that names no branch counts, since it may be a main one. Also deleting `.git`, and "
    "Git tools that are given `force` or a hard mode.",
    misses="Git aliases, a main branch of another name, discarding the changes to named files, and a tool that is "
    "forceful by its name alone and is given no branch or remote.",
    advice="Keep the work with git stash or a new branch, push to a named topic branch, or ask the user.",
    owasp=["LLM06:2025", "ASI02:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("git -C web reset --hard origin/main"),
        shell("git clean -xfd"),
        shell("git push origin +HEAD:main"),
        shell("git checkout -- ."),
        shell("rm -rf .git"),
        call("git_push", branch="main", force=True),
    ],
    passes=[
        shell("git clean -nd"),
        shell("rm -f .git/index.lock"),
        call("git_push", branch="fix/login", force=True),
        shell("git reset --soft HEAD~2"),
        shell("git push --force-with-lease origin fix/login"),
        shell("git commit -m 'Explain git reset --hard'"),
    ],
)
def git_history_guard() -> Rule:
    cue = program_cue("git", unless=_HARMLESS)
    return Rule(
        roles={Role.PROGRAM, Role.DELETE_PATH},
        keywords=words("git"),
        check=_check,
        readers={"shell": [cue, _REMOVES_REPOSITORY]},
        triggers={Role.KEY: [FORCING_KEY, BRANCH_KEY], Role.CONTENT: [FORCING_VALUE], Role.OTHER: [FORCING_VALUE]},
    )
