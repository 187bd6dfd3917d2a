import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from secrets import randbelow

import pytest

import interlock
from interlock import Sandbox, SandboxProfile


@pytest.fixture(autouse=True)
def no_rules(isolated):
    """So that whatever stops a command is the sandbox, and not a detector."""
    interlock.install([])


@pytest.fixture
def bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    return "bubblewrap"


@pytest.fixture
def landlock():
    if "landlock" not in interlock.available_backends():
        pytest.skip("Landlock needs Linux 6.12 or later, and libseccomp")
    return "landlock"


@pytest.fixture(params=["bubblewrap", "landlock"])
def backend(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def sh(backend):
    def run(script, *arguments, **grants):
        return Sandbox(SandboxProfile(**grants), backend=backend).run(["sh", "-c", script, "sh", *arguments])

    return run


@pytest.fixture
def python(backend):
    def run(code, **grants):
        return Sandbox(SandboxProfile(**grants), backend=backend).run([sys.executable, "-IS", "-c", code])

    return run


class Sleepers:
    """`command` sleeps for a length of time by which its processes can be found."""

    def __init__(self):
        self._seconds = f"30.{randbelow(10**9)}"
        self.command = f"sleep {self._seconds}"

    def count(self):
        found = 0
        for line in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                found += (line / "cmdline").read_bytes() == f"sleep\0{self._seconds}\0".encode()
        return found

    def wait_for(self, count):
        deadline = time.monotonic() + 20
        while self.count() != count:
            assert time.monotonic() < deadline, f"{self.count()} are running, and not {count}"
            time.sleep(0.005)


@pytest.fixture
def sleepers():
    return Sleepers()
