"""A hook's whole process. With CC_SAFETY_NET set to that program's path, it is timed in the same run."""

import json
import os
import subprocess

import pytest

from interlock.hooks.settings import command

CALL = {"session_id": "a", "hook_event_name": "PreToolUse", "tool_name": "Bash"}
STEPS = {
    "quiet": CALL | {"tool_input": {"command": "pytest -q"}},
    "denied": CALL | {"tool_input": {"command": "git push --force origin main && rm -rf /"}},
    "result": CALL | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "test_a.py passed\n" * 200}},
}
PEER = os.environ.get("CC_SAFETY_NET")


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("way", ["sidecar", "alone", *["cc-safety-net"] * bool(PEER)])
def test_hook(benchmark, sidecar, socket_path, tmp_path, way, step):
    if way == "sidecar":
        sidecar()
    line = command("claude-code", ["--socket", str(socket_path)]) if way != "cc-safety-net" else f"{PEER} hook -cc"
    given = json.dumps(STEPS[step] | {"cwd": str(tmp_path)})
    benchmark(subprocess.run, line, shell=True, input=given, text=True, capture_output=True, check=True)
