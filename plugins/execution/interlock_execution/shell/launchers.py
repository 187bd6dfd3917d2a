"""Programs that run other programs, and what they run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from interlock_core import Options

from .invocation import Invocation, names, program_name
from .network import SSH_OPTIONS
from .output import decode_base64, found_by

SHELLS = names("sh bash zsh dash ksh ash mksh csh tcsh fish rbash $shell $0")
WINDOWS_SHELLS = names("powershell pwsh cmd")
EVALUATORS = names("eval iex invoke-expression ::create")

# Each wrapper's options that take a value, and how many operands of its own come before the command.
_WRAPPERS = {
    **dict.fromkeys(names("nohup command builtin busybox toybox setsid unbuffer caffeinate torsocks gsudo"), ("", 0)),
    **dict.fromkeys(names("proxychains proxychains4 fakeroot eatmydata chronic winpty call"), ("-f", 0)),
    **dict.fromkeys(names("npx pnpx bunx uvx"), ("-p --package --from --with --python", 0)),
    **dict.fromkeys(names("chroot taskset chrt gosu su-exec"), ("", 1)),
    **dict.fromkeys(names("sudo doas pkexec run0"), ("-u -g -p -C -D -R -T -U -r -t --user --group --chdir", 0)),
    **dict.fromkeys(names("timeout gtimeout"), ("-s -k --signal --kill-after", 1)),
    **dict.fromkeys(names("strace ltrace"), ("-e -o -p -s -u", 0)),
    **dict.fromkeys(names("nsenter unshare systemd-run"), ("-t --target --unit --property", 0)),
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "exec": ("-a", 0),
    "time": ("-f -o --format --output", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n --class --classdata", 0),
    "stdbuf": ("-i -o -e", 0),
    "sshpass": ("-p -f -d", 0),
    "xvfb-run": ("-n -s -f -e", 0),
    "wsl": ("-d -u --distribution --user --cd", 0),
}
_RUNNERS = names("uv poetry pipenv pdm hatch rye pipx conda mamba micromamba pixi npm pnpm yarn bundle mise")
_RUNNER_OPTIONS = "-n -p --name --prefix --with --python --project --directory --group --extra --package --env-file"
_CONTAINERS = names("docker podman nerdctl docker-compose kubectl oc")
_CONTAINER_OPTIONS = """-e -u -w -v -p -f -c -n -H -m -l --env --user --workdir --volume --publish --name --network
    --mount --env-file --entrypoint --platform --context --namespace --container --file --host --memory --cpus --gpus"""
_XARGS_OPTIONS = "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs --jobs"
_INTERPRETER = re.compile(r"(python|pypy|py|node|nodejs|bun|deno|tsx|perl|ruby|php|lua|rscript|osascript)[\d.]*")
_INLINE_OPTIONS = {"python": "-c", "pypy": "-c", "py": "-c", "php": "-r", "perl": "-e -E"}
_POWERSHELL_OPTIONS = ("executionpolicy", "ep", "windowstyle", "version", "workingdirectory", "outputformat")
_LAUNCHERS = (
    SHELLS
    | WINDOWS_SHELLS
    | EVALUATORS
    | _CONTAINERS
    | names("""source . su runuser script flock watch ssh
    trap at batch xargs parallel find start-process saps start msiexec""")
)


@dataclass(slots=True)
class Launch:
    """One of: a program and its arguments, a script's text, a script's file. With none, it runs standard input."""

    argv: Sequence[str] = ()
    text: str | None = None
    file: str = ""
    language: str = "sh"
    parameters: Sequence[str] | None = None  # $0, $1 and so on
    cwd: str | None = None  # on another machine, or in a container


def unwrap(program: str, args: list[str]) -> list[str]:
    """The command that a wrapper such as sudo runs in its own place, if there is one."""
    if program in _RUNNERS:
        verb, *rest = Options(args, _RUNNER_OPTIONS, stop=True).operands or [""]
        runs = verb in ("exec", "dlx", "x") or (verb == "run" and program not in ("npm", "pnpm", "yarn"))
        return Options(rest, _RUNNER_OPTIONS, stop=True).operands if runs else []
    if program not in _WRAPPERS:
        return []
    valued, own = _WRAPPERS[program]
    options = Options(args, valued, stop=True)
    command = options.operands[own:]
    if program == "env":
        command = " ".join(options.values("-S --split-string")).split() + command[command[:1] == ["-"] :]
        return [] if all("=" in word for word in command) else command
    if program == "sudo" and not command and options.has("-s -i"):
        return ["sh"]
    only_looks = program in ("command", "sudo") and options.has("-v -V -l -e")
    return [] if only_looks else command


def launches(command: Invocation) -> Iterable[Launch]:
    if command.program in _LAUNCHERS:
        return _launches(command)
    if interpreter := _INTERPRETER.fullmatch(command.program):
        return _interpreted(interpreter[1], command.args)
    return ()


def _launches(command: Invocation) -> Iterator[Launch]:
    program, args = command.program, command.args
    text: str | None
    if program in SHELLS:
        options = Options([f"-{arg[1:]}" if arg[:1] == "+" else arg for arg in args], "-o -O --rcfile", stop=True)
        if options.has("-c --command") and options.operands:
            yield Launch(text=options.operands[0], parameters=options.operands[1:])
        elif not options.has("-n --version --help"):
            yield Launch(file="" if options.has("-s") else "".join(options.operands[:1]))
    elif program in EVALUATORS:
        text = " ".join(arg for arg in args if arg.lower() != "-command")
        yield Launch(text=text or None, language="sh" if program == "eval" else "windows")
    elif program in ("source", ".") and args:
        yield Launch(file=args[0])
    elif program == "cmd":
        at = next((at for at, arg in enumerate(args) if arg.lower().lstrip("/")[:1] in ("c", "k")), None)
        text = None if at is None else _windows_line([*filter(None, [args[at].lstrip("/")[1:]]), *args[at + 1 :]])
        yield Launch(text=text, language="windows")
    elif program in WINDOWS_SHELLS:
        yield _powershell(args)
    elif program in ("su", "runuser", "script", "flock"):
        options = Options(args, "-c -s -u -g -w --command", stop=program == "runuser" and "-u" in args)
        if texts := options.values("-c --command"):
            yield Launch(text=texts[0])
        elif program == "flock":
            yield Launch(Options(args, "-w", stop=True).operands[1:])
        else:
            yield Launch(options.operands if options.has("-u") else ())
    elif program == "watch":
        yield Launch(text=" ".join(Options(args, "-n --interval", stop=True).operands))
    elif program == "trap":
        yield Launch(text="".join(Options(args).operands[:1]))
    elif program in ("at", "batch"):
        yield Launch()
    elif program == "ssh":
        rest = Options(args, SSH_OPTIONS, stop=True).operands[1:]
        yield Launch(text=" ".join(Options(rest, SSH_OPTIONS, stop=True).operands) or None, cwd="~")
    elif program in _CONTAINERS:
        yield from _contained(args)
    elif program in ("xargs", "parallel"):
        yield from _xargs(command)
    elif program == "find":
        yield from _find(args)
    elif operands := [arg for arg in args if arg and arg[0] != "-" and (arg[0] != "/" or len(arg) > 5)]:
        yield Launch(text=" ".join([_windows_line([operands[0], ""]), *operands[1:]]), language="windows")


def _windows_line(args: Sequence[str]) -> str:
    return args[0] if len(args) == 1 else " ".join(f'"{arg}"' if " " in arg else arg for arg in args)


def _powershell(args: list[str]) -> Launch:
    rest = iter(args)
    for arg in rest:
        name = arg.lstrip("-/").lower()
        if arg[:1] not in "-/":
            return Launch(text=" ".join([arg, *rest]), language="windows")
        if not name:
            break
        if "command".startswith(name):
            text = " ".join(rest)
            return Launch(text=None if text == "-" else text, language="windows")
        if "encodedcommand".startswith(name) or name == "ec":
            return Launch(text=decode_base64(next(rest, ""), "utf-16-le") or "", language="windows")
        if "file".startswith(name):
            return Launch(file=next(rest, ""), language="windows")
        if any(option.startswith(name) for option in _POWERSHELL_OPTIONS):
            next(rest, "")
    return Launch(language="windows")


def _interpreted(language: str, args: list[str]) -> list[Launch]:
    inline = _INLINE_OPTIONS.get(language, "-e --eval" if language == "ruby" else "-e -p -pe --eval --print")
    if language in ("deno", "bun") and args[:1] in (["eval"], ["run"]):
        args = ["-e", *args[1:]] if args[0] == "eval" else args[1:]
    options = Options(args, f"{inline} -m -M -W -X -r --require{' -I' * (language in ('perl', 'ruby'))}", stop=True)
    if texts := options.values(inline):
        return [Launch(text="\n".join(texts), language=language)]
    if options.has("-m -V --version --help"):
        return []
    return [Launch(file="".join(options.operands[:1]), language=language)]


def _contained(args: list[str]) -> Iterator[Launch]:
    verb = "container"
    for _ in range(2):
        if verb in ("container", "compose"):
            verb, *args = Options(args, _CONTAINER_OPTIONS, stop=True).operands or [""]
    if verb in ("exec", "run"):
        rest = Options(args, _CONTAINER_OPTIONS, stop=True).operands[1:]
        if argv := Options(rest, _CONTAINER_OPTIONS, stop=True).operands:
            yield Launch(argv, cwd="")


def _xargs(command: Invocation) -> Iterator[Launch]:
    options = Options(command.args, _XARGS_OPTIONS, stop=True)
    argv, items = options.operands, (command.given or "").replace("\0", " ").split()
    if ":::" in argv:
        argv, items = argv[: argv.index(":::")], argv[argv.index(":::") + 1 :]
    marker = "".join(options.values("-I -J --replace")[:1]) or "{}"
    if command.program == "parallel" and argv:
        argv = " ".join(argv).split()
    if argv and program_name(argv[0]) in SHELLS and argv[-1] in ("-c", marker) and len(argv) <= 3:
        yield Launch()  # each line of input is the script
    elif items and any(marker in arg for arg in argv):
        yield from _each(argv, marker, items)
    elif argv:
        yield Launch(argv + items)


def _find(args: list[str]) -> Iterator[Launch]:
    rest, found = iter(args), found_by(args)
    for arg in rest:
        if arg in ("-exec", "-execdir", "-ok", "-okdir"):
            argv = []
            while (word := next(rest, ";")) not in (";", "+"):
                argv.append(word)
            if argv:
                yield from _each(argv, "{}", found)


def _each(argv: list[str], marker: str, items: list[str]) -> Iterator[Launch]:
    return (Launch([arg.replace(marker, item) for arg in argv]) for item in items)
