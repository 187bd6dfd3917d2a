import json
import shlex
import subprocess
from pathlib import Path

import pytest

from interlock._paths import state_path
from interlock.hooks import commands, proof, switches
from interlock.hooks.settings import AGENTS

from .agents import message

THEIRS = {"type": "command", "command": "./lint.sh"}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def existing(agent, text, project=False):
    (path := AGENTS[agent].path(project)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("agent", AGENTS)
def test_installing_loses_nothing_twice_is_once_and_uninstalling_undoes_it(agent, command):
    about = AGENTS[agent]
    entry = {"matcher": "Bash", "hooks": [THEIRS]} if about.is_nested else THEIRS
    before = {"version": 1, "thème": "é", "hooks": {about.events[0]: [entry], "Stop": []}}
    path = existing(agent, json.dumps(before))
    assert path.is_relative_to(Path.home())
    assert command("hook", "install", agent).returncode == 0
    once = path.read_bytes()
    assert json.loads(once)["hooks"][about.events[0]][0] == entry
    assert "already" in command("hook", "install", agent).stdout
    assert path.read_bytes() == once
    proof = command("doctor")
    assert (proof.returncode, "the hook fires" in proof.stdout) == (0, True), proof.stdout
    command("hook", "uninstall", agent)
    assert json.loads(path.read_text()) == before


def test_a_project_a_dry_run_and_another_policy(command, tmp_path, policy_file):
    assert "PreToolUse" in command("hook", "install", "claude-code", "--project", "--dry-run").stdout
    assert "no Interlock hook" in command("hook", "uninstall", "claude-code", "--project").stdout
    assert list(tmp_path.iterdir()) == []
    command("hook", "install", "claude-code", "--project")
    command(
        "hook", "install", "claude-code", "--project", "--policy", policy_file('extends = ["mcp"]', "it's.toml").name
    )
    assert len(json.loads((tmp_path / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]) == 1
    assert not (Path.home() / ".claude").exists()
    assert "does not deny" in command("doctor").stdout
    assert command("hook", "install", "claude-code", "--preset", "codng").returncode == 2
    assert "claude-code" in command("hook", "install", "claude-cod").stderr


def test_the_files_own_form_is_kept(command, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_bytes(b'\xef\xbb\xbf{\r\n\t"model": "x"\r\n}\r\n')
    real.chmod(0o600)
    (link := existing("gemini", "")).unlink()
    link.symlink_to(real)
    command("hook", "install", "gemini")
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    assert b'\r\n\t"model": "x",\r\n\t"hooks"' in real.read_bytes()


@pytest.mark.parametrize("text", ['{"a": 1, // mine\n}', '{"a": 1, "a": 2}', "[]", '{"hooks": {"BeforeTool": {}}}'])
def test_settings_that_cannot_be_kept_whole_are_left_alone(command, text):
    path = existing("gemini", text)
    refused = command("hook", "install", "gemini")
    assert (refused.returncode, "left alone" in refused.stderr, path.read_text()) == (2, True, text)


def test_doctor_finds_a_hook_that_would_not_fire_and_runs_no_strangers_command(command, tmp_path):
    assert command("doctor").returncode == 1
    command("hook", "install", "claude-code", "--project")
    good = (path := tmp_path / ".claude/settings.json").read_text()
    for text, fault in [
        (good.replace("{", '{"disableAllHooks": true,', 1), "switches all hooks off"),
        (good.replace('"PostToolUse"', '"Other"'), "on PostToolUse"),
        (good.replace('"hooks": [', '"matcher": "Read", "hooks": [', 1), "on PreToolUse"),
        (good.replace('"command": "', '"command": "touch ran '), "not this installation's"),
        (good + "}", "not plain JSON"),
    ]:
        path.write_text(text)
        proof = command("doctor")
        assert (proof.returncode, fault in proof.stdout) == (1, True), proof.stdout
    assert not (tmp_path / "ran").exists()


def test_a_command_of_the_users_that_also_runs_the_hook_is_kept(command):
    mixed = {"type": "command", "command": "./audit.sh && interlock hook claude-code"}
    path = existing("claude-code", json.dumps(before := {"hooks": {"PreToolUse": [{"hooks": [mixed]}]}}))
    for verb in "install", "uninstall":
        assert command("hook", verb, "claude-code").returncode == 0
    assert json.loads(path.read_text()) == before


def test_installing_again_keeps_the_policy_unless_another_is_given(command, policy_file):
    command("hook", "install", "codex", "--policy", policy := policy_file('extends = ["default"]'))
    command("hook", "install", "codex")
    assert str(policy) in (path := AGENTS["codex"].path(False)).read_text()
    command("hook", "install", "codex", "--preset", "coding")
    assert str(policy) not in path.read_text()


@pytest.mark.parametrize("fault", ["not a database", "switches all hooks off", "not waited for"])
def test_doctor_finds_what_disarms_an_installed_hook(command, fault):
    command("hook", "install", "claude-code")
    path = AGENTS["claude-code"].path(False)
    file, text = {
        "not a database": (Path(state_path()), "1\n" * 3000),
        "switches all hooks off": (Path(".claude/settings.local.json"), '{"disableAllHooks": true}'),
        "not waited for": (path, path.read_text().replace('"type"', '"async": true, "type"')),
    }[fault]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    found = command("doctor", "--json")
    assert found.returncode == 1
    assert fault in found.stdout


@pytest.mark.parametrize(
    ("agent", "file", "text"),
    [
        ("codex", "~/.codex/config.toml", "[features]\nhooks = false"),
        ("codex", ".codex/config.toml", "features.codex_hooks = false"),
        ("codex", "managed.toml", "allow_managed_hooks_only = true"),
        ("claude-code", "managed.json", '\ufeff{"allowManagedHooksOnly": true}'),
        ("copilot", ".github/copilot/settings.local.json", '{"disableAllHooks": true}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": [COMMAND]}}'),
        ("gemini", ".gemini/settings.json", '// mine\n{"hooksConfig": {"enabled": false}}'),
        ("gemini", "~/.gemini/trustedFolders.json", '{"/": "TRUST_FOLDER", HERE: "DO_NOT_TRUST"}'),
    ],
)
def test_doctor_names_the_file_that_switches_the_hook_off(command, monkeypatch, tmp_path, agent, file, text):
    monkeypatch.setattr(switches, "managed_files", lambda _: list(tmp_path.glob("managed.*")))
    command("hook", "install", agent)
    text = text.replace("HERE", json.dumps(str(tmp_path))).replace("COMMAND", json.dumps(commands.command(agent, [])))
    (path := Path(file).expanduser().absolute()).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    assert [str(path) in report["fault"] for report in proof.reports()] == [True]


@pytest.mark.parametrize("field", ['"if": "Bash(git *)"', '"asyncRewake": true'])
def test_doctor_finds_a_narrowed_hook(command, field):
    command("hook", "install", "claude-code")
    path = AGENTS["claude-code"].path(False)
    path.write_text(path.read_text().replace('"type"', f'{field}, "type"', 1))
    assert "on PreToolUse" in proof.reports()[0]["fault"]


def test_geminis_variable_moves_the_home_folder(command, monkeypatch, tmp_path):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "other"))
    command("hook", "install", "gemini")
    assert (tmp_path / "other/.gemini/settings.json").exists()


def test_a_hook_from_the_last_release_works_is_reported_and_is_replaced(command):
    line = (
        shlex.join([*commands.program(), "codex", "--preset", "coding"]) + " || { [ $? = 2 ] || echo 'a' >&2; exit 2; }"
    )
    entry = {"hooks": [{"type": "command", "command": line}]}
    path = existing("codex", json.dumps({"hooks": {event: [entry] for event in AGENTS["codex"].events}}))
    given = json.dumps(message("codex", "call", None, {"command": "git reset --hard"}))
    assert '"deny"' in subprocess.run(line, shell=True, input=given, capture_output=True, text=True, check=True).stdout
    assert "earlier Interlock; run `interlock hook install codex` again" in proof.reports()[0]["fault"]
    command("hook", "install", "codex")
    (entry,) = json.loads(path.read_text())["hooks"]["PreToolUse"]
    assert entry["hooks"][0]["command"] == commands.command("codex", ["--preset", "coding"])
