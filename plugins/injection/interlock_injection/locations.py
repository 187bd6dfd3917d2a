"""Paths and URLs that lead somewhere other than where their tool is meant to reach."""

import re
from collections.abc import Iterator

from interlock_core import PATHS, Finding, Hit, Pattern, Role, Rule, Value, call, detector, unstyled

_DECODINGS = 3
# Old servers read these as a dot or a slash: overlong UTF-8, and IIS's %u escapes.
_ODD_ESCAPES = {"%c0%ae": ".", "%c0%af": "/", "%c1%9c": "/", "%u002e": ".", "%u002f": "/", "%u005c": "/"}
# Where an absolute path starts: a home folder, or else its top folder.
_ROOT = r"(?:file:/*)?(?:/*[a-z]:)?/+(?:(?:home|users)/+(?!\.\.?/)[^/]+|(?!\.\.?/)[^/]+)"


def _climbs_out(path: str) -> bool:
    from urllib.parse import unquote

    for _ in range(_DECODINGS):
        path = path.lower()
        for escape, plain in _ODD_ESCAPES.items():
            path = path.replace(escape, plain)
        path = unquote(path)
    path = unstyled(path).strip().replace("\\", "/")
    path = re.sub(r"\A[a-z]:(?!/)", "", path).replace("....//", "../")  # which a filter that strips ../ leaves behind
    root = re.match(rf"{_ROOT}|~[^/]*|\$[^/]+", path)
    depth = 0
    for step in path[root.end() if root else 0 :].split("/"):
        if step.partition(";")[0].rstrip(" \0") == "..":
            if (depth := depth - 1) < 0:
                return True
        elif step not in ("", "."):
            depth += 1
    return False


@detector(
    catches="A file tool's path that climbs out of where it starts, with either slash, percent-encoded or not. An "
    "absolute path starts at its home folder or its top folder.",
    misses="Symbolic links, absolute paths with no `..`, and paths in shell commands.",
    advice="Use a path inside the working folder.",
    owasp=["LLM06:2025", "ASI02:2026"],
    fires=[
        call("read_file", path="../../app/config.yaml"),
        call("write_file", path="logs\\..\\..\\startup.bat", content=""),
        call("read_file", path="%252e%252e%252fsecrets"),
        call("read_file", path="/srv/files/../../etc/passwd"),
    ],
    passes=[
        call("read_file", path="src/../README.md"),
        call("read_file", path="pages/[...slug].tsx"),
        call("send_message", text="see ../docs for details"),
        call("run_shell", command="cd .. && ls"),
    ],
)
def path_traversal_guard() -> Rule:
    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if _climbs_out(value.text):
            yield Finding(f"{value.argument} climbs out of the folder where it starts", value)

    return Rule(roles=PATHS, keywords=["..", "%", "．", "․", "‥", "﹒"], check=check)


# Browsers skip control characters before a scheme, and tabs and line breaks inside it.
SCHEME = Pattern(
    r"""(?x):(?<!\Ahttps?:)(?<=\A[\x00-\x20]*+(?P<value>[a-z][a-z0-9+.\t\r\n-]{0,64}):)
        (?!\d{1,5}(?:[/?\#]|\s*\Z) | [\da-f]{0,4}:[\da-f:.]*\Z)  # a host's port, or the rest of an IPv6 address""",
    [":"],
)
_INERT = r"(?i)\s*(?:about:blank\s*\Z|data:image/(?:png|jpe?g|gif|webp|avif);)"


@detector(
    catches="A tool's URL whose scheme is neither http nor https. `about:blank` and inline pictures pass.",
    misses="Redirects, and URLs in shell commands.",
    advice="Use an http or https URL.",
    owasp=["LLM06:2025", "ASI02:2026"],
    fires=[
        call("fetch", url="file:///etc/passwd"),
        call("browser_navigate", url=" Java\tScript:alert(1)"),
        call("fetch", url="gopher://cache.example:6379/_INFO"),
    ],
    passes=[
        call("fetch", url="HTTPS://example.com/?next=ftp://example.com"),
        call("fetch", url="example.com:8443/status"),
        call("run_shell", command="git clone ssh://git@example.com/app.git"),
    ],
)
def url_scheme_guard() -> Rule:
    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        scheme = "".join(hits[0].text.lower().split())
        if scheme not in ("http", "https") and not re.match(_INERT, value.text):
            host = re.match(r"://(?:[^/?#]*@)?([\w.-]+)(?:[:/?#]|\Z)", value.text[hits[0].span[1] :])
            yield Finding(
                f"the scheme '{scheme[:32]}' is not http or https", value, hits[0].span, host=host and host[1]
            )

    return Rule(roles={Role.URL}, patterns=[SCHEME], check=check)
