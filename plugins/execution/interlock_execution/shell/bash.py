"""Follow the syntax tree of a bash script, and hand each simple command to the session."""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from .invocation import Invocation, Redirect, names
from .loose import Loose

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# Most commands have nothing to expand, and their words need no tree.
_BARE = r"(?:[\w./@:=+~*?\[\]-]|\{\})++"
_QUOTED = r"""'[^']*+'|"[^"$`\\%]*+\""""
_PLAIN = re.compile(_BARE).fullmatch
_COMMAND = rf"(?:(?:{_BARE}|{_QUOTED}|\\;)(?: ++|(?=[;|&])|\Z))*+"
_ONE_COMMAND = re.compile(_COMMAND).fullmatch
_PIPELINES = re.compile(rf"{_COMMAND}(?:(?:\|\|?|&&|;) *+{_COMMAND})*+").fullmatch
_WORDS_OF = re.compile(rf"({_BARE})|({_QUOTED})|\\(;)|(\|\|?|&&|;|\Z)").findall
# The grammar's time grows faster than the text on long pipelines and on errors, so large scripts are read loosely.
_MAX_PARSED = 8192
_REDIRECTS = names("file_redirect heredoc_redirect herestring_redirect")
_SIMPLE = names("command declaration_command variable_assignments")
_WORDS = names("""word string raw_string concatenation expansion simple_expansion command_substitution
    process_substitution""")
_OPERATOR = re.compile(r"\d*(?:<<<|[<>&|]+)").match
_JOINED = re.compile(r"(?:\\\n)?[^\n]").fullmatch
_threads = threading.local()


def _parser() -> Parser:
    if (parser := getattr(_threads, "parser", None)) is None:
        import tree_sitter
        import tree_sitter_bash

        parser = _threads.parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    return parser


class Bash(Loose):
    root: Node | None = None

    def read(self, stdin: Sequence[Invocation]) -> list[Invocation]:
        if _PIPELINES(self.text):
            return self._literal(self.text, stdin)
        if len(self.text) <= _MAX_PARSED:
            root = _parser().parse(self.text.encode("ascii", "replace")).root_node  # one byte for each character
            if not root.has_error:
                self.root = root
                return self._walk(root.named_children, stdin)
        return self.statements(0, stdin)[0]

    def substitution(self, at: int) -> tuple[list[Invocation], int]:
        node = self.root.named_descendant_for_byte_range(at - 1, at + 1) if self.root else None
        if node is None or node.start_byte != at - 1 or not node.type.endswith("_substitution"):
            return super().substitution(at)
        return self._walk(node.named_children, ()), node.end_byte

    def _walk(self, nodes: list[Node], stdin: Sequence[Invocation], last: Sequence[Node] = ()) -> list[Invocation]:
        """Gives the commands that print. The grammar hangs redirects on a whole list; they are its `last` command's."""
        printers: list[Invocation] = []
        pending: list[tuple[Node, Sequence[Node]]] = [(node, ()) for node in reversed(nodes)]
        if last:
            pending[0] = (pending[0][0], last)
        while pending:
            node, redirects = pending.pop()
            kind = node.type
            if (
                kind == "command"
                and not redirects
                and not self.session.defining
                and _ONE_COMMAND(line := self._source(node))
            ):
                printers += self._literal(line, stdin)
            elif kind in _SIMPLE:
                printers += self._command([*node.children, *redirects], stdin)
            elif kind == "variable_assignment" or kind in _REDIRECTS:
                printers += self._command([node, *redirects], stdin)
            elif kind == "redirected_statement":
                body, *own = node.named_children
                pending.append((body, [*own, *redirects]))
            elif kind in ("list", "negated_command"):
                *others, final = node.named_children
                pending += [(final, redirects), *((other, ()) for other in reversed(others))]
            elif kind == "pipeline":
                *stages, final = (stage for stage in node.named_children if stage.type != "comment")
                piped = stdin
                for stage in stages:
                    piped = self._walk([stage], piped)
                printers += self._walk([final], piped, redirects)
            elif kind in _WORDS:
                self.fields(node.start_byte, node.end_byte)
            elif redirects:
                printers += self._compound(node, self._command(redirects, stdin))
            elif kind != "comment":
                printers += self._compound(node, stdin)
        return printers

    def _literal(self, line: str, stdin: Sequence[Invocation]) -> list[Invocation]:
        printers: list[Invocation] = []
        words: list[str] = []
        piped = stdin
        for plain, quoted, escaped, separator in _WORDS_OF(line):
            if plain or quoted or escaped:
                words.append(plain or escaped or quoted[1:-1])
            elif separator == "|":
                piped, words = self.session.run(words, piped), []
            else:
                printers += self.session.run(words, piped)
                piped, words = stdin, []
        return printers

    def _compound(self, node: Node, stdin: Sequence[Invocation]) -> list[Invocation]:
        session, kind, children = self.session, node.type, node.named_children
        with session.subshell() if kind == "subshell" else session.nested():
            if kind == "function_definition":
                name = self._source(children[0])
                session.functions[name] = partial(self._again, children[1:])
                outer, session.defining = session.defining, name
                with session.subshell():
                    self._walk(children[1:], stdin)
                session.defining = outer
                return []
            if kind != "for_statement":
                return self._walk(children, stdin)
            items = [field for item in children[1:-1] for field in self.fields(item.start_byte, item.end_byte)]
            printers = []
            for item in [item for item in items if not item.isdigit()] or ["$" + self._source(children[0])]:
                session.assign(self._source(children[0]), [item])
                printers += self._again(children[-1:], stdin)
            return printers

    def _again(self, nodes: list[Node], stdin: Sequence[Invocation]) -> list[Invocation]:
        self.session.spend(nodes[-1].end_byte - nodes[0].start_byte)
        return self._walk(nodes, stdin)

    def _command(self, nodes: Sequence[Node], stdin: Sequence[Invocation]) -> list[Invocation]:
        text, run = self.text, self.session.run
        outer, self.inputs = self.inputs, []
        words: list[str] = []
        redirects: list[Redirect] = []
        printers: list[Invocation] = []
        sequels: list[Node] = []
        pending, reached = list(reversed(nodes)), nodes[0].start_byte
        while pending:
            node = pending.pop()
            kind, start, end = node.type, node.start_byte, node.end_byte
            # The grammar sometimes runs on into the next line, and it parts some words, as at a line continuation.
            if "\n" in text[reached : start + 1].replace("\\\n", ""):
                printers += run(words, stdin, self.inputs, redirects)
                words, redirects, self.inputs = [], [], []
            while pending and _JOINED(text, end, pending[-1].start_byte + 1) and pending[-1].type in _WORDS:
                end = pending.pop().end_byte
            if kind == "heredoc_redirect":
                parts = node.named_children
                at = next(at for at, part in enumerate(parts) if part.type == "heredoc_start")
                start = text.find("\n", parts[-2 - (parts[-2].type == "heredoc_body")].end_byte) + 1
                redirects.append(("<<<", self.document(start, parts[-1].start_byte, self._source(parts[at]))))
                rest, end = (
                    [part for part in parts[at + 1 :] if not part.type.startswith("heredoc")],
                    parts[at].end_byte,
                )
                pending += (part for part in reversed(rest) if part.type in _REDIRECTS | _WORDS)
                sequels += (part for part in rest if part.type not in _REDIRECTS | _WORDS)
            elif kind in _REDIRECTS and (operator := _OPERATOR(text, start)):
                targets = [part for part in node.named_children if part.type != "file_descriptor"]
                if targets:
                    end = targets[0].end_byte
                    redirects += ((operator[0], field) for field in self.fields(targets[0].start_byte, end))
                    pending += reversed(targets[1:])
            elif kind == "variable_assignment":
                words += self._assignment(node)
            elif kind == "subshell":
                self._compound(node, stdin)
            elif kind == "number" and text[end : end + 1] in ("<", ">"):
                pass  # a descriptor that the grammar took for an argument
            elif kind != "comment":
                words += [word] if _PLAIN(word := text[start:end]) else self.fields(start, end)
            reached = end
        ran = run(words, stdin, self.inputs, redirects)
        if ran and text[reached : reached + 8].lstrip(" ").startswith("&"):
            ran[0].backgrounded = "&&" not in text[reached : reached + 9]
        for sequel in sequels:  # what follows a here-document's marker on its line
            piped = sequel.type == "pipeline" and text[sequel.start_byte] == "|"
            ran = self._walk([sequel], ran if piped else stdin)
        self.inputs = outer
        return printers + ran

    def _assignment(self, node: Node) -> list[str]:
        name, *value = node.named_children
        if value and value[0].type == "array":
            items = self.fields(value[0].start_byte + 1, value[0].end_byte - 1)
            self.session.assign(self._source(name), items)
            return []
        return self.fields(node.start_byte, node.end_byte, split=False)

    def _source(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]
