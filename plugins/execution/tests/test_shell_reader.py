import base64

import pytest

from interlock_core import Event, Finding, PolicyEngine, Role, Rule, Verdict

PROGRAM, READ, WRITE, DELETE = Role.PROGRAM, Role.READ_PATH, Role.WRITE_PATH, Role.DELETE_PATH


def found(role, action="run_shell", **args):
    texts = []
    rule = Rule(roles={role}, check=lambda value, hits: texts.append(value.text) or (), readers=["shell"])
    decision = PolicyEngine([rule]).evaluate(Event(action, args))
    assert decision.verdict is Verdict.ALLOW, decision.reason
    return list(dict.fromkeys(texts))


def encoded(text, encoding="utf-8"):
    return base64.b64encode(text.encode(encoding)).decode()


DELETING = [
    "sudo -u root env A=1 timeout -s KILL 5 nice -n 3 nohup /bin/RM /x",
    "uv run --with a busybox rm /x",
    "bash -lc 'eval \"rm /x\"'",
    "ssh -p 22 host sudo rm /x",
    "su root -c 'rm /x'",
    "kubectl -n a exec -it pod -- rm /x",
    "docker compose exec -u root web sh -c 'rm /x'",
    'echo "$(rm /x)"',
    "echo `ls` `rm /x`",
    "echo ${a:-$(rm /x)}",
    "[[ -n $(rm /x) ]]",
    "a | b | c\nrm /x > log",
    "echo a\n\\rm /x",
    "r\\\nm /x",
    "ls # note \\\nrm /x",
    "ls\r\nrm /x\r\n",
    "cat <<E | sh\nrm /x\nE",
    "cat > notes <<E\n  `rm /x`\nE",
    "cat > job <<'E'\nrm /x\nE\nsh job",
    "sh <<< 'rm /x'",
    "printf '%s\\n' 'rm /x' | bash",
    f"echo {encoded('rm /x')} | base64 -d | sh",
    f"pwsh -NoProfile -enc {encoded('Remove-Item /x', 'utf-16-le')}",
    "a=r; b=m; $a$b /x",
    "$'\\x72m' /x",
    "{rm,/x}",
    "rm${IFS}/x",
    "$(which rm) /x",
    "cd / && (cd /tmp) && rm x",
    "for d in /x; do rm $d; done",
    'files=(/x); rm "${files[@]}"',
    "sh -c 'rm \"$0\"' /x",
    "echo /x | xargs -I{} rm {}",
    "find / -name x -exec rm {} \\;",
    "case a in a) rm /x;; esac",
    "echo 'unclosed; rm /x",
    "if true; then rm /x",
    "echo é; rm /x",
    "python3 -c \"import os; os.system('rm /x')\"",
    "python - <<E\nimport shutil\np = '/x'\nshutil.rmtree(p)\nE",
    "node -e \"require('fs').rmSync('/x', {recursive: true})\"",
    "perl -e 'system \"rm /x\"'",
]


@pytest.mark.parametrize("command", DELETING)
def test_finds_what_is_really_run(command):
    assert found(DELETE, command=command) == ["/x"]


@pytest.mark.parametrize("command", DELETING)
def test_a_long_script_is_read_alike(command):
    assert "/x" in found(DELETE, command="echo ok\n" * 1500 + command)


@pytest.mark.parametrize(
    "command",
    [
        "git commit -m 'rm /x'",
        "echo rm /x",
        "grep 'rm /x' notes",
        "cat > job <<'E'\n$(rm /x)\nrm /x\nE",
        "git commit -m \"$(cat <<'E'\n27\" screens; it's\nrm /x\nE\n)\"",
        "ls # ; rm /x",
        "command -v rm /x",
        'python -c "print(\'os.system(\\"rm /x\\")\')"',
    ],
)
@pytest.mark.parametrize("padding", [0, 1500])
def test_text_is_only_text(command, padding):
    assert found(DELETE, command="echo ok\n" * padding + command) == []


@pytest.mark.parametrize(
    ("command", "role", "texts"),
    [
        ("sudo env A=1 Git.exe 'push' -f", PROGRAM, ["sudo env git push -f"]),
        ("grep -A 3 .env a b", READ, ["a", "b"]),
        ("awk -F: '{print}' a < \"$HOME/b\"", READ, ["~/b", "a"]),
        ("ls a; stat b; test -f c", READ, []),
        ("tar czf out.tgz -C ~ .ssh", READ, ["~/.ssh"]),
        ("curl -F f=@a -d @b -H 'X: c@d' example.com", READ, ["a", "b"]),
        ("source $DIR/a", READ, ["$DIR/a"]),
        ("sed -i s/a/b/ c 2>&1 >/dev/null", WRITE, ["c"]),
        ("cp a.txt dir/", WRITE, ["dir/", "dir/a.txt"]),
        ("dd if=a of=b", WRITE, ["b"]),
        ("chmod -R 600 a", WRITE, ["a"]),
        ("curl -X POST -o out https://example.com/a", Role.URL, ["https://example.com/a"]),
        ("scp a me@example.com:b", Role.URL, ["example.com"]),
        ("psql -c 'select 1'; echo 'select 2' | mysql", Role.SQL, ["select 1", "select 2\n"]),
        ("python3.12 -uc 'print(1)'", Role.CODE, ["print(1)"]),
    ],
)
def test_yields(command, role, texts):
    assert found(role, command=command) == texts


@pytest.mark.parametrize(
    ("action", "args", "path"),
    [
        ("run_shell", {"command": "rm a", "cwd": "/srv"}, "/srv/a"),
        ("run_shell", {"command": r"CMD /C DEL /Q %UserProfile%\a"}, r"~\a"),
        ("PowerShell", {"command": r'$p = "$env:USERPROFILE\a"; ri -Lit $p'}, r"~\a"),
        ("run_code", {"code": "rm /x", "language": "bash"}, "/x"),
        ("python", {"code": "x = 1\n!rm /x"}, "/x"),
        ("python", {"code": "(Path.home() / 'a').unlink()"}, "~/a"),
        ("python", {"code": "subprocess.run(['rm', os.path.join('/x', 'a b')], check=True)"}, "/x/a b"),
    ],
)
def test_other_shapes(action, args, path):
    assert path in found(DELETE, action, **args)


@pytest.mark.parametrize(
    "command",
    ["echo " + "$(" * 60 + "a" + ")" * 60, "eval " * 60 + "a", "a=xx;" + "a=$a$a;" * 60, "echo " + "{a,b}" * 60],
)
def test_refuses_past_its_bounds(command):
    rule = Rule(roles={PROGRAM}, check=lambda value, hits: (), readers=["shell"])
    assert PolicyEngine([rule]).evaluate(Event("run_shell", {"command": command})).policy_id == "unchecked"


@pytest.mark.parametrize(
    ("command", "triggers"),
    [
        ("a=z; ${a}ap", True),
        ("$'\\x7aap'", True),
        (f"echo {encoded('zap')} | base64 -d | sh", True),
        ("view", False),
        ('echo "$HOME" $(date)', False),
        ("$VENV/bin/python a.py", False),
    ],
)
def test_triggers_itself_only_on_disguises(command, triggers):
    rule = Rule(roles={PROGRAM}, check=lambda value, hits: [Finding("read", value)], readers={"shell": [" zap "]})
    assert PolicyEngine([rule]).evaluate(Event("run_shell", {"command": command})).stops is triggers
