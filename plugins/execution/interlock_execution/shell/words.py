"""From a word as it is written to the arguments it stands for: quotes, escapes, variables and braces."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .invocation import Invocation
from .output import decode_escapes, printed

if TYPE_CHECKING:
    from .session import Session

# Unicode's noncharacters stand for the spaces and braces that still have meaning once quotes are gone.
_SPLIT, _OPEN, _OR, _CLOSE = "\ufdd0\ufdd1\ufdd2\ufdd3"
_ACTIVE = {"{": _OPEN, ",": _OR, "}": _CLOSE}
_INERT = str.maketrans({mark: plain for plain, mark in _ACTIVE.items()})
_MARKS = re.compile("[\ufdd0-\ufdd3]")
_CHOICE = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*+){_CLOSE}").search

_POSIX_RUN = re.compile(r"""[^\s'"\\$`;&|<>(){},]*""").match
_WINDOWS_RUN = re.compile(r"""[^\s'"^$`;&|<>(){},%]*""").match
_QUOTED_RUN = re.compile(r"""[^"\\$`%}]*""").match
_ANSI_C = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL).match
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL).match
_VARIABLE = re.compile(r"\$(\{)?((?i:env:)(?=[A-Za-z]{2}))?([A-Za-z_]\w*|\d|[@*])(?(1)(?:\[[@*]\])?)").match
_PERCENT = re.compile(r"%([A-Za-z_][\w()]{0,63})%").match
_OPERATOR = re.compile(r":?[-=?+]|").match


class Words:
    """Expands the words of one script. The commands whose output they take in gather in `inputs`."""

    def __init__(self, text: str, session: Session, *, windows: bool = False) -> None:
        self.text = text if text.isascii() else _MARKS.sub("?", text)
        self.session, self.windows = session, windows
        self.inputs: list[Invocation] = []

    def substitution(self, at: int) -> tuple[list[Invocation], int]:
        """Read the commands after the parenthesis at this offset. Gives them, and the offset after its partner."""
        raise NotImplementedError

    def word(self, at: int, end: int, *, split: bool = True) -> tuple[list[str], int]:
        """The arguments that the word at this offset stands for, and the offset after it."""
        text, windows = self.text, self.windows
        run, parts, start = _WINDOWS_RUN if windows else _POSIX_RUN, [], at
        while at < end:
            plain = run(text, at, end)
            assert plain is not None
            parts.append(plain[0])
            if (at := plain.end()) == end:
                break
            char, part = text[at], ""
            if char == "'" and (close := text.find("'", at + 1, end)) > 0:
                part, at = text[at + 1 : close], close + 1
            elif char == '"' and text.find('"', at + 1, end) > 0:
                part, at = self.interpolate(at + 1, end, '"')
            elif char in "'\"":  # never closed, so it hides nothing
                at += 1
            elif char in ("`^" if windows else "\\"):
                part, at = text[at + 1 : at + 2].strip("\n"), at + 2
            elif char == "$" and (quoted := _ANSI_C(text, at, end)):
                part, at = decode_escapes(quoted[1]), quoted.end()
            elif text.startswith('$"', at):
                at += 1
            elif char in "$`%" or text.startswith(("<(", ">("), at) or (char == "(" and windows):
                part, at = self._expansion(at, end, split)
            elif char in _ACTIVE and not windows:
                part, at = _ACTIVE[char] if split else char, at + 1
            elif char == ",":
                part, at = _SPLIT, at + 1
            else:
                break
            parts.append(part)
        word = "".join(parts)
        return [word] * (at > start) if word.isascii() else self._alternatives(word), min(at, end)

    def fields(self, at: int, end: int, *, split: bool = True) -> list[str]:
        fields: list[str] = []
        while at < end:
            found, after = self.word(at, end, split=split)
            fields += found
            at = max(after, at + 1)
        return fields

    def interpolate(self, at: int, end: int, closer: str = "") -> tuple[str, int]:
        """The text inside double quotes or of a here-document, and the offset after it."""
        text, parts = self.text, []
        while at < end:
            plain = _QUOTED_RUN(text, at, end)
            assert plain is not None
            parts.append(plain[0])
            if (at := plain.end()) == end or (char := text[at]) == closer:
                break
            if char == ("`" if self.windows else "\\") and text[at + 1 : at + 2] in '$`"\\\n':
                part, at = text[at + 1 : at + 2].strip("\n"), at + 2
            else:
                part, at = self._expansion(at, end, False)
            parts.append(part)
        return "".join(parts), at + 1

    def document(self, start: int, end: int, delimiter: str) -> str:
        """A here-document's text. Any quoting in its delimiter makes it literal."""
        if any(quote in delimiter for quote in "'\"\\"):
            return self.text[start:end]
        return self.interpolate(start, end)[0].translate(_INERT)

    def _expansion(self, at: int, end: int, split: bool) -> tuple[str, int]:
        text, session = self.text, self.session
        if found := _VARIABLE(text, at, end):
            return self._variable(found, end, split)
        if (found := _PERCENT(text, at, end)) and (self.windows or found[1].upper() == "USERPROFILE"):
            return " ".join(session.variables.get(found[1].upper()) or [found[0]]), found.end()
        outer, self.inputs = self.inputs, []
        if not self.windows and (found := _BACKTICKS(text, at, end)):
            commands, after = session.script(re.sub(r"\\([`$\\])", r"\1", found[1])), found.end()
        elif text.startswith(("$(", "<(", ">(", "("), at):
            with session.subshell():
                commands, after = self.substitution(text.index("(", at))
        else:
            commands, after = [], at + 1
        self.inputs = outer
        outer += commands
        if text[at] in "<>" or (known := printed(commands)) is None:
            return text[at:after], after
        return _SPLIT.join(known.split()) if split and not self.windows else known.rstrip("\n"), after

    def _variable(self, found: re.Match[str], end: int, split: bool) -> tuple[str, int]:
        name, after, session = found[3].upper() if self.windows or found[2] else found[3], found.end(), self.session
        values = session.variables.get(name)
        self.inputs += session.sources.get(name, ())
        if found[1]:
            operator = _OPERATOR(self.text, after, end)
            assert operator is not None
            with session.nested():
                operand, after = self.interpolate(operator.end(), end, "}")
            if operator[0].endswith(("-", "=")) and not (values and values[0]):
                values = [operand]
            elif operand and not operator[0] and operand not in ("%/", "[0]"):
                return self.text[found.start() : after], after  # cut or rewritten, so no longer known
        if values is None:
            return f"${found[2] or ''}{found[3]}", after
        if split and not self.windows:
            values = [value if value.startswith(("$(", "`")) else re.sub(r"\s+", _SPLIT, value) for value in values]
        session.spend(sum(map(len, values)) + len(values))
        return _OPEN + _OR.join(values) + _CLOSE if len(values) > 1 else "".join(values), after

    def _alternatives(self, word: str) -> list[str]:
        fields: list[str] = []
        pending = [word]
        while pending:
            word = pending.pop()
            if not (choice := _CHOICE(word)):
                fields += filter(None, word.translate(_INERT).split(_SPLIT))
                continue
            options = choice[1].split(_OR) if _OR in choice[1] else [f"{{{choice[1]}}}"]
            self.session.spend(len(word) * len(options))
            pending += (word[: choice.start()] + option + word[choice.end() :] for option in reversed(options))
        return fields
