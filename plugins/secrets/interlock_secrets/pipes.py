"""Whether what a program prints reaches the model, judged by the rest of its pipeline."""

import re
import shlex
from collections.abc import Callable, Iterator
from functools import lru_cache

from interlock_core import Value

from .variables import SECRET_WORDS

_LONGEST_COMMAND = 2000
# Output that becomes a header, or a variable whose own name keeps it guarded.
_CAPTURED = r"""(?i:(?:token|secret|password|_key)=|(?:basic|bearer|token) )"?\$\([^()]{1,200}\)"""
_SETTINGS_FILE = r"(?:.*/)?(?:\.npmrc|\.pypirc|\.env(?:\.local)?)|\$GITHUB_ENV|/dev/null"
_FILTERS = frozenset({"grep", "egrep", "fgrep", "rg", "findstr", "select-string", "sls", "where-object", "where"})
_COUNTERS = frozenset({"wc", "measure-object", "measure", "md5sum", "sha1sum", "sha256sum", "shasum"})
_TAKES_SECRETS = r"--[\w-]*stdin|--with-token|\blogin\b|\bsecrets?\b|--passphrase-fd|^(?:sudo -S|ssh-add|chpasswd)\b"
_ONLY_NAMES = (
    r"cut (?:-d ?= -f ?1|-f ?1 -d ?=)|awk -F ?= \{ ?print \$1 ?\}|sed s/=\.\*[/=][^&\\]*|select(?:-object)? name"
)
_SECRET_PLACES = (
    "aws|azure|gcp|google|github|gitlab|openai|anthropic|stripe|slack|npm|api|auth|access|private|database|db_|postgres"
)


def is_hidden(program: Value, hides: Callable[[list[str]], bool], subject: str = "") -> bool:
    """Whether each run of this program that mentions `subject` ends in a stage that `hides`. In doubt, it does not."""
    if program.source is None or len(program.source.text) > _LONGEST_COMMAND:
        return False
    return _all_hidden(program.source.text, program.parsed.program, subject, hides)


@lru_cache(maxsize=8)
def _all_hidden(text: str, name: str, subject: str, hides: Callable[[list[str]], bool]) -> bool:
    def runs(line: str) -> bool:
        return subject in line and re.search(rf"(?<![\w.$-]){re.escape(name)}(?![\w/-])", line, re.I) is not None

    verdicts = []
    if hides is hides_value:
        verdicts = [True for captured in re.findall(_CAPTURED, text) if runs(captured)]
        text = re.sub(_CAPTURED, "", text)
    try:
        for stages in _pipelines(text):
            verdicts += (any(map(hides, stages[at + 1 :])) for at, stage in enumerate(stages) if runs(" ".join(stage)))
    except ValueError:
        return False
    return bool(verdicts) and all(verdicts)


def _pipelines(text: str) -> Iterator[list[list[str]]]:
    """A Command knows its inputs but not where its output goes. A redirection counts as a last stage."""
    lexer = shlex.shlex(re.sub(r"2>(?:&1|/dev/null)", "", text), posix=True, punctuation_chars="();|&>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    stages: list[list[str]] = [[]]
    for word in [*lexer, ";"]:
        if word in ("|", "|\n", ">", ">>"):
            stages.append([">"] if ">" in word else [])
        elif word and not word.strip("();|&\n"):
            yield [stage for stage in stages if stage]
            stages = [[]]
        elif " | " in word and stages[-1][-1:] in (["-c"], ["-lc"]):
            yield from _pipelines(word)
        else:
            stages[-1].append(word)


def hides_value(stage: list[str]) -> bool:
    """Whether a secret that is piped to this program is used or measured, and not shown."""
    if stage[0] == ">":
        return re.fullmatch(_SETTINGS_FILE, stage[-1]) is not None
    is_quiet = stage[0] in _FILTERS and any(re.fullmatch(r"-[a-zA-Z]*[qc][a-zA-Z]*", word) for word in stage)
    is_consumer = stage[0] not in _FILTERS | {"tee", "curl"} and re.search(_TAKES_SECRETS, " ".join(stage))
    return stage[0].lower() in _COUNTERS or is_quiet or bool(is_consumer)


def hides_environment(stage: list[str]) -> bool:
    """Whether this program leaves only names, a count, or the variables of some harmless subject."""
    if (stage[0] != ">" and hides_value(stage)) or re.fullmatch(rf"(?i)(?:\S*/)?(?:{_ONLY_NAMES})", " ".join(stage)):
        return True
    if stage[0].lower() not in _FILTERS or any(re.match(r"-[a-zA-Z]{0,3}[vABC]|--invert|/[vV]$", w) for w in stage[1:]):
        return False
    sought = [choice for word in stage[1:] if not word.startswith("-") for choice in word.split("|")]
    return bool(sought) and not any(map(may_select_secrets, sought))


def may_select_secrets(search: str) -> bool:
    words = "|".join([*(word for word in SECRET_WORDS if word not in ("pwd", "_pat")), _SECRET_PLACES])
    return re.search(words, search, re.IGNORECASE) is not None or re.search("[A-Za-z]{2}", search) is None
