"""Whether what a program prints reaches the model, judged by the rest of its pipeline."""

import re
from collections.abc import Callable, Sequence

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


def is_hidden(program: Value, hides: Callable[[Sequence[str]], bool], subject: str = "") -> bool:
    """Whether all that this program prints about `subject` goes into a later stage that `hides` it."""
    if program.source is None or len(text := program.source.text) > _LONGEST_COMMAND:
        return False
    if hides is hides_value and "$(" in text:  # It is hidden if it runs only inside a harmless substitution.
        run = rf"(?<![\w.$-])(?i:{re.escape(program.parsed.program)})(?![\w/-])(?s:.*){re.escape(subject)}"
        if re.search(run, text) and not re.search(run, re.sub(_CAPTURED, "", text)):
            return True
    stages = [program.parsed]
    for stage in stages:  # The list grows as the output is followed down the pipeline.
        if stage.output_file is not None and hides([">", stage.output_file]):
            continue
        if not stage.piped_to:
            return False
        stages += [each for each in stage.piped_to if each not in stages and not hides(each.words or [""])]
    return True


def hides_value(stage: Sequence[str]) -> bool:
    """Whether a secret that is piped to this program is used or measured, and not shown."""
    if stage[0] == ">":
        return re.fullmatch(_SETTINGS_FILE, stage[-1]) is not None
    is_quiet = stage[0] in _FILTERS and any(re.fullmatch(r"-[a-zA-Z]*[qc][a-zA-Z]*", word) for word in stage)
    is_consumer = stage[0] not in _FILTERS | {"tee", "curl"} and re.search(_TAKES_SECRETS, " ".join(stage))
    return stage[0].lower() in _COUNTERS or is_quiet or bool(is_consumer)


def hides_environment(stage: Sequence[str]) -> bool:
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
