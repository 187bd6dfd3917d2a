import subprocess
import sys

import pytest


@pytest.fixture
def interlock():
    """Runs the real command in a process of its own."""

    def run(*args, stdin=""):
        command = [sys.executable, "-m", "interlock", *map(str, args)]
        return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)

    return run
