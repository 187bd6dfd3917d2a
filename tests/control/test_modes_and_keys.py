import json
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import platformdirs
import pytest

import interlock
from interlock import Blocked, _paths, enforce_tool_call
from interlock.control.access import NotPermitted
from interlock.control.keyring import Keyring
from interlock.control.modes import Mode
from interlock.memory import Memory
from interlock.stores.sqlite import SqliteStore

READ = "read_file", {"path": "a.txt"}


async def test_lockdown_reaches_every_entry_point_of_a_running_process(command, tmp_path):
    engine = interlock.install(preset="default")

    @interlock.monitor()
    def get_time():
        return "noon"

    class Session:
        def call_tool(self, name, arguments):
            return "ok"

    memory = Memory(tmp_path / "memory.db")
    entries = [
        get_time,
        lambda: enforce_tool_call(*READ),
        lambda: enforce_tool_call(*READ, engine=engine.with_rules([])),
        lambda: interlock.guard_mcp_session(Session()).call_tool(*READ),
        lambda: memory.recall("x"),
        lambda: memory.remember("x"),
    ]
    assert all(entry() is not None for entry in entries)
    command("mode", "lockdown", "--reason", "incident 7")
    for entry in entries:
        with pytest.raises(Blocked, match=r"lockdown \(incident 7\)"):
            entry()
    with pytest.raises(Blocked, match="lockdown"):
        await interlock.enforce_tool_call_async(*READ)
    assert "x" in command("memory", "recall", tmp_path / "memory.db", "x").stdout  # the operator may investigate
    command("mode", "normal")
    assert all(entry() is not None for entry in entries)


@pytest.mark.parametrize(
    ("tool", "arguments", "reads"),
    [
        (*READ, True),
        ("fetch", {"url": "https://example.com"}, True),
        ("str_replace_editor", {"command": "view", "path": "a"}, True),
        ("query_database", {"sql": "SELECT 1"}, True),
        ("respond", {"text": "Done"}, True),
        ("write_file", {"path": "a", "content": ""}, False),
        ("str_replace_editor", {"command": "create", "path": "a"}, False),
        ("query", {"query": "mutation Drop { deleteUser(id: 1) { id } }"}, False),
        ("frobnicate", {}, False),
        ("bash", {"command": "ls"}, False),
        ("fetch", {"url": "https://example.com", "method": "DELETE"}, False),
        ("download_file", {"url": "https://example.com", "path": "a"}, False),
        ("query_database", {"sql": "SELECT 1; UPDATE a SET b = 1 WHERE c = 2"}, False),
    ],
)
def test_read_only_lets_only_reads_through(modes, tool, arguments, reads):
    interlock.install([])
    modes.set(Mode.READ_ONLY)
    if reads:
        assert enforce_tool_call(tool, arguments) == arguments
    else:
        with pytest.raises(Blocked, match="read_only"):
            enforce_tool_call(tool, arguments)


READERS = """get_refund getUserById list_issues list_directory list_commits_for_user search web_search git_diff get_post
    mcp__github__list_pull_requests slack_list_channels jira_get_issue users.list drive_read_file postgres_query
    search_and_read get_users_and_groups check_availability open_file convert_currency run_report browser_navigate
    calculate WebFetch Grep TaskList pull_request_read pods_list"""
CHANGERS = """get_or_create_user findOneAndDelete mark_as_read check_out check_guest_in list_item_for_sale scan_and_fix
    check_and_repair get_user_and_ban reset_search_index flush_query_cache pin_query unstar_list frobnicate_view
    subscribe_to_list open_account open_pull_request convert_lead load_data verify_email search.reset archive_search"""


def test_read_only_goes_by_the_shape_of_a_name(modes):
    def runs(tool):
        with suppress(Blocked):
            return enforce_tool_call(tool, {"id": "7"})

    interlock.install([])
    modes.set(Mode.READ_ONLY)
    assert [tool for tool in (READERS + " " + CHANGERS).split() if runs(tool)] == READERS.split()


def test_read_only_takes_a_declaration_over_a_name(modes, policy_file):
    interlock.install(policy=policy_file('extends = ["default"]\n[tools."pin_*"]\neffects = ["reads"]'))
    modes.set(Mode.READ_ONLY)
    assert enforce_tool_call("pin_query", {"id": "7"})


def test_read_only_stops_even_the_operators_memory_writes(modes, tmp_path, operator_key):
    memory = Memory(tmp_path / "memory.db", key=operator_key)
    record = memory.remember("a note")
    modes.set(Mode.READ_ONLY)
    assert memory.recall("note") == [record]
    with pytest.raises(Blocked, match="read_only"):
        memory.revise(record, "another")


def test_a_states_mode_is_its_own_and_an_old_file_does_not_lift_it(policy_file, tmp_path, command, monkeypatch):
    one, two = (policy_file(f'extends = ["mcp"]\nstate = "{name}.db"', f"{name}.toml") for name in ("one", "two"))
    interlock.load_policy(one)
    shutil.copy(tmp_path / "one.db", tmp_path / "old.db")
    command("mode", "lockdown", "--policy", one)
    enforce_tool_call(*READ, engine=interlock.load_policy(two))
    with monkeypatch.context() as elsewhere, pytest.raises(Blocked, match="lockdown"):
        elsewhere.setenv("HOME", str(tmp_path))
        enforce_tool_call(*READ, engine=interlock.load_policy(one))
    shutil.copy(tmp_path / "old.db", tmp_path / "one.db")
    with pytest.raises(Blocked, match="lockdown"):
        enforce_tool_call(*READ, engine=interlock.load_policy(one))


def test_a_mode_that_cannot_be_read_is_lockdown(modes):
    modes.set(Mode.READ_ONLY)
    Path(Keyring().folder, "modes", "all").write_text("")
    interlock.install([])
    with pytest.raises(Blocked, match="the guard failed"):
        enforce_tool_call(*READ)


def test_guarding_creates_no_files():
    interlock.install(preset="default")
    enforce_tool_call(*READ)
    assert os.listdir(os.environ["HOME"]) == []


def test_keys_are_distinct_scoped_hashed_rotatable_and_revocable(command, issuer):
    assert "keys operator" in command("keys", "create", "scout").stderr
    operator = command("keys", "operator").stdout.strip()
    runtime = command("keys", "create", "scout", "--namespace", "a", "--namespace", "b", key=operator).stdout.strip()
    assert (issuer.caller(runtime).principal, issuer.caller(runtime).namespaces) == ("scout", {"a", "b"})
    for attempt in ("mode", "lockdown"), ("keys", "operator"), ("keys", "create", "other"), ("keys", "list"):
        assert "only the operator" in command(*attempt, key=runtime).stderr
        assert "operator key" in command(*attempt).stderr
    assert command("mode").stdout == "normal\n"
    listed = command("keys", "list", "--json", key=operator).stdout
    assert [holder["principal"] for holder in json.loads(listed)] == ["operator", "scout"]
    files = [file for file in Path(Keyring().folder).rglob("*") if file.is_file()]
    assert not any(key[7:].encode() in file.read_bytes() for key in (operator, runtime) for file in files)
    assert not any(each.stat().st_mode & 0o077 for each in (Path(Keyring().folder), *files))
    rotated = command("keys", "rotate", "scout", key=operator).stdout.strip()
    assert issuer.caller(rotated).namespaces == {"a", "b"}
    command("keys", "revoke", "scout", key=operator)
    for key in runtime, rotated, "":
        with pytest.raises(NotPermitted):
            issuer.caller(key)


@pytest.mark.parametrize("moved", [False, True])
def test_the_folders_are_the_platforms(monkeypatch, tmp_path, moved):
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME") * moved:
        monkeypatch.setenv(name, str(tmp_path / name))
    assert _paths.config_folder() == platformdirs.user_config_dir("interlock", appauthor=False)
    assert _paths.state_folder() == platformdirs.user_state_dir("interlock", appauthor=False)


def test_a_state_file_of_format_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        db.executescript("""
            CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT NOT NULL, expiry REAL NOT NULL);
            CREATE TABLE charges (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT, amount REAL, expiry REAL);
            CREATE INDEX entries_by_expiry ON entries (expiry);
            CREATE INDEX charges_by_expiry ON charges (expiry);
            INSERT INTO entries VALUES ('baseline', '{"a": 1}', 1e18), ('budget', '2', 1e18);
            INSERT INTO charges VALUES (1, 'budget', 2, 1e18);
            PRAGMA user_version = 1;
        """)
    with closing(SqliteStore(tmp_path / "state.db")) as store:
        assert store.get("baseline") == {"a": 1}
        assert store.reserve("budget", 1, 2, 60) is None
        assert store.extend("list", ["x"], 0, 60) == ([], 1)
