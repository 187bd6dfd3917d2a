"""The shell reader: from a command line or a script to the programs it runs and what they touch."""

from string import ascii_lowercase

from interlock_core import Hit, Pattern, Reader, Role, Value, words

# A command is parsed when a rule's keyword is in it. These patterns also have it parsed when a keyword may be hidden,
# as by a variable, a brace expansion or an escape.
_COMMAND_POSITION = (
    r"(?:^|[;&|\n{]|(?<![\w.\])])\(|\b(?:sudo|doas|env|exec|eval|command|nohup|time|xargs|then|do|else)\s|sh\s+-\w*c\s)"
    r"""[ \t]{0,16}["']?[\w/.'"]{0,32}"""
)
# $1 is everywhere in awk programs, so it counts only inside a word, where it may stand for nothing.
_EXPANSIONS = ["`", *(f"${opening}" for opening in "{(@*_" + ascii_lowercase)]
_DISGUISES = (
    Pattern(
        rf"""[$`](?<={_COMMAND_POSITION}.)(?=[a-z_{{(@*]|(?<=`)\w)(?!\{{?\w{{1,64}}+\}}?"?(?:/|\s=))""", _EXPANSIONS
    ),
    Pattern(
        r"(?:[a-z]\{|\}[a-z]|\{,|,\})(?<=(?:^|[;&|\n]|sudo)[ \t]{0,16}[\w/{},-]{1,64})",
        ["{,", ",}", *(pair for letter in ascii_lowercase for pair in (f"{letter}{{", f"}}{letter}"))],
    ),
    Pattern(r"[a-z]\$\d", [f"{letter}$" for letter in ascii_lowercase]),
    Pattern(r"\$'[^']{0,256}?\\[xuU0-7]", ["$'"]),
    Pattern(
        r"\|&?\s{0,16}(?:sudo\s[^|\n]{0,64}?)?(?:/\S{0,32}/)?(?:ba|z|da|k|a)?sh\b",
        ["|&", *(f"|{gap}{word}" for gap in ("", " ") for word in "sudo / sh bash zsh dash ksh ash".split())],
    ),
    Pattern(r"(?:powershell|pwsh)\b[^\n]{0,256}?\s[-/]e\w{0,13}\s+\S{8}", words("powershell pwsh")),
)


def _read(value: Value, hits: list[Hit]) -> list[Value]:
    from .session import read  # most processes never parse a command

    return read(value)


READER = Reader(
    "shell",
    reads=frozenset({Role.COMMAND, Role.CODE}),
    read=_read,
    yields=frozenset({Role.PROGRAM, Role.READ_PATH, Role.WRITE_PATH, Role.DELETE_PATH, Role.URL, Role.CODE, Role.SQL}),
    patterns=_DISGUISES,
)
