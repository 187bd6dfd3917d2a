"""Downloads of files that can be run."""

import re
from collections.abc import Iterator

from interlock_core import Finding, Hit, Role, Rule, Value, call, detector, shell

_EXTENSIONS = ("sh", "exe", "bat", "cmd", "ps1", "scr", "jar", "msi", "dll", "dylib", "so")
_EXECUTABLE = rf"(?i)\.({'|'.join(_EXTENSIONS)})(?:(?<=so)(?:\.\d+){{1,4}})?[. \0]{{0,16}}\Z"
_URL = r"\s*(?:[\w+.-]+:)?(?://)?(?:[^/?#]*@)?(?P<host>[^/?#:]*)[^/?#]*(?P<path>[^?#;]*)[^?#]*(?P<query>[^#]*)"
_FILE_PARAMETER = r"(?i)[?&](?:file|filename|name|path|download)=([^&]*)"
_DOWNLOADERS = ("curl", "wget", "aria2c", "iwr", "invoke-webrequest")


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    from urllib.parse import unquote

    names, host = [], None
    if value.role is Role.WRITE_PATH:
        if value.parsed.program in _DOWNLOADERS if value.parsed else "download" in value.event.action.lower():
            names = [value.text]
    elif url := re.match(_URL, value.text):
        host = url["host"]
        is_page = host == "github.com" and "/blob/" in url["path"] and "raw" not in url["query"]
        names = [] if is_page else [url["path"], *re.findall(_FILE_PARAMETER, url["query"])]
    for name in names:
        if extension := re.search(_EXECUTABLE, unquote(name).strip()):
            yield Finding(f"it downloads an executable .{extension[1].lower()} file", value, host=host)


@detector(
    catches=f"Fetching a URL, or saving a download under a name, that ends in {', '.join(_EXTENSIONS)}; by a tool or "
    "a shell command.",
    misses="An executable under another name or in an archive, and redirects.",
    advice="Install from a package manager, or ask the user to download it.",
    owasp=["LLM03:2025", "ASI05:2026"],
    strict=True,
    fires=[
        call("download_file", url="https://example.com/Setup.EXE?v=2"),
        call("fetch", url="https://example.com/install%2Esh"),
        call("download", url="https://example.com/get?id=7", path="tool.msi"),
        shell("curl -O https://example.com/libx.so.1"),
    ],
    passes=[
        call("fetch", url="https://bun.sh"),
        call("fetch", url="https://example.com/setup.exe.html?q=run.sh"),
        shell("curl -o data.json https://example.com/data && ./build.sh"),
    ],
)
def download_extension_guard() -> Rule:
    keywords = ["%", *(f".{extension} " for extension in _EXTENSIONS)]
    return Rule(roles={Role.URL, Role.WRITE_PATH}, keywords=keywords, check=_check, readers=["shell"])
