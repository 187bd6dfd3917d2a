"""Strict guards for a code tool that should only ever compute. They match names, so they are no sandbox."""

from collections.abc import Callable, Iterator, Sequence

from interlock_core import Detector, Finding, Hit, Pattern, Role, Rule, Value, call, detector, shell

_OS = r"""(?:\b(?:os|posix|nt)|\(["']os["']\))\s{0,8}\.\s{0,8}"""
_OS_IMPORT = r"\b(?:from[ ](?:os|posix)[ ]import[ ]\(?[\w\s,]{0,200}|getattr\(os,[ ]?[\"'])"
_IMPORT = (
    r"(?:\b(?:import|from)[ \t]{1,8}|\bimport[ ][\w., ]{1,200},[ ]{0,8}"
    r"""|\b(?:require|import|__import__|import_module|from)[ (]{1,4}["'](?:node:)?)"""
)
_EXECS = "execl execle execlp execlpe execv execve execvp execvpe"
_SPAWNS = "spawnl spawnle spawnlp spawnlpe spawnv spawnve spawnvp spawnvpe posix_spawn posix_spawnp"


def _names(names: str, *, before: str = "", after: str = "") -> Pattern:
    """Whole identifiers, with what must stand on each side."""
    choices = "|".join(names.split()).replace(".", r"\.")
    keywords = [name if name[0] == "_" else f" {name} " for name in names.split()]
    return Pattern(rf"(?=(?:{choices})\b)\b(?<={before})(?:{choices})\b(?={after})", keywords, case_sensitive=True)


def _calls(names: str) -> Pattern:
    """Calls of plain functions, but not of methods that share their names, as `model.eval()` does."""
    owner = r"(?<![.$]|def[ ]|function[ ])|(?:builtins|__builtins__|window|globalThis|global)\."
    return _names(names, before=owner, after=r"\s{0,8}\(")


def _modules(names: str) -> list[Pattern]:
    """Imports of these modules."""
    return [_names(names, before=_IMPORT)]


def _libraries(names: str) -> list[Pattern]:
    """Imports of these modules, and calls into them, since a session may have imported them earlier."""
    return [*_modules(names), _names(names, before=r"(?<!\.)", after=r"(?:\.\w{1,64}){1,4}\s{0,8}\(")]


def _from_os(names: str) -> Pattern:
    return _names(names, before=f"{_OS}|{_OS_IMPORT}")


def _forbid(does: str, *patterns: Pattern) -> Rule:
    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if value.parsed == "source":
            yield from (Finding(f"the code {does} ({hit.phrase})", value, hit.span) for hit in hits)

    return Rule(roles={Role.CODE}, patterns=patterns, check=check, readers=["shell", "source"])


def _guards(
    catches: str, advice: str, *, fires: Sequence[str], passes: Sequence[str]
) -> Callable[[Callable[[], Rule]], Detector[[]]]:
    """The declaration that these guards share. The first script is also tried inline, and as a comment."""
    return detector(
        catches=f"{catches}. It reads code tools, any `code` argument, and scripts inside shell commands.",
        misses="Names that are renamed or put together at run time, and scripts on disk.",
        advice=advice,
        owasp=["LLM05:2025", "ASI05:2026"],
        strict=True,
        fires=[*(call("run_python", code=code) for code in fires), shell(f'python3 -c "{fires[0]}"')],
        passes=[call("run_python", code=code) for code in [*passes, f"x = 1  # {fires[0]}"]],
    )


@_guards(
    "Code that calls eval, exec, compile or JavaScript's Function",
    "Write the code out, or parse data with json or ast.literal_eval.",
    fires=["eval(input())", "builtins.exec (text)", "new Function(body)()", "run = eval\nrun(text)"],
    passes=["model.eval(); re.compile('a'); ast.literal_eval(text)", "print('never call eval(x)')"],
)
def code_eval_exec_guard() -> Rule:
    return _forbid(
        "runs text as code",
        _calls("eval exec execfile compile Function __import__"),
        _names(
            "eval exec", before=r"=[ ]?|map\(|builtins(?:__)?(?:\[|,[ ]?)[\"']", after=r"[ \"']{0,2}(?:[,;)\]\n]|\Z)"
        ),
        _names("runInThisContext runInNewContext runInContext instance_eval class_eval"),
    )


@_guards(
    "Climbing from an object to Python's classes, globals or builtins through double-underscore attributes",
    "Use the objects that the code was given.",
    fires=["().__class__.__bases__[0].__subclasses__()", "getattr(f, '__globals__')", "f'{x.__class__.__mro__}'"],
    passes=["if __name__ == '__main__': print(x.__class__.__name__)", "super().__init__()"],
)
def code_dunder_escape_guard() -> Rule:
    return _forbid(
        "reaches into the interpreter",
        _names("__subclasses__ __bases__ __base__ __mro__ __globals__ __builtins__ __closure__ __code__"),
        _names("f_globals f_builtins gi_frame", before=r"\."),
        _names("__class__", after=r"\.(?:mro\b|__(?:class|dict|init|getattribute)__)"),
    )


@_guards(
    "Code that opens, lists or removes files, shells out through os, or uses shutil, pathlib or Node's fs",
    "Work on the data that was given, or use a file tool.",
    fires=["open('notes.txt').read()", "import os; os.remove(name)", "from pathlib import Path", "os.system(line)"],
    passes=["items.remove(3); os.path.join(a, b)", "webbrowser.open(link)"],
)
def code_filesystem_guard() -> Rule:
    return _forbid(
        "uses the file system",
        _calls("open Path"),
        _from_os(
            "open fdopen remove unlink rmdir removedirs rename renames replace mkdir makedirs listdir scandir walk "
            "chmod chown link symlink truncate system popen"
        ),
        _names("io.open codecs.open gzip.open tarfile.open read_text read_bytes write_text write_bytes", after=r"\("),
        *_libraries("shutil pathlib tempfile glob fileinput fs"),
    )


@_guards(
    "Code that uses sockets, an HTTP client or another network library",
    "Fetch what is needed with a web tool.",
    fires=["import socket", "requests.get(url)", "from urllib.request import urlopen", "await fetch(url)"],
    passes=["from urllib.parse import quote", "requests = []; requests.append(1); cursor.fetch(3)"],
)
def code_network_guard() -> Rule:
    return _forbid(
        "uses the network",
        *_libraries(
            "socket socketserver urllib.request urllib2 urllib3 http.client http.server httplib httpx aiohttp ftplib "
            "smtplib poplib imaplib telnetlib xmlrpc paramiko pycurl websocket websockets grpc axios"
        ),
        *_modules("requests ssl"),
        _names("http https http2 net dgram tls dns", before=_IMPORT, after="[\"']"),
        _names("request client server", before=r"from[ ](?:urllib|http)[ ]import[ ][\w, ]{0,80}"),
        _names("requests", after=r"\.(?:get|post|put|patch|delete|head|request|[sS]ession)\("),
        _names("urlopen urlretrieve open_connection create_connection start_server", after=r"\("),
        _calls("fetch XMLHttpRequest WebSocket"),
    )


@_guards(
    "Importing a module by a run-time name: importlib, __import__, imp, runpy, and require or import of an expression",
    "Use a plain import statement.",
    fires=["__import__(name)", "importlib.import_module(name)", "import imp", "require(prefix + name)"],
    passes=["from importlib.metadata import version", "import json; const fs = require('fs')"],
)
def dynamic_import_guard() -> Rule:
    return _forbid(
        "imports by a run-time name",
        _names("__import__ import_module spec_from_file_location exec_module load_module load_source SourceFileLoader"),
        _names("importlib", before=_IMPORT, after=r"(?!\.(?:metadata|resources)|[ ]import[ ](?:metadata|resources))"),
        *_libraries("imp runpy zipimport"),
        _names("require import", before=r"(?<!\.)", after=r"""\((?!\s{0,8}["'][^"'\n]{0,200}["']\s{0,8}\))"""),
    )


@_guards(
    "Code that starts another process: subprocess, os.system, exec and spawn calls, pty, Node's child_process",
    "Do the work in this process, or use a shell tool.",
    fires=["import subprocess", "os.system('ls')", "from os import path, popen", "require('child_process')"],
    passes=["platform.system()", "print('subprocess.run(x) starts a process')"],
)
def subprocess_spawn_guard() -> Rule:
    return _forbid(
        "starts a process",
        *_libraries("subprocess multiprocessing pty pexpect child_process"),
        _from_os(f"system popen startfile fork forkpty {_EXECS} {_SPAWNS}"),
        _names(
            "Popen create_subprocess_exec create_subprocess_shell ProcessPoolExecutor ProcessBuilder execSync "
            "spawnSync execFileSync shell_exec Deno.Command Bun.spawn",
            after=r"\s{0,8}\(",
        ),
        _calls("system popen"),
        Pattern(r"(?m)!(?<=^[ \t]{0,16}!)[a-z][\w.-]{0,32}+(?=[ ][\w./~-]|$)", ["!"]),  # a notebook's shell escape
    )


@_guards(
    "Code that kills a process, aborts, exits without cleaning up, forks or uses the signal module",
    "Let the code return, or raise an exception.",
    fires=["os.kill(1, 9)", "import signal", "os._exit(0)", "while True: os.fork()"],
    passes=["from scipy import signal; signal.butter(4, 0.2)", "sys.exit(0); transaction.abort()"],
)
def signal_kill_guard() -> Rule:
    return _forbid(
        "signals, forks or ends a process",
        _from_os("kill killpg abort _exit fork forkpty"),
        _names("signal", before=rf"{_IMPORT}(?<!from[ ][\w.]{{1,64}}[ ]import[ ][\w, ]{{0,200}})"),
        _names("signal", before=r"(?<!\.)", after=r"\.(?:signal|alarm|raise_signal|pthread_kill|setitimer|pause|SIG)"),
        _names("kill terminate send_signal", before=r"\.", after=r"\("),
        _names("process.abort"),
    )
