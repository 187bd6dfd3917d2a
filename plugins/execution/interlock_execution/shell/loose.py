"""A reading that never gives up: for PowerShell, for cmd, and for scripts that the bash grammar rejects."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .invocation import Invocation, Redirect
from .words import Words

_TOKEN = re.compile(
    r"""(?:[^\S\n]|\\\n)*+
    (?: (?P<comment> \#[^\n]*+ ) | (?P<definition> \([ ]*\)(?=\s*[{(]) )
      | <<(?!<)-?[ \t]*(?P<heredoc> [^\s;&|<>()]++ ) | (?P<redirect> \d{0,9}+(?:<<<|&?>[>&|]?|<[>&]?)(?!\() )[ \t]*+
      | (?P<end> \|\||&&|[;&\n]|\Z ) | (?P<pipe> \|&? ) | (?P<brace> [{}] ) | (?P<open> \( ) | (?P<close> \) ) | )""",
    re.VERBOSE,
).match
_ASSIGNED = re.compile(r"\$(?:env:)?(\w+)[ \t]*=(?!=)", re.IGNORECASE).match
_ARRAY = re.compile(r"[^()#]*+\)").match
_METHOD = re.compile(r"(?:\.|::)(\w+)\Z").search
_HERE_STRING = re.compile(r"""@(['"])\n(.*?)(?:\n\1@|\Z)""", re.DOTALL).match


class Loose(Words):
    def substitution(self, at: int) -> tuple[list[Invocation], int]:
        # In PowerShell, `x.Method(a, b)` is read as the program `method`, so the same tables serve.
        method = self.windows and _METHOD(self.text, max(at - 32, 0), at)
        return self.statements(at + 1, (), inside=True, lead=[f"::{method[1]}"] if method else [])

    def statements(
        self, at: int, stdin: Sequence[Invocation], *, inside: bool = False, lead: Sequence[str] = ()
    ) -> tuple[list[Invocation], int]:
        """Read to the end, or to the closing parenthesis. Gives the commands that print, and the offset reached."""
        text, session, size = self.text, self.session, len(self.text)
        printers: list[Invocation] = []
        redirects: list[Redirect] = []
        words, piped, variable, resume = list(lead), stdin, "", 0
        self.inputs = []
        while True:
            token = _TOKEN(text, at)
            assert token is not None
            kind, at = token.lastgroup, token.end()
            in_a_word = kind == "brace" and not self.windows and (words or text[at : at + 1].isalnum())
            if in_a_word or (kind == "open" and self.windows):
                kind, at = None, at - 1
            if kind is None:
                if self.windows and not words and (assigned := _ASSIGNED(text, at)):
                    variable, at = assigned[1].upper(), assigned.end()
                elif self.windows and (here := _HERE_STRING(text, at)):
                    words, at = [*(words or ["echo"]), here[2]], here.end()
                else:
                    if variable and not words and text[at] in "'\"$":
                        words.append("echo")
                    fields, after = self.word(at, size)
                    words += fields
                    at = max(after, at + 1)
            elif kind == "redirect":
                fields, at = self.word(at, size)
                redirects += ((token[kind], field) for field in fields)
            elif kind == "heredoc":
                start = resume or text.find("\n", at) + 1 or size
                name = re.escape(re.sub(r"""['"\\]""", "", token[kind]))
                closing = re.compile(rf"^[ \t]*{name}(?=\)|$)", re.MULTILINE).search(text, start)
                stop, resume = closing.span() if closing else (size, size)
                redirects.append(("<<<", self.document(start, stop, token[kind])))
            elif kind == "open" and words and words[-1].endswith("=") and (array := _ARRAY(text, at)):
                session.assign(words.pop()[:-1], self.fields(at, array.end() - 1))
                at = array.end()
            elif kind == "definition":
                session.defining, words = words[-1] if words else "", []
            elif kind != "comment":
                ran = session.run(words, piped, self.inputs, redirects, windows=self.windows)
                if ran and token[kind] == "&":
                    ran[0].backgrounded = True
                if kind == "pipe":
                    piped = ran or printers[-1:]
                elif kind != "brace" or words:
                    piped = stdin if words or redirects else piped
                    printers += ran
                    if variable:
                        session.capture(variable, ran)
                        variable = ""
                if kind == "open":
                    with session.subshell():
                        ran, at = self.statements(at, piped, inside=True)
                    printers += ran
                elif token[kind] == "}":
                    session.defining = ""
                elif token[kind] == "\n" and resume:
                    at, resume = max(at, resume), 0
                if not token[kind] or (kind == "close" and inside):
                    return printers, at
                words, redirects, self.inputs = [], [], []
