import json

TOOLS = """
import interlock
from os.path import join

@interlock.guard(effects=["executes"], roles={"job": "command"})
def enqueue(job: str): ...
def read_file(path: str, lines: int = 10): ...
def reboot(delay: int): ...
def _helper(path): ...
"""


def test_a_module(interlock, tmp_path):
    (tmp_path / "agent_tools.py").write_text(TOOLS)
    report = json.loads(interlock("doctor", tmp_path / "agent_tools.py", "--preset", "coding", "--json").stdout)
    enqueue, read_file, _ = report["tools"]
    assert (enqueue["effects"], enqueue["roles"]) == (["executes"], {"job": ["command"]})
    assert "destructive_command" in enqueue["calls"]
    assert "path_traversal" in read_file["calls"]
    assert "git_history" not in read_file["calls"]
    assert set(read_file["results"]) == {
        "injection_scorer", "origin", "tool_result_injection_sanitizer", "secret_redactor"
    }  # fmt: skip
    assert report["uncovered"] == []  # origin tracing sees every tool
    report = json.loads(interlock("doctor", tmp_path / "agent_tools.py", "--preset", "browsing", "--json").stdout)
    assert "reboot" in report["uncovered"]


def test_a_listing(interlock, tmp_path):
    schema = {
        "properties": {"pages": {"items": {"$ref": "#/$defs/Page"}}},
        "$defs": {"Page": {"properties": {"url": {}}}},
    }
    (tmp_path / "tools.json").write_text(
        "\ufeff" + json.dumps({"result": {"tools": [{"name": "crawl", "inputSchema": schema}]}})
    )
    shown = interlock("doctor", tmp_path / "tools.json").stdout
    assert "pages.url: url" in shown
    assert "private_ip_egress" in shown


def test_what_cannot_be_loaded(interlock):
    ran = interlock("doctor", "no_such_module")
    assert (ran.returncode, "cannot be imported" in ran.stderr) == (2, True)
