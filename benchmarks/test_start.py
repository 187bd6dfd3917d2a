import subprocess
import sys

import pytest

SCRIPTS = {
    "python alone": "pass",
    "pydantic and one model": "from pydantic import BaseModel\nclass Call(BaseModel):\n  name: str",
    "interlock and one decision": """import interlock
interlock.install(preset="default")
interlock.enforce_tool_call("run_shell", {"command": "ls -la"})""",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_start(benchmark, name):
    benchmark.pedantic(subprocess.run, ([sys.executable, "-c", SCRIPTS[name]],), {"check": True}, rounds=30)
