import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from interlock.control.access import Keys
from interlock.control.keyring import Keyring
from interlock.control.modes import Modes
from interlock.runtime import installation
from interlock_core import ARGUMENTS, Role, Rule, phrases
from interlock_core.state import spans

_AGENT_FOLDERS = "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"
_homes = count()


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """Each test has its own home folder, no installed policy and no remembered spans."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.getbasetemp() / f"home-{next(_homes)}"))
    os.mkdir(os.environ["HOME"])
    for name in "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "INTERLOCK_KEY", *_AGENT_FOLDERS:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(installation, "installed", installation.Installation(installation._NoPolicy()))
    spans._resumable.clear()


@pytest.fixture
def word_rule():
    """Makes a rule that finds a phrase, for testing everything but the detectors."""

    def make(phrase="forbidden", roles=ARGUMENTS | {Role.RESULT}, **settings):
        return Rule(id="word", roles=roles, patterns=phrases([phrase]), **settings)

    return make


@pytest.fixture
def policy_file(tmp_path):
    def write(text, name="policy.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def installed_once(pytestconfig, tmp_path_factory):
    """Gives a folder in which the commands have run. Changing them, or `--cache-clear`, installs afresh."""

    def install(name, *commands):
        cache = getattr(pytestconfig, "cache", None)
        folder = cache.mkdir(name) if cache else tmp_path_factory.mktemp(name)
        stamp = folder / "installed"
        if not stamp.exists() or stamp.read_text() != repr(commands):
            for command in commands:
                done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
                assert done.returncode == 0, f"could not install {name}:\n{done.stdout}{done.stderr}"
            stamp.write_text(repr(commands))
        return folder

    return install


@pytest.fixture
def modes():
    return Modes(Keyring())


@pytest.fixture
def issuer():
    return Keys(Keyring())


@pytest.fixture
def operator_key(issuer):
    return issuer.issue_operator()


@pytest.fixture
def command():
    def run(*args, key=None):
        environment = {**os.environ, **({"INTERLOCK_KEY": key} if key else {})}
        line = [sys.executable, "-m", "interlock", *map(str, args)]
        return subprocess.run(line, input="", capture_output=True, encoding="utf-8", env=environment, check=False)

    return run


@pytest.fixture
def redis_server(tmp_path):
    """A real Redis on a loopback port of its own, with `url`, `process` and `start`."""
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def start():
        line = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", str(tmp_path)]
        server.process = running.enter_context(subprocess.Popen(line, stdout=subprocess.PIPE, text=True))
        running.callback(server.process.kill)
        assert any("Ready to accept" in said for said in server.process.stdout)

    server = SimpleNamespace(url=f"redis://127.0.0.1:{port}/0", start=start)
    with ExitStack() as running:
        start()
        yield server


class Sidecar(subprocess.Popen):
    def says(self, words):
        """Waits for a line of its log that holds the words."""
        for line in self.stderr:
            if words in line:
                return line
        raise AssertionError(f"it ended without saying {words!r}")


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def socket_path(cleanup):
    """Short, since a socket's path may have about a hundred bytes."""
    return Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "run", "guard.sock")


@pytest.fixture
def sidecar(cleanup, socket_path, tmp_path):
    """Starts the real daemon, and unless `ready` is false waits until it listens."""

    def start(*options, ready=True):
        line = [os.path.join(os.path.dirname(sys.executable), "interlock-sidecar"), "--socket", socket_path, *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = cleanup.enter_context(Sidecar(list(map(str, line)), cwd=tmp_path, **pipes))
        cleanup.callback(process.kill)
        if ready:
            process.first_line = process.says("listening on")
            if "--http" in options:
                process.says("listening on")
        return process

    return start
