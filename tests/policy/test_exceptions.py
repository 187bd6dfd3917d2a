import json

import pytest

import interlock
from interlock import Blocked, enforce_tool_call

CARD, OTHER_CARD = "4000 0566 5566 5556", "4111 1111 1111 1111"


def stopped(tool, args, **options):
    try:
        return enforce_tool_call(tool, args, **options) != args
    except Blocked:
        return True


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


@pytest.fixture
def printed(command, policy_file):
    """Installs the default preset with the exception that `interlock check` prints for a call."""

    def install(tool, args):
        exception = json.loads(command("check", tool, json.dumps(args), "--json").stdout)["exception"]
        interlock.install(policy=(path := policy_file(f'extends = ["default"]\n{exception}')))
        return exception, path

    return install


def test_a_value_frees_only_the_text_that_it_matches(policy_file):
    policy = 'add = ["pii_redaction"]\n[[exceptions]]\ndetector = "pii_redaction"\nvalue = "*@acme.example*"'
    interlock.install(policy=policy_file(policy))
    text = enforce_tool_call("send_message", {"text": f"Card {CARD}, kim@b.example -- help@acme.example"})["text"]
    assert text == "Card [REDACTED CARD], [REDACTED EMAIL] -- help@acme.example"


def test_a_value_frees_one_statement_of_several(policy_file):
    policy = 'extends = ["business"]\n[[exceptions]]\ndetector = "sql_statement"\nvalue = "DROP TABLE tmp_*"'
    interlock.install(policy=policy_file(policy))
    assert not stopped("run_sql", {"sql": "DROP TABLE tmp_a"})
    assert stopped("run_sql", {"sql": "DROP TABLE tmp_a; DROP TABLE users"})


def test_the_printed_exception_for_a_secret_holds_only_its_digest(printed):
    exception, _ = printed("send_message", {"text": f"Test with {CARD}"})
    assert "5556" not in exception
    text = enforce_tool_call("send_message", {"text": f"Not {OTHER_CARD} but {CARD}"})["text"]
    assert text == f"Not [REDACTED CARD] but {CARD}"


@pytest.mark.parametrize("given", ["tests/id_rsa", "./tests/id_rsa", "{project}/tests/id_rsa"])
def test_a_printed_path_is_relative_to_the_project(project, printed, given, monkeypatch, tmp_path):
    exception, _ = printed("read_file", {"path": given.format(project=project)})
    assert 'path = "tests/id_rsa"' in exception
    assert not stopped("read_file", {"path": f"{project}/tests/id_rsa"})
    monkeypatch.chdir(tmp_path)
    within = {"labels": {"cwd": f"{project}/docs"}}
    assert not stopped("read_file", {"path": f"{project}/tests/id_rsa"}, **within)
    assert not stopped("read_file", {"path": "tests/id_rsa"}, labels={"cwd": str(project)})
    assert stopped("read_file", {"path": "tests/id_rsa"}, **within)
    assert stopped("read_file", {"path": f"{tmp_path}/other/tests/id_rsa"}, **within)


@pytest.mark.parametrize(
    ("freed", "other"),
    [
        ("cat tests/id_rsa", "cat deploy/id_rsa"),
        ("git push --force origin main", "git push --force origin main; git push --force origin release"),
    ],
)
def test_the_printed_exception_works_in_a_hook(project, printed, freed, other):
    from interlock.hooks.checking import answer

    _, policy = printed("run_shell", {"command": freed})

    def objection(line):
        step = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project), "tool_name": "Bash"}
        given = json.dumps(step | {"tool_input": {"command": line}}).encode()
        return answer(["claude-code", "--policy", str(policy)], given, "/")[1]

    assert not objection(freed)
    assert b"permissionDecision" in objection(other)
