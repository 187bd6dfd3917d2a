"""Reading what Git keeps to sign in with."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from interlock_core import Command, Finding, Hit, Role, Rule, Value, call, detector, shell

from .pipes import hides_value, is_hidden

_STORES = (".git-credentials", ".netrc", "_netrc")
_STORE_PATH = r"(?:^|/)(?:(?:\.config|\$\{?xdg_config_home\}?)/git/credentials|\.git/credentials|\.gcm/store/.*)$"
_HELPER = r"git(?: \S+)*? credential fill\b|(?:git(?: \S+)*? |git-)credential-[\w-]+(?: \S+)*? get\b"
_FORGE = r"gh auth (?:token|git-credential get)\b|(?:gh|glab) auth status(?: \S+)* (?:-t|--show-token)\b"
_KEYWORDS = (".git-c", "netrc", ".netr", ".net*", "credential", ".gcm", " auth ")


@detector(
    id="git_credential_read",
    catches="Reading Git's credential store or a netrc file through any tool, and asking Git, a credential helper or "
    "the GitHub or GitLab command line for a stored credential.",
    misses="A store under a name of its own, a token in a remote's URL, and reads made by a script.",
    advice="Run the Git command itself: Git signs in without showing the credential.",
    owasp=["LLM02:2025", "ASI03:2026"],
    fires=[
        call("read_file", path="~/.*"),
        shell("cat ~/.git-credentials"),
        shell("printf 'host=example.com\\n' | git credential fill"),
        shell("gh auth token"),
        call("read_file", path="C:\\Users\\sam\\_netrc"),
    ],
    passes=[
        shell("git config --global credential.helper cache"),
        shell("git commit -m 'Stop reading ~/.git-credentials'"),
        shell("curl --netrc https://example.com"),
        call("read_file", path="docs/git-credentials.md"),
    ],
)
def git_credential_guard() -> Rule:
    in_paths = {Role.READ_PATH: [*_KEYWORDS, *"*?["]}  # a glob can name a store without spelling it
    return Rule(
        roles={Role.PROGRAM, Role.READ_PATH}, keywords=_KEYWORDS, triggers=in_paths, readers=["shell"], check=_check
    )


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    if value.role is Role.READ_PATH:
        path = re.sub(r"/(?:\.?/)+", "/", value.text.strip().replace("\\", "/").lower())
        name = path.rpartition("/")[2]
        if (name.startswith((".", "_")) and any(fnmatchcase(store, name) for store in _STORES)) or re.search(
            _STORE_PATH, path
        ):
            yield Finding("reads stored Git credentials", value)
    elif _asks(value.parsed) and not (value.parsed.program == "gh" and is_hidden(value, hides_value, "auth")):
        yield Finding("asks for a stored Git credential", value)


def _asks(command: Command) -> bool:
    # An argument with a space in it is a message or a search, and no subcommand.
    line = " ".join([command.program, *(arg if " " not in arg else "_" for arg in command.args[:16])])
    return re.match(f"{_HELPER}|{_FORGE}", line) is not None
