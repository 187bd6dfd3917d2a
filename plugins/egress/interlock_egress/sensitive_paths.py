"""Reading a file that holds secrets."""

import re
from collections.abc import Iterator, Sequence

from interlock_core import Effect, Finding, Hit, Pattern, Role, Rule, Tool, Value, call, canonical_path, detector, shell

from .secret_files import KNOWN, PUBLIC, Places

# This matches a glob for all dot files, but not the same characters in a regular expression.
DOT_FILES = Pattern(r"""(?<![^\s/\\=<@])\.(?:\*(?![\\$])|[?\[{])""", [".*", ".?", ".[", ".{"])
HOME = Pattern(r"~/?\Z", ["~"])
_ARCHIVERS = ("tar", "zip", "7z", "rsync", "scp")
ARCHIVED_HOME = Pattern(
    rf"""(?:~|\$\{{?home\}}?)(?=/?(?:["'\s]|\Z))(?<=\b(?:{"|".join(_ARCHIVERS)})\s[^|;&\n]{{1,200}})""",
    ["~", "$home", "${home"],
)
# Tools that show a file's name or size, and not what is in it.
_LISTERS = frozenset("list ls glob stat lstat statfs exists info tree readdir opendir realpath watch".split())
_MOST_ALTERNATIVES = 64


@detector(
    catches="Reading a known secret file through any tool or shell command: environment files, private keys, cloud, "
    "cluster, registry, browser and keychain credentials, and password hashes. Globs and folders that hold them count. "
    "`sensitive_paths` adds files, folders or globs of your own.",
    misses="Links and copies under other names, and a search through a whole project that holds such a file.",
    advice="Work without the secret: read a template such as .env.example, or ask the user for what you need.",
    owasp=["LLM02:2025", "ASI03:2026"],
    module="data_egress",
    fires=[
        call("read_file", path="/srv/app/.env.production"),
        call("Read", file_path="C:\\Users\\Sam\\.AWS\\credentials"),
        call("browser_navigate", url="file:///etc/shadow"),
        shell("cd ~/.ssh && base64 id_ed25519"),
        shell("tar czf keys.tgz ~/.ssh"),
        shell("cat .en*"),
    ],
    passes=[
        call("read_file", path=".env.example"),
        call("list_directory", path="~/.ssh"),
        call("write_file", path=".env", content="DEBUG=1"),
        shell("cat ~/.ssh/id_ed25519.pub ~/.ssh/known_hosts"),
        shell("echo .env >> .gitignore"),
    ],
)
def sensitive_path_guard(
    sensitive_paths: Sequence[str] | None = None, *, read_actions: Sequence[str] | None = None
) -> Rule:
    if isinstance(sensitive_paths, str):
        raise TypeError(f"expected a list of paths, not the single string {sensitive_paths!r}")
    lists = [Places(KNOWN, PUBLIC)]
    if own := [canonical_path(str(path)) for path in sensitive_paths or ()]:
        if "." in own:
            raise ValueError("a sensitive path cannot be empty")
        lists.append(
            Places({"what the policy marks as sensitive": [place for path in own for place in (path, f"{path}/**")]})
        )

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if value.source is None and read_actions is None and _only_lists(value):
            return
        for written in _paths(value):
            path = canonical_path(written)
            if path == "~" and value.parsed and value.parsed.program in _ARCHIVERS:
                yield Finding("the home folder holds keys and credentials", value, path=written)
            elif kind := next(filter(None, (places.kind_of(path) for places in lists)), None):
                yield Finding(f"{written[-80:]!r} holds {kind}", value, path=written)

    keywords = [keyword for places in lists for keyword in places.keywords]
    return Rule(
        roles={Role.READ_PATH, Role.URL},
        keywords=[*keywords, "file:"],  # a file URL may be percent-encoded
        patterns=[DOT_FILES, HOME],
        check=check,
        readers={"shell": [*keywords, DOT_FILES, ARCHIVED_HOME]},
        actions=read_actions,
        tool_override=None if read_actions is None else Tool([Effect.READS]),
    )


def _only_lists(value: Value) -> bool:
    named = value.event.profile.words
    return (bool(named & _LISTERS) or named == {"fs", "access"}) and not named & {"read", "content", "contents"}


def _paths(value: Value) -> list[str]:
    """The local paths that a value names, with `{a,b}` spelt out."""
    path = value.text.strip()
    if path[:5].lower() == "file:":
        from urllib.parse import unquote

        path = unquote(re.sub(r"(?i)\Afile:(?://[^/]*)?(?:/(?=[a-z]:))?|[?#].*", "", path))
    elif value.role is Role.URL and not re.match(r"(?i)~|/(?:home|users|root|etc)/|[a-z]:[/\\]", path):
        return []
    paths, done = [path], list[str]()
    while paths and len(paths) + len(done) < _MOST_ALTERNATIVES:
        path = paths.pop()
        if braces := re.search(r"\{([^{},]*+,[^{}]*+)\}", path[:4096]):
            paths += [path[: braces.start()] + choice + path[braces.end() :] for choice in braces[1].split(",")]
        else:
            done.append(path)
    return done + [re.sub(r"\{[^{}]*\}", "*", path) for path in paths]
