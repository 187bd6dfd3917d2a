import os
import subprocess
import sys

import pytest

from interlock.control.access import Keys
from interlock.control.keyring import Keyring
from interlock.control.modes import Modes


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
