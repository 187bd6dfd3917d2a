import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from itertools import count
from types import SimpleNamespace

import pytest

from interlock import process
from interlock.control.access import Keys
from interlock.control.keyring import Keyring
from interlock.control.modes import Modes
from interlock_core import ARGUMENTS, Role, Rule, phrases, spans

_homes = count()


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """Each test has its own home folder, no installed policy and no remembered spans."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.getbasetemp() / f"home-{next(_homes)}"))
    os.mkdir(os.environ["HOME"])
    for name in "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "INTERLOCK_KEY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(process, "installed", process.Installation(process._NoPolicy()))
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
