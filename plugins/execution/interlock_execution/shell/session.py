"""One reading of one value: the shell's state as its commands run, and the values found on the way."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from interlock_core import PATHS, Role, UncheckableError, Value, normal_path

from .bash import Bash
from .code import Code
from .files import HANDLERS
from .invocation import Invocation, Parameters, Redirect, names, program_name
from .launchers import EVALUATORS, SHELLS, WINDOWS_SHELLS, Launch, launches, unwrap
from .loose import Loose
from .network import DOWNLOADERS, SOCKET_FILES, is_socket
from .output import output_of, printed
from .patches import is_patcher, patched_files

MAX_DEPTH = 40
# Loops, functions, variables and braces repeat text. In all, a value may grow to this many characters.
_ALLOWANCE, _GROWTH = 250_000, 16
_MAX_CWD = 1024

_ENVIRONMENT = {"HOME": ["~"], "USERPROFILE": ["~"], "HOMEPATH": ["~"], "IFS": [" "]}
_KEYWORDS = names("if then elif else while until do ! { } coproc")
_DECLARATIONS = names("export local declare typeset readonly set")
_CHANGE_FOLDER = names("cd chdir pushd popd set-location sl push-location")
_STATEFUL = _DECLARATIONS | _CHANGE_FOLDER | names("read for alias")
_STREAMS = names("- /dev/null /dev/stdin /dev/stdout /dev/stderr /dev/tty /dev/fd/0 $null nul NUL")
_SUBSTITUTED = ("$(", "`", "<(")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=").match
_ROOTED = re.compile(r"[/\\~$%`]|[A-Za-z]:").match
_WINDOWS_PATH = re.compile(r"""(?:^|[\s"'=])(?:[a-z]:|\.\.?|~|\.\w+|\$home)\\(?![ ;()])""").search
_WINDOWS_WORD = re.compile(r"%\w\w+%|\$env:|\]::").search
_CMDLET = re.compile(
    r"[;|&(=\n] {0,8}(?:(?:get|set|new|remove|invoke|start|add|copy|move|out)-|i(?:ex|wr|rm)\b)"
).search


def read(value: Value) -> list[Value]:
    session, text, holder = Session(value), value.text.replace("\r\n", "\n").lstrip("\ufeff"), value.holder
    language = "sh" if value.role is Role.COMMAND else ""
    session.cwd = (value.folder or "")[:_MAX_CWD]
    for key, item in holder.items():
        if type(item) is str and str(key).lower() in ("language", "lang", "shell", "interpreter"):
            named = program_name(item)
            is_shell = named in SHELLS or named == "shell"
            language = "windows" if named in WINDOWS_SHELLS else "sh" if is_shell else language or named
    if text.lstrip().startswith("*** Begin Patch") or (
        re.match(r"(?:diff .*\n(?:index .*\n)?)?--- .*\n\+\+\+ .*\n@@ ", text) and "patch" in value.event.action.lower()
    ):
        return patched_files(value)
    if "powershell" in (action := value.event.action.lower()) or "pwsh" in action:
        language = "windows"
    try:
        session.read(text, language)
    except RecursionError:
        raise UncheckableError("its command is nested too deeply to read") from None
    applies = "patch" in text or "apply" in text
    if applies and any(map(is_patcher, (found.parsed for found in session.found if found.role is Role.PROGRAM))):
        session.found += patched_files(value)
    return session.found


class Session:
    def __init__(self, value: Value) -> None:
        self.found: list[Value] = []
        self.cwd = self.defining = ""  # the latter is the function whose body is being read
        self.variables = _ENVIRONMENT.copy()
        self.sources: dict[str, Sequence[Invocation]] = {}  # whose output a variable holds
        self.functions: dict[str, Callable[[Sequence[Invocation]], list[Invocation]]] = {}
        self._value, self._characters_left, self._depth = value, _ALLOWANCE + _GROWTH * len(value.text), 0
        self._wrappers: tuple[str, ...] = ()
        self._writers: dict[str, Invocation] = {}  # by file, or by "&" and descriptor
        self._undo: list[tuple[str, list[str] | None]] = []
        self._previous_cwd, self._is_second_reading = "", False
        self._connected: Invocation | None = None

    def spend(self, characters: int) -> None:
        self._characters_left -= characters
        if self._characters_left < 0:
            raise UncheckableError("its command expands to too much text to read")

    def nested(self) -> AbstractContextManager[None]:
        return self

    def __enter__(self) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UncheckableError(f"its command is nested more than {MAX_DEPTH} levels deep")

    def __exit__(self, *error: object) -> None:
        self._depth -= 1

    @contextmanager
    def subshell(self) -> Iterator[None]:
        cwd, wrappers, mark = self.cwd, self._wrappers, len(self._undo)
        with self:
            yield
        self.cwd, self._wrappers = cwd, wrappers
        while len(self._undo) > mark:
            name, values = self._undo.pop()
            if values is None:
                del self.variables[name]
            else:
                self.variables[name] = values

    def assign(self, name: str, values: list[str], sources: Sequence[Invocation] = ()) -> None:
        self._undo.append((name, self.variables.get(name)))
        self.variables[name], self.sources[name] = values, [source for source in sources if source.remote][:1]

    def capture(self, name: str, commands: Sequence[Invocation]) -> None:
        self.assign(name, [(printed(commands) or f"${name}").rstrip("\n")], commands)

    def read(self, text: str, language: str, stdin: Sequence[Invocation] = ()) -> list[Invocation]:
        self.spend(len(text))
        if language == "windows":
            return Loose(text, self, windows=True).statements(0, stdin)[0]
        if language != "sh":
            Code(text, self, language).read()
            return []
        # A tool's name seldom tells which shell it has, so what may be meant for Windows is read both ways.
        if not self._is_second_reading and _looks_like_windows(text):
            self._is_second_reading = True
            with self.subshell():
                self.read(text, "windows")
            self._is_second_reading = False
        return Bash(text, self).read(stdin)

    def script(self, text: str, language: str = "sh") -> list[Invocation]:
        with self.subshell():
            return self.read(text, language)

    def run(
        self,
        words: list[str],
        stdin: Sequence[Invocation] = (),
        inputs: Sequence[Invocation] = (),
        redirects: Sequence[Redirect] = (),
        *,
        windows: bool = False,
    ) -> list[Invocation]:
        """Take in one simple command. Gives the commands whose output is its output."""
        wrappers, word, program, args = self._wrappers, "", "", words
        while args:
            at = 0
            while at < len(args) and (args[at] in _KEYWORDS or ("=" in args[at] and self._set(args[at], inputs))):
                at += 1
            word, args = args[at] if at < len(args) else "", args[at + 1 :]
            program = "" if word[:1] == "(" or word[-1:] in ("`", ")") else program_name(word)
            if not (inner := unwrap(program, args)):
                break
            wrappers, args = (*wrappers, program), inner
            if len(wrappers) > MAX_DEPTH:
                raise UncheckableError(f"its command is nested more than {MAX_DEPTH} levels deep")
        if not word and not redirects:
            return []

        command = Invocation(program, args, wrappers, self.cwd, [*stdin, *inputs], stdin, redirects, words=words)
        if stdin:
            for source in stdin:
                source.piped_to.append(command)
            command.given = printed(stdin)
            self.spend(len(stdin) + len(command.given or ""))
        if redirects:
            self._redirect(command, inputs)
        if word:
            self.spend(len(line := " ".join([*wrappers, program or word, *args])))
            self.found.append(self._value.derive(line, Role.PROGRAM, parsed=command))
        if handler := HANDLERS.get(program):
            for role, texts in handler(command):
                self.emit(role, texts, command)
        if program in DOWNLOADERS or is_socket(command):
            command.remote = command
        elif command.inputs and not command.remote:
            command.remote = next(filter(None, (source.remote for source in (*command.stdin, *inputs))), None)
        command.output = output_of(command)
        if windows:
            if "sockets.tcp" in " ".join([word, *args[:2]]).lower():
                self._connected = command
            command.connected = self._connected

        if program in _STATEFUL:
            self._change_state(command, inputs, windows)
        elif word.startswith(("$", "`")) and not windows and "/" not in word.rpartition(")")[2]:
            command.code_from = inputs if word.startswith(_SUBSTITUTED) else self.sources.get(word[1:], ())
        elif self._writers and ("/" in word or "\\" in word or windows):
            self._launch(command, Launch(file=word, language="windows" if windows else "sh"), inputs)
        command.recursive = bool(word) and word == self.defining
        if word in self.functions and not command.recursive:
            return self._call(word, command)
        printers = [command]
        for launch in launches(command):
            printers += self._launch(command, launch, inputs)
        return printers

    def emit(self, role: Role, texts: Iterable[str], command: Invocation) -> None:
        for text in texts:
            if not text:
                continue
            self.spend(len(text))
            if role in PATHS:
                if text in _STREAMS or text.startswith(("<(", ">(")):
                    continue
                text = self._locate(text)
                if role is Role.WRITE_PATH:
                    earlier = self._writers.setdefault(file := normal_path(text), command)
                    if not earlier.remote and command.program not in ("chmod", "chown", "touch"):
                        self._writers[file] = command  # a download stays one, however it is edited
                elif role is Role.READ_PATH and self._writers and (writer := self._writers.get(normal_path(text))):
                    command.remote = command.remote or writer.remote
            elif role is Role.URL:
                command.urls.append(text)
            self.found.append(self._value.derive(text, role, parsed=command))

    def _locate(self, path: str) -> str:
        if not self.cwd or _ROOTED(path):
            return path
        return self.cwd.rstrip("/\\") + "/" + path.removeprefix("./")

    def _set(self, word: str, inputs: Sequence[Invocation]) -> bool:
        if assignment := _ASSIGNMENT(word):
            before = self.variables.get(assignment[1], [""])[-1:] if assignment[2] else []
            self.assign(assignment[1], [text := "".join([*before, word[assignment.end() :]])], inputs)
            self.spend(len(text))
        return bool(assignment)

    def _redirect(self, command: Invocation, inputs: Sequence[Invocation]) -> None:
        for operator, target in command.redirects:
            writer = None
            if operator.endswith("<<<"):
                command.given = target
            elif target.startswith(SOCKET_FILES):
                self.emit(Role.URL, [":".join(target.split("/")[3:5])], command)
                self._writers["&" + operator.rstrip("<>&")] = command
            elif operator.endswith("&") and (target.isdigit() or target == "-"):
                writer = self._writers.get(f"&{target}") if "<" in operator else None
            elif target.startswith("<("):
                command.stdin = inputs
                command.given = printed(command.stdin)
            elif ">" in operator:
                self.emit(Role.WRITE_PATH, [target], command)
                if operator.startswith((">", "1>", "&>")):
                    command.output_file = target
            else:
                self.emit(Role.READ_PATH, [target], command)
                writer = self._writers.get(normal_path(self._locate(target)))
            if writer:
                command.stdin, command.given, command.remote = [writer], writer.output, writer.remote

    def _change_state(self, command: Invocation, inputs: Sequence[Invocation], windows: bool) -> None:
        program, args = command.program, command.args
        if program in _DECLARATIONS:
            for arg in args:
                name, equals, value = arg.partition("=")
                self._set(name.upper() + equals + value if windows else arg, inputs)
        elif program in _CHANGE_FOLDER:
            target = next((arg for arg in args if arg == "-" or (arg[:1] != "-" and arg.lower() != "/d")), "~")
            cwd = self._previous_cwd if target == "-" or program == "popd" else self._locate(target)
            self._previous_cwd, self.cwd = self.cwd, cwd if len(cwd) < _MAX_CWD else normal_path(cwd)[:_MAX_CWD]
        elif program == "read":
            for name in Parameters(args).operands[-1:]:
                self.assign(name, (command.given or "").splitlines() or [f"${name}"], [command])
        elif program == "for" and args[2:]:
            self.assign(args[0], args[2:])
        elif program == "alias":
            for name, _, text in (arg.partition("=") for arg in args):
                self.functions[name] = partial(self.read, f'{text} "$@"', "sh")

    def _call(self, name: str, command: Invocation) -> list[Invocation]:
        body = self.functions.pop(name)  # so that functions which call each other come to an end
        with self.subshell():
            self._bind([name, *command.args])
            printers = body(command.stdin)
        self.functions[name] = body
        return printers

    def _bind(self, parameters: Sequence[str]) -> None:
        for number, parameter in enumerate(parameters[:10]):
            self.assign(str(number), [parameter])
        for name in "@*":
            self.assign(name, list(parameters[1:]))

    def _launch(self, command: Invocation, launch: Launch, inputs: Sequence[Invocation]) -> list[Invocation]:
        text, stdin, file = launch.text, command.stdin, launch.file
        if file.startswith("<("):
            command.code_from, text = inputs, printed(inputs)
        elif file and file not in _STREAMS:
            if program_name(file) != command.program:
                self.emit(Role.READ_PATH, [file], command)
            if writer := self._writers.get(normal_path(self._locate(file))):
                command.code_from, text = [writer], writer.output
                if text and text.startswith("#!") and "sh" not in text.partition("\n")[0]:
                    launch.language = ""
        elif text is None and not launch.argv:
            command.runs_stdin, command.code_from, text, stdin = True, stdin, command.given, ()
        elif text and (text.startswith(_SUBSTITUTED) or (command.program in EVALUATORS and launch.language != "sh")):
            command.code_from = inputs
        if not text and not launch.argv:
            return []
        if text and launch.language not in ("sh", "windows"):
            self.emit(Role.CODE, [text], command)
        with self if command.program in ("eval", "source", ".") else self.subshell():
            outer, self._wrappers = self._wrappers, (*command.wrappers, command.program)
            self.cwd = self.cwd if launch.cwd is None else launch.cwd
            if launch.parameters:
                self._bind(launch.parameters)
            if command.program in ("xargs", "parallel"):
                stdin = ()
            printers = self.read(text, launch.language, stdin) if text else self.run(list(launch.argv), stdin, inputs)
            self._wrappers = outer
        return printers


def _looks_like_windows(text: str) -> bool:
    text = f";{text.lower()}"
    return "<<" not in text and bool(_CMDLET(text) or _WINDOWS_WORD(text) or ("\\" in text and _WINDOWS_PATH(text)))
