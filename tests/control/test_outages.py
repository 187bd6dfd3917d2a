"""The controls and the stores when the disk is full, a file is locked, the clock is wrong or the process forks."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest
import redis

import interlock
from interlock import Blocked, enforce_tool_call
from interlock.audit import AuditLog
from interlock.control.modes import FRESH_SECONDS, Mode
from interlock.memory import Memory
from interlock.stores import sqlite as sqlite_store
from interlock.stores.redis import RedisStore
from interlock.stores.sqlite import SqliteStore
from interlock_core.model.errors import UnreachableError

READ = "read_file", {"path": "a.txt"}
DAY = 86400


def on_full_disk(*words, key=""):
    return subprocess.run(
        [sys.executable, "-B", "-m", "interlock", *map(str, words)],
        capture_output=True,
        text=True,
        env={**os.environ, "INTERLOCK_KEY": key},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        check=False,
    )


@pytest.mark.parametrize("has_key", [False, True])
def test_every_mode_can_be_set_on_a_full_disk(modes, issuer, has_key):
    key = issuer.issue_operator() if has_key else ""
    modes.set(Mode.READ_ONLY, "written while there was room")
    for wanted in "lockdown", "read_only", "lockdown", "normal":
        assert on_full_disk("mode", wanted, key=key).returncode == 0
        assert modes.current().mode == wanted


@pytest.mark.parametrize(
    ("setting", "said"), [('state = "state.db"', "lockdown is set only for"), ('audit = "log"', "the mode is set, but")]
)
def test_a_policys_lockdown_holds_when_its_files_cannot_grow(policy_file, setting, said):
    interlock.install(policy=(policy := policy_file(f'extends = ["default"]\n{setting}')))
    enforce_tool_call(*READ)
    assert said in on_full_disk("mode", "lockdown", "--policy", policy).stderr
    time.sleep(FRESH_SECONDS)
    with pytest.raises(Blocked, match="lockdown"):
        enforce_tool_call(*READ)


def test_a_locked_state_file_stops_only_the_calls_that_need_it(policy_file, tmp_path, monkeypatch, modes):
    monkeypatch.setattr(sqlite_store, "_BUSY_SECONDS", 0.05)
    interlock.install(policy=policy_file('state = "state.db"\n[detectors.cost_budget]\nbudget = 9'))
    with closing(sqlite3.connect(tmp_path / "state.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        enforce_tool_call(*READ)
        with pytest.raises(Blocked, match=r"the guard failed.*state\.db is locked by another program"):
            enforce_tool_call("buy", {"cost": 1})
        modes.set(Mode.LOCKDOWN, "incident")
        with pytest.raises(Blocked, match="incident"):
            enforce_tool_call(*READ)
    modes.set(Mode.NORMAL)
    enforce_tool_call("buy", {"cost": 1})


def test_a_lock_does_not_lift_the_mode_that_a_state_file_held(tmp_path):
    with closing(SqliteStore(path := tmp_path / "state.db")) as store, closing(sqlite3.connect(path)) as other:
        store.update("mode", lambda _: "halted")
        assert store.watched("mode") == "halted"
        other.execute("BEGIN EXCLUSIVE")
        assert store.watched("mode") == "halted"


@pytest.fixture(params=["sqlite", "redis"])
def timed(request, tmp_path, cleanup):
    """A store, and a function that moves its clock. Redis keeps its own, so there the expiries move instead."""
    now = [1e9]

    def move(seconds):
        now[0] += seconds
        for key in list(store._redis.scan_iter()) if request.param == "redis" else ():
            for charge in store._redis.zrange(key, 0, -1) if b"charges:" in key else ():
                store._redis.zincrby(key, -1000 * seconds, charge)
            store._redis.pexpire(key, store._redis.pttl(key) - 1000 * seconds)

    if request.param == "redis":
        store = RedisStore(request.getfixturevalue("redis_server").url)
    else:
        store = SqliteStore(tmp_path / "state.db", lambda: now[0])
    return cleanup.enter_context(closing(store)), move


def admitted(store, per=60):
    return sum(store.reserve("key", 1, 2, per) is not None for _ in range(4))


def test_charges_made_while_the_clock_was_far_ahead_do_not_count(timed):
    store, move = timed
    refund = store.reserve("key", 2, 2, 60)
    move(-DAY)
    assert admitted(store) == 2
    refund()
    assert admitted(store) == 0


def test_a_small_step_back_frees_nothing_and_holds_for_one_window(timed):
    store, move = timed
    assert admitted(store) == 2
    move(-30)
    assert admitted(store) == 0
    move(61)
    assert admitted(store) == 2


def test_a_shorter_window_is_not_taken_for_a_wrong_clock(timed):
    assert (admitted(timed[0], per=DAY), admitted(timed[0], per=60)) == (2, 0)


def test_a_charge_of_format_2_counts_for_one_more_window(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "state.db")) as db:
        db.executescript(";".join([*sqlite_store._FORMATS[0], *sqlite_store._FORMATS[1], "PRAGMA user_version = 2"]))
        db.executescript("INSERT INTO entries VALUES ('key', '2', 9e9); INSERT INTO charges VALUES (1, 'key', 2, 9e9)")
    now = [0]
    with closing(SqliteStore(path, lambda: now[0])) as store:
        assert admitted(store) == 0
        now[0] = 60
        assert admitted(store) == 2


def test_a_lifetime_total_never_expires_and_a_refused_call_leaves_no_key(redis_server):
    with closing(RedisStore(redis_server.url)) as store, redis.Redis.from_url(redis_server.url) as client:
        store.reserve("refused", 1, 2)()
        store.reserve("kept", 1, 2)
        assert {key: client.ttl(key) for key in client.scan_iter()} == {b"interlock:1:sum:kept": -1}


def test_charges_follow_a_failover(redis_server, socket_path, cleanup):
    socket_path.parent.mkdir()
    for name in "old", "new":
        line = ["redis-server", "--port", "0", "--unixsocket", socket_path.with_name(name), "--save", ""]
        server = cleanup.enter_context(subprocess.Popen(line, stdout=subprocess.PIPE, cwd=socket_path.parent))
        cleanup.callback(server.kill)
        assert any(b"ready to accept" in said.lower() for said in server.stdout)
    socket_path.symlink_to("old")
    store = cleanup.enter_context(closing(RedisStore(f"unix://{socket_path}")))
    assert store.reserve("key", 1, 9, 60)
    store._redis.replicaof("127.0.0.1", urlsplit(redis_server.url).port)
    socket_path.unlink()
    socket_path.symlink_to("new")
    with pytest.raises(UnreachableError, match="failover"):
        store.reserve("key", 1, 9, 60)
    time.sleep(0.3)
    assert store.reserve("key", 1, 9, 60)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("kind", ["sqlite", "redis", "log", "memory"])
def test_a_child_forked_beside_a_busy_thread_can_work(kind, tmp_path, request, cleanup):
    if kind == "log":
        log = AuditLog(tmp_path / "log")
        work = lambda: log.append("note")  # noqa: E731
    elif kind == "memory":
        memory = cleanup.enter_context(Memory(tmp_path / "memory.db"))
        work = lambda: memory.remember("a note")  # noqa: E731
    else:
        url = kind == "redis" and request.getfixturevalue("redis_server").url
        store = RedisStore(url) if url else SqliteStore(tmp_path / "state.db")
        cleanup.callback(store.close)
        work = lambda: (store.watched("mode"), store.reserve("key", 1, 1e9, 60))  # noqa: E731
    work()
    stop, ends = threading.Event(), []

    def keep_busy():
        while not stop.wait(0.0005):
            work()

    (thread := threading.Thread(target=keep_busy)).start()
    for _ in range(8):
        time.sleep(0.013)
        if (child := os.fork()) == 0:
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(15)
                work()
                os._exit(0)
            finally:
                os._exit(1)
        ends.append(child)
    stop.set()
    thread.join()
    assert [os.waitpid(child, 0)[1] for child in ends] == [0] * 8
