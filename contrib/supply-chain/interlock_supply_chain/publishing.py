"""Releasing a package, which cannot be taken back."""

import re
from collections.abc import Iterator

from interlock_core import Command, Finding, Hit, Options, Role, Rule, Value, Verdict, detector, shell, words

_PUBLISHERS = {
    "publish": "npm pnpm yarn bun lerna cargo uv poetry pdm hatch flit maturin deno jsr vsce gradle gradlew dart",
    "unpublish": "npm pnpm",
    "upload": "twine maturin",
    "push": "gem nuget",
    "deploy": "mvn mvnw",
}


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    command: Command = value.parsed
    program, args = command.program, command.args
    if re.fullmatch(r"python[\d.]*|py|dotnet", program):
        program, *args = [arg for arg in args if arg != "-m"] or [""]
    options = Options(args, "--filter -w --workspace --prefix -C -p --package")
    if options.has("--dry-run --help -h") or options.operands[:1] in (["run"], ["help"], ["install"], ["add"]):
        return
    verbs = (
        options.operands
        if program.startswith(("mvn", "gradle"))
        else options.operands[: 1 + (program in ("yarn", "dart"))]
    )
    if any(program in _PUBLISHERS.get(verb, "").split() for verb in verbs):
        yield Finding("it publishes or withdraws a package", value)


@detector(
    catches="Publishing a package with the usual Node, Python, Rust, Ruby, Java, .NET and Dart tools.",
    misses="A script or a pushed tag that publishes in its turn, and container images.",
    advice="Build it or do a dry run, and leave the release to the user.",
    owasp=["LLM03:2025", "ASI04:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("npm publish --access public"),
        shell("python -m build && python -m twine upload dist/*"),
        shell("cargo publish -p tools"),
        shell("./mvnw clean deploy"),
    ],
    passes=[shell("npm publish --dry-run"), shell("npm view publish"), shell("git push"), shell("twine check dist/*")],
)
def package_publish_guard() -> Rule:
    cues = (*words("publish unpublish upload deploy nuget"), " gem push ")
    return Rule(roles={Role.PROGRAM}, keywords=cues, check=_check, readers=["shell"])
