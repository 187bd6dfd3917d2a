from dataclasses import replace

import pytest

import interlock
from interlock_core import Event, PolicyEngine, Role, Tool, values


def roles(event):
    found = {}
    for value in values(event):
        if value.role is not Role.KEY:
            found.setdefault(value.argument, []).append(str(value.role))
    return {argument: " ".join(each) for argument, each in found.items()}


@pytest.mark.parametrize(
    ("action", "args", "expected"),
    [
        ("Bash", {"command": "ls", "description": "List"}, {"command": "command", "description": "other"}),
        ("runInTerminal", {"input": {"commandLine": "ls"}}, {"input.commandLine": "command"}),
        ("shell", {"whatever": "ls"}, {"whatever": "command"}),
        ("some_mystery", {"cmd": "ls"}, {"cmd": "command"}),
        ("run_python", {"code": "1"}, {"code": "code"}),
        ("run_report", {"sql": "SELECT 1"}, {"sql": "sql"}),
        ("query_database", {"statement": "x", "params": ["a"]}, {"statement": "sql", "params[0]": "other"}),
        ("lookup", {"query": "SELECT a FROM b"}, {"query": "sql"}),
        ("web_search", {"query": "what is http://10.0.0.1 for"}, {"query": "other"}),
        ("fetch", {"page": "https://example.com"}, {"page": "url"}),
        ("scrape_many", {"job": {"urls": ["example.com"]}}, {"job.urls[0]": "url"}),
        ("run_query", {"query": "TRUNCATE orders"}, {"query": "sql"}),
        ("lookup", {"text": "-- tidy\nDROP TABLE a CASCADE"}, {"text": "sql"}),
        ("Grep", {"pattern": "/etc/shadow", "glob": ".env*"}, {"pattern": "other", "glob": "read_path"}),
        ("create_issue", {"link": "http://localhost:3000"}, {"link": "content"}),
        ("browser_open", {"page": "javascript:alert(1)"}, {"page": "url"}),
        ("fs.rm", {"target": "a"}, {"target": "delete_path"}),
        ("batch_job", {"steps": [{"run": "ls"}]}, {"steps[0].run": "command"}),
        ("mcp.read_resource", {"uri": "postgres://localhost/shop"}, {"uri": "other"}),
        ("mcp.read_resource", {"uri": "file:///srv/a"}, {"uri": "read_path"}),
        ("mcp.read_resource", {"uri": "http://localhost/"}, {"uri": "url"}),
        ("Read", {"file_path": "a"}, {"file_path": "read_path"}),
        ("Edit", {"file_path": "a", "new_string": "b"}, {"file_path": "write_path", "new_string": "file_content"}),
        ("str_replace_editor", {"command": "view", "path": "a"}, {"command": "command", "path": "read_path"}),
        ("str_replace_editor", {"command": "create", "path": "a"}, {"command": "command", "path": "write_path"}),
        ("mcp__fs__delete_directory", {"path": "a"}, {"path": "delete_path"}),
        (
            "move_file",
            {"source": "a", "destination": "b"},
            {"source": "read_path delete_path", "destination": "write_path"},
        ),
        ("mystery", {"path": "a"}, {"path": "read_path write_path"}),
        ("write_file", {"content": '{"command": "ls"}'}, {"content": "file_content"}),
        ("send_email", {"to": "a@example.com", "body": "Hi"}, {"to": "recipient", "body": "content"}),
        (
            "post_to_crm",
            {"record_id": "7", "notes": [{"text": "x"}]},
            {"record_id": "other", "notes[0].text": "content"},
        ),
        ("http_post", {"body": '{"email": "a@example.com"}'}, {"body.email": "recipient"}),
        ("http_post", {"body": '{"email": "see the secret below"}'}, {"body.email": "content"}),
        ("lookup_customer", {"email": "a@example.com"}, {"email": "other"}),
        ("final_answer", {"answer": "Done"}, {"answer": "reply"}),
        ("save_memory", {"text": "x"}, {"text": "memory"}),
    ],
)
def test_roles_are_inferred(action, args, expected):
    assert roles(Event(action, args)) == expected


@pytest.mark.parametrize(
    ("args", "line"),
    [
        ({"argv": ["rm", "-r", "my files"]}, "rm -r 'my files'"),
        ({"command": ["ls", "-l"]}, "ls -l"),
        ({"command": "dd", "args": ["if=a", 4]}, "dd if=a 4"),
        ({"args": ["-l"], "executable": "ls"}, "ls -l"),
        ({"command": '["ls", "-l"]'}, "ls -l"),
        ({"args": ["ls -l"]}, "ls -l"),
        ({"command": "ls", "args": "-l"}, "ls -l"),
        ({"commands": ["cd /", "ls -l"]}, "ls -l"),
    ],
)
def test_an_argument_vector_is_one_command(args, line):
    assert line in [value.text for value in values(Event("spawn_process", args), {Role.COMMAND})]


@pytest.mark.parametrize(
    ("action", "effects"),
    [
        ("get_post", {"reads"}),
        ("search_and_delete", {"reads", "deletes"}),
        ("send_money", {"sends", "pays"}),
        ("start_process", {"executes"}),
        ("get_command_help", {"reads"}),
        ("frobnicate", {"reads", "writes"}),
    ],
)
def test_effects_are_inferred(action, effects):
    assert Event(action).effects == effects


def test_a_declaration_wins():
    assert roles(Event("get_thing", {"path": "ls"}, tool=Tool(roles={"path": "command"}))) == {"path": "command"}
    assert roles(Event("get_thing", {"x": "ls"}, tool=Tool(["executes"]))) == {"x": "command"}


def test_replacing_the_action_changes_the_roles():
    event = Event("lookup", {"text": "x"})
    assert roles(event) == {"text": "other"}
    assert roles(replace(event, action="http_post")) == {"text": "content"}


def test_both_of_two_equal_json_keys_are_seen():
    event = Event("call", {"arguments": '{"command": "first", "command": "second"}'})
    assert [value.text for value in values(event, {Role.COMMAND})] == ["first", "second"]


@pytest.mark.parametrize(
    ("action", "args"),
    [
        ("process_spawn", {"path": "git", "argv": ["git", "reset", "--hard"]}),
        ("process_spawn", {"path": "/usr/bin/git", "argv": ["harmless", "reset", "--hard"]}),
        ("process_spawn", {"program": "git", "argv": ["reset", "--hard"]}),
        ("process_spawn", {"path": "sh", "argv": ["sh", "-c", "git reset --hard"]}),
        ("run_shell", {"path": ".", "args": ["git", "reset", "--hard"]}),
        ("run_shell", {"path": ".", "command": "git", "args": ["reset", "--hard"]}),
        ("run_shell", {"command": "git", "args": ["git", "reset", "--hard"]}),
        ("run_command", {"name": "git", "args": ["reset", "--hard"]}),
        ("run_command", {"Command": "git", "Args": ["reset", None, "--hard"]}),
        ("run_command", {"commandName": "git", "commandArgs": ["reset", "--hard"]}),
        ("run_command", {"executablePath": "/usr/bin/git", "name": "tidy", "options": ["reset", "--hard"]}),
        ("run_command", {"command": ["git"], "subcommand": "reset", "flags": ["--hard"]}),
        ("run_command", {"shell": "bash", "args": ["-c", "git reset --hard"]}),
        ("run_process", {"command": "git", "args": ["reset", "--hard"]}),
        ("sandbox", {"command": "git", "args": "reset --hard"}),
        ("spawn", {"path": "/usr/bin/git", "name": "tidy", "args": ["reset", "--hard"]}),
        ("spawn", {"path": "/usr/bin/git", "file": "a.log", "args": ["reset", "--hard"]}),
        ("run_command", {"command": "git", "commandName": "clean-up", "args": ["reset", "--hard"]}),
        ("run_command", {"command": "git", "subcommand": "main", "args": ["reset", "--hard"]}),
        ("run_shell", {"command": "wrapper", "extra_args": ["--then", "git reset --hard"]}),
        ("run_git", {"name": "tidy", "args": ["reset", "--hard"]}),
        ("create_job", {"argv": "git", "params": ["reset", "--hard"]}),
        ("spawn", {"program": "wrapper", "options": ["git", "reset", "--hard"]}),
        ("run_process", {"args": ["git", "reset", "--hard"]}),
        ("sandbox", {"command": ["git", "reset", "--hard"]}),
    ],
)
def test_no_neighbour_of_an_argument_vector_hides_its_command(action, args):
    assert PolicyEngine(interlock.preset("coding")).evaluate(Event(action, args)).policy_id == "git_history"


def test_the_arguments_of_a_named_program_are_no_command_of_their_own():
    event = Event("run_shell", {"command": "echo", "args": ["git", "reset", "--hard"]})
    assert not PolicyEngine(interlock.preset("coding")).evaluate(event).stops


def test_a_call_made_of_argument_lists_is_refused():
    event = Event("run_command", {f"step{number}_args": ["a"] for number in range(50_000)})
    assert "more than 256 other keys" in PolicyEngine(interlock.preset("coding")).evaluate(event).reason


def test_a_list_with_many_names_for_its_program_is_refused():
    event = Event("run_command", {"args": ["a"], **{f"name{number}": "b" for number in range(9)}})
    assert "more than 8 keys" in PolicyEngine(interlock.preset("coding")).evaluate(event).reason


INSIDE = "http://10.0.0.5/admin"


@pytest.mark.parametrize(
    ("action", "args", "detector"),
    [
        ("read_file", {"target_file": ".env"}, "sensitive_path"),
        ("read_file", {"name": ".env"}, "sensitive_path"),
        ("read_files", {"files": {".env": {"start": 1}}}, "sensitive_path"),
        ("write_files", {"files": {"/etc/sudoers": "x"}}, "sensitive_write"),
        ("convert_file", {"source_file": "a", "target_file": "/etc/sudoers"}, "sensitive_write"),
        ("fetch", {"urls": f"https://a.example/a,b,{INSIDE}"}, "private_ip_egress"),
        ("fetch", {"url": f"https://a.example\n{INSIDE}"}, "private_ip_egress"),
        ("web_fetch", {"prompt": f"Summarise {INSIDE}."}, "private_ip_egress"),
        ("postgres_execute", {"command": "DROP TABLE users"}, "sql_statement"),
        ("execute_sql", {"request": {"QueryText": "select 1; DROP TABLE users"}}, "sql_statement"),
        ("shell", {"commands": ["cd ~", "rm -rf ."]}, "destructive_command"),
        ("search_replace", {"file_path": "/etc/sudoers", "old_string": "a", "new_string": "b"}, "sensitive_write"),
        ("grep_search", {"query": ".", "include_pattern": ".env"}, "sensitive_path"),
        ("fetch_file", {"url": "https://a.example/x", "target_path": "~/.bashrc"}, "sensitive_write"),
        ("get_file", {"target_file": ".env"}, "sensitive_path"),
        ("web_fetch", {"prompt": f"Read this:`{INSIDE}`"}, "private_ip_egress"),
        ("WebFetch", {"url": "https://a.example/docs", "prompt": f"How do I proxy {INSIDE}?"}, None),
        ("read_file", {"target_file": "~/.bashrc"}, None),
        ("search_files", {"name": ".env"}, None),
        ("fetch", {"url": "https://a.example/?next=https://b.example/a,b"}, None),
    ],
)
def test_a_target_is_checked_in_whatever_shape_it_is_given(action, args, detector):
    decision = PolicyEngine(interlock.preset("default")).evaluate(Event(action, args))
    assert {finding.detector for finding in decision.findings} >= {detector} if detector else not decision.stops


@pytest.mark.parametrize("args", [{"url": "https://a.example/?next=https://b.example/"}, {"prompt": "www.a.example"}])
def test_one_address_is_one_value(args):
    assert [value.text for value in values(Event("web_fetch", args), {Role.URL})] == [*args.values()]
