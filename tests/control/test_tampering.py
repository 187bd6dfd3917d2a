import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

import interlock
from interlock import Blocked, enforce_tool_call
from interlock.audit import AuditLog, log
from interlock.control.keyring import Keyring
from interlock.memory import Memory, Tampered


def sql(*statements):
    def tamper(path):
        with closing(sqlite3.connect(path)) as db, db:
            for statement in statements:
                db.execute(statement)

    return tamper


def lines(change):
    return lambda path: path.write_bytes(b"".join(change(path.read_bytes().splitlines(True))))


def restore(path):
    shutil.copy(f"{path}.old", path)


def restore_row(path):
    sql(f"ATTACH '{path}.old' AS old", "REPLACE INTO records SELECT * FROM old.records WHERE id = 2")(path)


MEMORY_ATTACKS = {
    "edit text": sql("UPDATE records SET text = 'note evil' WHERE id = 1"),
    "raise authority": sql("UPDATE records SET authority = 3 WHERE id = 1"),
    "delete a middle row": sql("DELETE FROM records WHERE id = 3"),
    "delete the newest row and its entry": sql(
        "DELETE FROM records WHERE id = 5", "DELETE FROM journal WHERE record = 5"
    ),
    "empty the journal": sql("DELETE FROM journal"),
    "reorder rows": sql(
        "UPDATE records SET id = -id WHERE id IN (1, 3)", "UPDATE records SET id = 4 + id WHERE id < 0"
    ),
    "reorder the journal": sql("UPDATE journal SET serial = 99 WHERE serial = 1"),
    "blank a seal": sql("UPDATE records SET seal = '', status = 'active' WHERE id = 2"),
    "blank the links": sql("UPDATE journal SET link = NULL"),
    "add a row": sql("INSERT INTO records (id, text, status) VALUES (9, 'note evil', 'active')"),
    "hide a row from search": sql("INSERT INTO search (search) VALUES ('delete-all')"),
    "drop a table": sql("DROP TABLE journal"),
    "restore an old row": restore_row,
    "restore the old file": restore,
    "swap in the old file": lambda path: os.replace(f"{path}.old", path),
    "overwrite the file": lambda path: path.write_bytes(b"junk" * 2000),
    "empty the file": lambda path: path.write_bytes(b""),
    "delete the file": os.unlink,
}
LOG_ATTACKS = {
    "edit an entry": lines(lambda rows: [row.replace(b'"tool1"', b'"toolX"') for row in rows]),
    "delete a middle entry": lines(lambda rows: rows[:2] + rows[3:]),
    "reorder entries": lines(lambda rows: [rows[0], rows[2], rows[1], *rows[3:]]),
    "cut the last entry": lines(lambda rows: rows[:-1]),
    "cut into the last entry": lines(lambda rows: [*rows[:-1], rows[-1][:-9]]),
    "blank the seals": lines(lambda rows: [row[:-35] + b'"}\n' for row in rows]),
    "add an entry": lines(lambda rows: [*rows, rows[-1]]),
    "empty the file": lines(lambda rows: []),
    "restore the old file": restore,
    "delete the file": os.unlink,
}


def assert_locked_down():
    interlock.install(preset="default")
    with pytest.raises(Blocked, match=r"lockdown \(tampering"):
        enforce_tool_call("read_file", {"path": "README.md"})


@pytest.fixture
def memory(tmp_path):
    with Memory(path := tmp_path / "memory.db") as opened:
        for number in range(4):
            opened.remember(f"note {number}")
        shutil.copy(path, f"{path}.old")
        opened.quarantine(2)
        opened.remember("note 4")
        yield opened


@pytest.fixture
def audit(tmp_path):
    interlock.install([], audit=(path := tmp_path / "audit.jsonl"))
    for number in range(5):
        enforce_tool_call(f"tool{number}", {})
        if number == 2:
            shutil.copy(path, f"{path}.old")
    time.sleep(0.02)  # so that the file's times can tell the change from the last entry
    return path


@pytest.mark.parametrize("on", ["opening", "use", "verify"])
@pytest.mark.parametrize("attack", MEMORY_ATTACKS)
def test_tampering_with_memory_latches_lockdown(memory, tmp_path, attack, on):
    time.sleep(0.02)
    MEMORY_ATTACKS[attack](path := tmp_path / "memory.db")
    with pytest.raises(Tampered, match="interlock memory repair"):
        {"opening": lambda: Memory(path), "use": lambda: memory.recall("note"), "verify": memory.verify}[on]()
    assert_locked_down()


@pytest.mark.parametrize("on", ["use", "verify"])
@pytest.mark.parametrize("attack", LOG_ATTACKS)
def test_tampering_with_the_log_latches_lockdown(audit, attack, on):
    LOG_ATTACKS[attack](audit)
    with pytest.raises(Blocked if on == "use" else Tampered, match="interlock audit repair"):
        enforce_tool_call("tool", {}) if on == "use" else AuditLog(audit).verify()
    assert_locked_down()


def test_undoing_the_damage_does_not_lift_the_latch(memory, tmp_path, command):
    good = (path := tmp_path / "memory.db").read_bytes()
    restore(path)
    assert command("memory", "verify", path).returncode == 1
    path.write_bytes(good)
    time.sleep(0.06)
    with pytest.raises(Blocked, match="lockdown"):
        memory.remember("more")
    assert command("mode", "normal").returncode == 0
    assert memory.remember("more").id == 6


def test_tampering_halts_only_what_uses_the_file_and_the_operator_sees_it(policy_file, tmp_path, command):
    one, two = (policy_file(f'extends = ["default"]\naudit = "{name}.jsonl"', f"{name}.toml") for name in "ab")
    enforce_tool_call("tool", {}, engine=interlock.load_policy(one))
    (log := tmp_path / "a.jsonl").unlink()
    for _ in range(2):
        with pytest.raises(Blocked, match="audit repair"):
            enforce_tool_call("tool", {}, engine=interlock.load_policy(one))
    enforce_tool_call("tool", {}, engine=interlock.load_policy(two))
    shown = command("mode").stdout
    assert (shown.split()[0], "lockdown" in shown, "a.jsonl" in shown.replace("\n", "")) == ("normal", True, True)
    assert command("mode", "--policy", one).stdout.startswith("lockdown")
    assert command("audit", "repair", log).returncode == command("mode", "normal").returncode == 0
    enforce_tool_call("tool", {}, engine=interlock.load_policy(one))
    assert command("mode").stdout == "normal\n"


def test_moving_a_file_does_not_lift_its_latch(memory, tmp_path, modes):
    modes.latch(str(path := tmp_path / "memory.db"), "tampering: seen earlier")
    with Memory(path.rename(tmp_path / "moved.db")):
        assert modes.latches(str(tmp_path / "moved.db")) == ["tampering: seen earlier"]


def test_a_latch_of_version_0_2_holds_for_everything_until_it_is_cleared(command):
    Keyring().publish(b'{"format": 1, "mode": "lockdown", "reason": "tampering: old"}', "modes", "tampered")
    assert_locked_down()
    assert command("mode", "normal").stdout == "normal\n"


def test_an_operator_repairs_a_memory(memory, tmp_path, command, operator_key):
    with Memory(path := tmp_path / "memory.db", key=operator_key) as operator:
        operator.remember("note of mine", "human")
    assert "needs no repair" in command("memory", "repair", path, key=operator_key).stderr
    MEMORY_ATTACKS["edit text"](path)
    assert "operator key" in command("memory", "repair", path).stderr
    assert "Kept 5 records and left out 1" in command("memory", "repair", path, key=operator_key).stdout
    command("mode", "normal", key=operator_key)
    assert {record.text: record.authority.name for record in memory.recall("note")} == dict.fromkeys(
        ["note 2", "note 3", "note 4", "note of mine"], "OBSERVED"
    )


def test_an_operator_repairs_a_log(audit, command):
    LOG_ATTACKS["cut the last entry"](audit)
    assert command("audit", "verify", audit).returncode == 1
    assert command("audit", "repair", audit).returncode == command("mode", "normal").returncode == 0
    enforce_tool_call("tool", {})
    assert [entry["kind"] for entry in AuditLog(audit).entries()] == ["log", "repaired", "decision"]
    assert len(list(audit.parent.glob("audit.jsonl.tampered-*/audit.jsonl"))) == 1


def test_a_moved_memory_opens_and_a_copy_or_other_keys_are_refused_without_lockdown(memory, tmp_path, modes):
    with pytest.raises(Tampered, match="is a copy"):
        Memory(tmp_path / "memory.db.old")
    with pytest.raises(Tampered, match="name the key folder"):
        Memory(tmp_path / "memory.db", keys=tmp_path / "other")
    with Memory((tmp_path / "memory.db").rename(tmp_path / "moved.db")) as moved:
        assert moved.verify() == 5
    assert modes.current().mode == "normal"


WRITER = """
import os, sys, interlock
from interlock.audit import AuditLog
from interlock.memory import Memory
interlock.install([])
Memory("warm.db").remember("so that each child starts with everything loaded")
for _ in sys.stdin:
    if (child := os.fork()) == 0:
        os.write(1, b"%d\\n" % os.getpid())
        memory, log = Memory("memory.db"), AuditLog("audit.jsonl", rotate_bytes=4000)
        os.write(1, b"ready\\n")
        while True:
            record = memory.remember("a note")
            log.append("note", record=record.id)
            os.write(1, b"%d\\n" % record.id)
    os.waitpid(child, 0)
    os.write(1, b"gone\\n")
"""


def test_two_hundred_kills_lose_no_acknowledged_write_and_cause_no_lockdown(tmp_path, modes):
    acknowledged, moments = set(), random.Random(0)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", WRITER], cwd=tmp_path, **pipes) as writer:
        for _ in range(200):
            writer.stdin.write("\n")
            child = int(writer.stdout.readline())
            assert writer.stdout.readline() == "ready\n"
            time.sleep(moments.uniform(0, 0.006))
            os.kill(child, signal.SIGKILL)
            acknowledged |= set(map(int, iter(writer.stdout.readline, "gone\n")))
    assert acknowledged
    with Memory(tmp_path / "memory.db") as memory:
        assert memory.verify() >= len(acknowledged)
        assert all(memory.get(id).text == "a note" for id in acknowledged)
    assert acknowledged <= {entry.get("record") for entry in AuditLog(tmp_path / "audit.jsonl").entries()}
    assert modes.current().mode == "normal"


def test_a_power_cut_may_cost_the_log_only_what_was_not_synced(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "_SYNC_SECONDS", 3600)
    opened = AuditLog(path := tmp_path / "audit.jsonl")
    opened.append("kept")
    opened.sync()
    synced = path.read_bytes()
    opened.append("lost")
    path.write_bytes(synced + b"\0" * 40)
    monkeypatch.setattr(log, "_boot", lambda: "another boot")
    assert opened.verify() == 2
    monkeypatch.setattr(log, "_boot", lambda: "a third boot")
    path.write_bytes(synced[:-5])
    with pytest.raises(Tampered):
        opened.verify()


def test_a_full_disk_blocks_with_a_clear_reason_and_is_no_tampering(memory, audit, modes):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (audit.stat().st_size + 20, usual[1]))
    try:
        with pytest.raises(Blocked, match="could not be recorded: File too large"):
            enforce_tool_call("tool", {})
        with pytest.raises(Blocked, match=r"memory\.db cannot be used: .*disk"):
            memory.remember("more")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    enforce_tool_call("tool", {})
    assert (AuditLog(audit).verify(), memory.verify(), modes.current().mode) == (7, 5, "normal")
