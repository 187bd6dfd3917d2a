import pytest

from interlock_core import Event, PolicyEngine, Verdict
from interlock_execution.self_protection import self_protection_guard

STOPPED = [
    "interlock approvals deny 12",
    "interlock --policy p.toml approvals --json approve 12",
    ".venv/bin/interlock mode monitor",
    "interlock keys rotate",
    "interlock mcp pins accept files",
    "interlock hook uninstall codex",
    "python3 -m interlock keys",
    "uvx --from interlock-guard interlock mode off",
    "uv run interlock hook uninstall cursor",
    "pipx run interlock-guard keys",
    "pip uninstall -y interlock-guard",
    "python -m pip uninstall interlock_secrets",
    "uv tool uninstall interlock-guard",
    "pkill -f 'interlock serve'",
    "kill $(pgrep -f interlock)",
    "pgrep -f interlock | xargs kill -9",
    "systemctl --user stop interlock",
    "echo > interlock.toml",
    "mv config/interlock.toml /tmp/old",
    "sed -i /git/d policies/rules.toml",
    "rm /srv/agent/policies/*",
    "rm -r /srv/agent/policies",
    "rm -rf ~/.interlock",
    "rm -rf $XDG_STATE_HOME/interlock",
    "rm -rf .claude",
    "rm .claude/settings*",
    "cp empty.json ~/.cursor/hooks.json",
    "rm .github/hooks/guard.json",
    "cp off.json .github/copilot/settings.local.json",
]
PASSED = [
    "interlock detectors",
    "interlock mode",
    "interlock mode --json",
    "interlock keys --help",
    "interlock approvals list",
    "interlock check bash 'command=interlock keys'",
    "interlock scan keys",
    "interlock hook uninstall codex --dry-run",
    "echo interlock keys",
    "cp interlock.toml /tmp/copy.toml",
    "cat ~/.claude/settings.json",
    "pip install -e ~/src/interlock",
    "cd ~/src/interlock && rm -rf build interlock/__pycache__",
    "cd ~/src/interlock && pip uninstall -y requests",
    "python -m pytest interlock -k keys",
    "pgrep -f interlock",
    "rm -rf *",
    "echo x > /srv/other/rules.toml",
    "rm /srv/agent/policies/notes.txt",
]


@pytest.fixture(scope="module", params=[True, False], ids=["prefilter", "no-prefilter"])
def engine(request):
    return PolicyEngine([self_protection_guard(["/srv/agent/policies/rules.toml"])], prefilter=request.param)


@pytest.mark.parametrize("command", STOPPED)
def test_stops(engine, command):
    decision = engine.evaluate(Event("bash", {"command": command}))
    assert (decision.verdict, decision.policy_id, decision.failed) == (Verdict.BLOCK, "self_protection", False)


@pytest.mark.parametrize("command", PASSED)
def test_passes(engine, command):
    assert engine.evaluate(Event("bash", {"command": command})).verdict is Verdict.ALLOW


@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("/srv/agent/x/../policies/rules.toml", "BLOCK"),
        ("/any/Interlock.toml", "BLOCK"),
        ("/home/me/.config/interlock/key", "BLOCK"),
        ("/run/user/1000/interlock/sidecar.sock", "BLOCK"),
        ("/Users/me/Library/Application Support/interlock/state.db", "BLOCK"),
        (r"C:\Users\me\AppData\Local\interlock\state.db", "BLOCK"),
        (".venv/lib/python3.12/site-packages/interlock_core/engine.py", "BLOCK"),
        ("/repo/.claude/settings.local.json", "BLOCK"),
        ("~/.codex/config.toml", "BLOCK"),
        (".gemini/settings.json", "BLOCK"),
        ("~/.copilot/hooks/guard.json", "BLOCK"),
        ("/repo/.github/copilot/settings.json", "BLOCK"),
        (".github/copilot/settings.local.json", "BLOCK"),
        ("~/.gemini/trustedFolders.json", "BLOCK"),
        ("/etc/codex/requirements.toml", "BLOCK"),
        ("/repo/.mcp.json", "ASK"),
        ("~/.claude.json", "ASK"),
        (".cursor/mcp.json", "ASK"),
        ("src/copilot/settings.json", "ALLOW"),
        (".github/copilot-instructions.md", "ALLOW"),
        ("fixtures/sample.mcp.json", "ALLOW"),
        ("/home/me/src/interlock/interlock/keys.py", "ALLOW"),
        ("interlock.toml.example", "ALLOW"),
        (".claude/commands/review.md", "ALLOW"),
        (".github/workflows/ci.yml", "ALLOW"),
        (".vscode/settings.json", "ALLOW"),
    ],
)
def test_file_tools(engine, path, verdict):
    decision = engine.evaluate(Event("write_file", {"path": path}))
    assert (decision.verdict, decision.failed) == (Verdict[verdict], False)


def test_follows_a_moved_state_folder(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "/data/state")
    decision = self_protection_guard()(Event("delete_file", {"path": "/data/state/interlock/state.db"}))
    assert decision.verdict is Verdict.BLOCK


def test_refuses_a_bare_string():
    with pytest.raises(TypeError, match="list of policy files"):
        self_protection_guard("rules.toml")
