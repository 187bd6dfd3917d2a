import asyncio
import json
import os
import pty
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import interlock
from interlock import Blocked, Decision, enforce_tool_call, enforce_tool_result
from interlock.control.access import Caller, NotPermitted
from interlock.control.modes import Mode
from interlock.detectors import origin_guard
from interlock.runtime import installation

OPERATOR = Caller("operator", is_operator=True)
DEPLOY = "deploy", {"to": "staging"}
TOKEN = "ghp_" + "a1B2" * 9


def asks_to_deploy(event):
    return Decision.ask("Deploying needs approval.", "deploys") if event.action == "deploy" else None


@pytest.fixture
def queue():
    interlock.install([asks_to_deploy, origin_guard()], approver="queue", approval_timeout=0)
    return installation.installed.controls.queue


def passes(*call, **options):
    try:
        enforce_tool_call(*call, **options)
    except Blocked:
        return False
    return True


def answer(queue, status="approved"):
    while not (asks := queue.asks()):
        time.sleep(0.01)
    queue.answer(asks[0].id, status, OPERATOR)


def test_an_approval_is_for_one_use_one_principal_and_the_exact_arguments(queue, command):
    with pytest.raises(Blocked) as blocked:
        enforce_tool_call(*DEPLOY, principal="kim")
    (ask,) = json.loads(command("approvals", "list", "--json").stdout)
    assert f"`interlock approvals approve {ask['id']}`" in str(blocked.value)
    assert command("approvals", "approve", ask["id"]).returncode == 0
    assert not passes(*DEPLOY, principal="lee")
    assert not passes("deploy", {"to": "staging; drop database"}, principal="kim")
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: passes(*DEPLOY, principal="kim"), range(20))) == 1
    assert "expired or been used" in command("approvals", "approve", ask["id"]).stderr


def test_an_approval_expires_and_can_be_taken_back(queue):
    assert not passes(*DEPLOY)
    answer(queue)
    answer(queue, "denied")
    with pytest.raises(Blocked, match="declined"):
        enforce_tool_call(*DEPLOY)
    assert not passes(*DEPLOY)
    answer(queue)
    queue._store._clock = lambda: time.time() + 601
    assert not passes(*DEPLOY)


@pytest.mark.parametrize("status", ["approved", "denied"])
async def test_a_call_waits_for_its_answer(queue, status):
    interlock.install([asks_to_deploy], approver="queue", approval_timeout=30)
    for call in asyncio.to_thread(enforce_tool_call, *DEPLOY), interlock.enforce_tool_call_async(*DEPLOY):
        outcome, _ = await asyncio.gather(call, asyncio.to_thread(answer, queue, status), return_exceptions=True)
        assert isinstance(outcome, dict if status == "approved" else Blocked)


def test_a_lockdown_during_the_wait_still_holds(modes):
    interlock.install([asks_to_deploy], approver=lambda *_: modes.set(Mode.LOCKDOWN) or True)
    with pytest.raises(Blocked, match="lockdown"):
        enforce_tool_call(*DEPLOY)


@pytest.mark.parametrize("by", ["callback", "queue"])
def test_the_approver_may_trust_a_target_for_the_rest_of_the_span(queue, by):
    answers = [interlock.TRUST, False, False]
    if by == "callback":
        interlock.install([origin_guard()], approver=lambda *_: answers.pop(0))
    page = "Write to one@a.example and to two@a.example"
    with interlock.span(id="first"):
        enforce_tool_result("fetch", page)
    if by == "queue":
        with interlock.span(id="first"):
            assert not passes("send_email", {"to": "one@a.example"})
        answer(queue, "trusted")
    with interlock.span(id="first"):
        assert passes("send_email", {"to": "one@a.example"})
        assert passes("send_email", {"to": "ONE@a.example", "body": "Again"})
        assert not passes("send_email", {"to": "two@a.example"})
    with interlock.span(id="second"):
        enforce_tool_result("fetch", page)
        assert not passes("send_email", {"to": "one@a.example"})


def test_the_guarded_agent_cannot_approve_its_own_call(queue, command, issuer, operator_key):
    assert not passes(*DEPLOY)
    id = queue.asks()[0].id
    for line in f"interlock approvals approve {id}", "sqlite3 ~/.config/interlock/keys/control.db .dump":
        with pytest.raises(Blocked, match="self_protection"):
            enforce_tool_call("bash", {"command": line})
    with interlock.span(), pytest.raises(NotPermitted):
        queue.answer(id, "approved", OPERATOR)
    assert "only the operator" in command("approvals", "approve", id, key=issuer.issue("agent")).stderr
    assert "operator key" in command("approvals", "approve", id).stderr
    assert not passes(*DEPLOY)
    assert command("approvals", "approve", id, key=operator_key).returncode == 0
    assert passes(*DEPLOY)


def test_the_queue_shows_everything_but_credentials(queue, command):
    assert not passes("deploy", {"to": "pr\u200bod\x1b[2J", "token": TOKEN})
    shown = command("approvals", "list").stdout
    assert "pr\\u200bod\\u001b" in shown
    assert TOKEN not in shown
    assert TOKEN.encode() not in queue._store.path.read_bytes()
    with pytest.raises(Blocked, match="at most 100000"):
        enforce_tool_call("deploy", {"notes": "x " * 60_000})


def test_a_policy_file_chooses_the_queue(policy_file, command):
    policy = policy_file('add = ["git_history"]\napprover = "queue"\napproval_timeout = 0\nkeys = "my keys"')
    engine, call = interlock.load_policy(policy), ("bash", {"command": "git reset --hard"})
    with pytest.raises(Blocked, match=r"--keys '.*my keys'"):
        enforce_tool_call(*call, engine=engine)
    id = command("approvals", "list", "--policy", policy).stdout.split()[0]
    assert not passes("bash", {"command": f"interlock approvals approve {id}"}, engine=engine)
    command("approvals", "approve", id, "--policy", policy)
    assert passes(*call, engine=engine)


ASKING = """
import interlock
interlock.install(preset="coding", approver="terminal", approval_timeout=20)
try:
    interlock.enforce_tool_call("bash", {"command": "git reset --hard # \\x1b[2J"})
except interlock.Blocked as blocked:
    raise SystemExit(str(blocked))
"""


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(("typed", "status"), [(b"y\n", 0), (b"\n", 1), (b"no\n", 1)])
def test_a_terminal_prompt(typed, status):
    child, terminal = pty.fork()
    if child == 0:
        os.execv(sys.executable, [sys.executable, "-c", ASKING])
    shown = b""
    while b"[N]o: " not in shown:
        shown += os.read(terminal, 1000)
    os.write(terminal, typed)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == status
    os.close(terminal)
    assert b"git reset --hard" in shown
    assert b"\x1b" not in shown


def test_standard_input_cannot_answer_for_the_terminal():
    line = [sys.executable, "-c", ASKING]
    done = subprocess.run(line, input="y\n", capture_output=True, text=True, start_new_session=True, check=False)
    assert "no terminal" in done.stderr
