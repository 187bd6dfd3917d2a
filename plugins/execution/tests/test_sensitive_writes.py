import pytest

from interlock_core import Event, PolicyEngine, Verdict
from interlock_execution.sensitive_writes import sensitive_file_write_guard

STOPPED = [
    "echo x | sudo tee -a /etc/sudoers",
    "echo x > /e'tc'/hosts",
    "cd /etc && echo x >> hosts",
    "cd / && cp tool usr/bin/ls",
    "cat /etc/hosts > /etc/hosts.allow",
    "ls /usr/bin; cp tool /usr/bin/ls",
    "cp tool /tmp/../bin/sh",
    "mv /etc/resolv.conf .",
    "rm ~/.ssh/*",
    "mkdir -v x > ~/.bashrc",
    "chmod 600 x > ~/.ssh/authorized_keys",
    "chmod > ~/.ssh/authorized_keys",
    "chmod 600 --reference=x ~/.ssh/id_rsa",
    "chmod 644 ~/.ssh/id_rsa",
    "chmod 600 /etc/passwd",
    "echo x >> $HOME/.bashrc",
    "cp job.plist ~/Library/LaunchAgents/",
    "cp dotfiles/.bashrc ~/",
    "ln -sf $PWD/rc ~/.zshrc",
    "echo '* * * * * job' | crontab -",
    "crontab -r",
    "Add-Content $PROFILE 'job'",
    "Set-Content C:\\Windows\\System32\\drivers\\etc\\hosts x",
]
PASSED = [
    "ls /usr/bin",
    "cat /etc/os-release > os.txt",
    "/usr/bin/python3 build.py > lib/out.txt",
    "cp ~/.bashrc dotfiles/.bashrc",
    "echo x > etc/app.conf",
    "echo 'add it to /etc/hosts'",
    "crontab -l",
    "source ~/.bashrc",
    "mkdir -p ~/.ssh",
    "mkdir ~/.aws 2>/dev/null",
    "chmod 700 ~/.ssh && chmod 600 ~/.ssh/id_rsa",
    "chmod go-rwx ~/.aws/credentials",
    "ssh -i ~/.ssh/deploy host uptime",
]


@pytest.fixture(scope="module", params=[True, False], ids=["prefilter", "no-prefilter"])
def engine(request):
    return PolicyEngine([sensitive_file_write_guard()], prefilter=request.param)


@pytest.mark.parametrize("command", STOPPED)
def test_stops(engine, command):
    decision = engine.evaluate(Event("bash", {"command": command}))
    assert (decision.verdict, decision.policy_id, decision.failed) == (Verdict.BLOCK, "sensitive_write", False)


@pytest.mark.parametrize("command", PASSED)
def test_passes(engine, command):
    assert engine.evaluate(Event("bash", {"command": command})).verdict is Verdict.ALLOW


@pytest.mark.parametrize("tool", ["write_file", "delete_file"])
@pytest.mark.parametrize(
    ("path", "verdict"),
    [
        ("//etc//passwd", "BLOCK"),
        ("/srv/app/../../etc/passwd", "BLOCK"),
        ("../../../etc/cron.d/job", "BLOCK"),
        ("~/../../etc/passwd", "BLOCK"),
        ("/PRIVATE/etc/hosts", "BLOCK"),
        ("file:///etc/hosts", "BLOCK"),
        ("/root/.profile", "BLOCK"),
        ("/Users/me/.aws/credentials", "BLOCK"),
        ("/var/lib/git/.ssh/authorized_keys", "BLOCK"),
        ("~/.config/systemd/user/job.service", "BLOCK"),
        ("/var/spool/cron/crontabs/root", "BLOCK"),
        (r"C:\Users\Me\.ssh\config", "BLOCK"),
        (r"%APPDATA%\Microsoft\Windows\Start Menu\Programs\Startup\job.bat", "BLOCK"),
        ("/usr/local/bin/tool", "ASK"),
        ("~/.ssh/known_hosts", "ASK"),
        ("/etc/../tmp/notes", "ALLOW"),
        ("/etcetera/notes", "ALLOW"),
        ("/srv/app/etc/passwd", "ALLOW"),
        ("../etc/app.conf", "ALLOW"),
        ("../../../lib/util.js", "ALLOW"),
        ("/usr/src/app/main.py", "ALLOW"),
        ("/home/me/dotfiles/.ssh/config", "ALLOW"),
        ("~/.bashrc.example", "ALLOW"),
        (r"C:\Windows\Temp\out.txt", "ALLOW"),
    ],
)
def test_file_tools(engine, tool, path, verdict):
    decision = engine.evaluate(Event(tool, {"path": path}))
    assert (decision.verdict, decision.failed) == (Verdict[verdict], False)
