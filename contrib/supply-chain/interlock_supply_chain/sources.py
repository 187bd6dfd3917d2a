"""Where packages come from."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from interlock_core import Finding, Hit, Role, Rule, Value, Verdict, detector, shell

from .installs import CUES, install_of
from .popular import NEIGHBOURS, POPULAR

_SHORTEST = 5  # shorter names have too many honest neighbours
_LONGEST = 60
# Each ecosystem's own index, by its registrable domain.
_OFFICIAL = (
    "pypi.org",
    "pythonhosted.org",
    "pytorch.org",
    "npmjs.org",
    "npmjs.com",
    "yarnpkg.com",
    "crates.io",
    "rubygems.org",
)
_REMOTE = r"(?i)(?:[a-z+]{2,12}://(?:[^/@\s]{0,200}@)?|git@)(?P<host>[\w.-]{1,255})"
_FORGE_SHORTHAND = r"(?:(?P<forge>github|gitlab|bitbucket):)?[\w-]+/[\w.-]+(?:#.*)?"


@cache
def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _imitated(spec: str, ecosystem: str) -> str | None:
    """The popular package that this one is a slip of the finger away from."""
    name = re.split(r"[\[=<>!~@; ]", spec[:_LONGEST].lower(), maxsplit=1)[0]
    name = re.sub(r"[_.]", "-", name) if ecosystem in ("python", "rust") else name
    popular = _names(POPULAR[ecosystem])
    if name in popular or name in _names(NEIGHBOURS[ecosystem]) or "/" in name:
        return None
    return next((real for real in sorted(popular) if len(real) >= _SHORTEST and _is_slip(name, real)), None)


def _is_slip(name: str, real: str) -> bool:
    """One letter added, dropped, changed or swapped; or the same words joined or ordered otherwise."""
    if abs(len(name) - len(real)) > 2:
        return False
    if re.sub(r"[\W_]", "", name) == re.sub(r"[\W_]", "", real) or sorted(name.split("-")) == sorted(real.split("-")):
        return True
    at = next(
        (at for at, (one, other) in enumerate(zip(name, real, strict=False)) if one != other), min(len(name), len(real))
    )
    name, real = name[at:], real[at:]
    return name[1:] in (real, real[1:]) or name == real[1:] or name[1::-1] + name[2:] == real


@detector(
    catches="Installing or running a package whose name is one slip from a popular Python, Node, Rust or Ruby one.",
    misses="Imitations of packages that are not on its list or have short names, and names in a requirements file.",
    advice="Check the package's name.",
    owasp=["LLM03:2025", "ASI04:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("pip install reqeusts==2.31"),
        shell("python3 -m pip install -U numpy dateutil-python"),
        shell("npm i -D crossenv"),
        shell("cd web && yarn add loadash@4"),
        shell("cargo add serde_jsom"),
    ],
    passes=[
        shell("pip install Requests typing_extensions 'pydantic[email]>=2'"),
        shell("npm install preact @types/react"),
        shell("pip uninstall reqeusts"),
        shell("pip install scapy -r requirements.txt"),
    ],
)
def typosquat_guard() -> Rule:
    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if install := install_of(value.parsed):
            for spec in install.packages:
                if real := _imitated(spec, install.ecosystem):
                    yield Finding(f"{spec[:_LONGEST]!r} is one slip away from the popular package {real!r}", value)

    return Rule(roles={Role.PROGRAM}, keywords=CUES, check=check, readers=["shell"])


@detector(
    catches="Installing from a URL, a Git repository, or an index other than the ecosystem's own and `trusted_hosts`; "
    "and setting such an index as the default.",
    misses="Indexes named in configuration files, lock files or the environment.",
    advice="Install the released package from the usual index, or ask the user.",
    owasp=["LLM03:2025", "ASI04:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("pip install --extra-index-url https://packages.example/simple tools"),
        shell("uv pip install 'tools @ git+https://git.example/tools.git'"),
        shell("npm install someone/tools#main"),
        shell("npm config set registry https://packages.example"),
    ],
    passes=[
        shell("pip install -e ./plugins/tools dist/tools-1.0.tar.gz"),
        shell("npm install @scope/tools ../shared"),
        shell("pip install -i http://localhost:3141/simple tools"),
        shell("git remote add origin https://git.example/tools.git"),
    ],
)
def package_source_guard(trusted_hosts: Sequence[str] = ()) -> Rule:
    if isinstance(trusted_hosts, str):
        raise TypeError(f"expected a list of hosts, not the single string {trusted_hosts!r}")
    trusted = tuple(f".{host.lower()}" for host in (*_OFFICIAL, "localhost", *trusted_hosts))

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if install := install_of(value.parsed):
            for source in *install.indexes, *install.packages:
                host = _host_of(source, install.ecosystem)
                if host and host != "127.0.0.1" and not f".{host}".endswith(trusted):
                    yield Finding(f"it installs from {host}", value, host=host)

    return Rule(roles={Role.PROGRAM}, keywords=CUES, check=check, readers=["shell"])


def _host_of(source: str, ecosystem: str) -> str | None:
    if remote := re.search(_REMOTE, source):
        return remote["host"].lower()
    shorthand = re.fullmatch(_FORGE_SHORTHAND, source) if ecosystem == "node" and not source.endswith(".tgz") else None
    return shorthand and {"gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}.get(shorthand["forge"], "github.com")
