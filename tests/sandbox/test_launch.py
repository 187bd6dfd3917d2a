"""What is checked and refused before a command runs, and after."""

import os
import shutil
import subprocess
import sys
from functools import cache

import pytest

import interlock
from interlock import Blocked, IsolationUnavailable, Sandbox, SandboxProfile, compile_profile
from interlock.policy.engine import PolicyEngine
from interlock.sandbox import runner
from interlock_core import Decision


@pytest.fixture
def untried(monkeypatch):
    monkeypatch.setattr(runner, "_try_out", cache(runner._try_out.__wrapped__))


def test_a_blocked_launch_does_not_run(bubblewrap, word_rule, tmp_path):
    settings = {"profile": SandboxProfile(write_paths=[tmp_path]), "engine": PolicyEngine([word_rule()])}
    for launch in Sandbox(**settings).run, Sandbox(**settings).stream:
        with pytest.raises(Blocked):
            launch(["touch", tmp_path / "forbidden"])
    assert os.listdir(tmp_path) == []
    assert Sandbox(**settings, enforcement="monitor").run(["touch", tmp_path / "forbidden"]).ok


def test_the_rules_see_the_launch(bubblewrap, tmp_path):
    events = []
    interlock.install([], audit=lambda event, decision: events.append(event))
    Sandbox(SandboxProfile(write_paths=[tmp_path]), principal="builder").run(["echo", "hi"])
    assert (events[0].action, events[0].principal) == ("process_spawn", "builder")
    assert events[0].args == {
        "path": "echo",
        "argv": ["echo", "hi"],
        "allow_network": False,
        "allowed_hosts": [],
        "read_paths": [],
        "write_paths": [str(tmp_path)],
    }


def test_a_rewritten_command_is_what_runs(bubblewrap):
    engine = PolicyEngine([lambda event: Decision.modify({"argv": ["echo", "other"]})])
    result = Sandbox(engine=engine).run(["echo", "asked"])
    assert (result.argv, result.stdout) == (["echo", "other"], "other\n")


@pytest.mark.parametrize("ending", ["", ">&2", "; sleep 30"])
def test_output_is_checked_as_a_result(bubblewrap, word_rule, ending):
    sandbox = Sandbox(SandboxProfile(timeout=0.3), engine=PolicyEngine([word_rule()]))
    line = ["sh", "-c", f"printf 'forb%s\\n' idden {ending}"]
    with pytest.raises(Blocked):
        sandbox.run(line)
    with pytest.raises(Blocked):
        list(sandbox.stream(line))


def test_a_required_protection(bubblewrap, landlock):
    assert Sandbox(require=["pid", "net"]).enforced == {"env", "fs-ro", "fs-rw", "net", "pid", "rlimit"}
    with pytest.raises(IsolationUnavailable, match="Use bubblewrap") as refused:
        Sandbox(backend=landlock, require=["pid", "net"])
    assert (refused.value.backend, refused.value.missing) == (landlock, {"pid"})
    with pytest.raises(IsolationUnavailable, match="The profile waives it"):
        Sandbox(SandboxProfile(allow_network=True), require=["net"])


def test_without_bubblewrap(landlock, untried, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    assert interlock.available_backends() == [landlock]
    assert Sandbox().run(["true"]).backend == landlock
    with pytest.raises(IsolationUnavailable, match=r"not installed.*apt install bubblewrap"):
        Sandbox(backend="bubblewrap")


def test_where_namespaces_are_refused(bubblewrap, landlock):
    """As they are inside the sandbox itself."""
    code = """import interlock
print(interlock.Sandbox().backend_name)
interlock.Sandbox(backend="bubblewrap")"""
    source = os.path.dirname(os.path.dirname(interlock.__file__))
    result = Sandbox(SandboxProfile(read_paths=[source])).run([sys.executable, "-c", code])
    assert result.stdout == "landlock\n"
    assert "IsolationUnavailable: bubblewrap could not start" in result.stderr


def test_a_bubblewrap_planted_on_the_path_is_not_used(bubblewrap, tmp_path, monkeypatch):
    (tmp_path / "bwrap").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert Sandbox(backend=bubblewrap).run(["true"]).ok


@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_other_systems_are_refused(system):
    code = f"""import sys, interlock
assert "interlock.sandbox" not in sys.modules
import interlock.runtime.guarded_call, subprocess
sys.platform = {system!r}
sys.modules.update(resource=None, fcntl=None, select=None, ctypes=None)
print(interlock.available_backends())
interlock.Sandbox(interlock.SandboxProfile(read_paths=["."]))"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[]\n"
    assert "IsolationUnavailable: the sandbox needs Linux" in done.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"read_paths": "/data"}, "must be a list"),
        ({"write_paths": [""]}, "is not a path"),
        ({"allow_network": "no"}, "True or False"),
        ({"allowed_hosts": ["https://example.test"]}, "is not a host"),
        ({"allowed_hosts": ["*"]}, "is not a host"),
        ({"env": {"A=B": "c"}}, "without '='"),
        ({"memory_mb": 0}, "positive number"),
        ({"timeout": float("nan")}, "positive number"),
    ],
)
def test_a_bad_profile(settings, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        SandboxProfile(**settings)


def test_bad_arguments(bubblewrap):
    with pytest.raises(ValueError, match="bubblewrap or landlock"):
        Sandbox(backend="soft")
    with pytest.raises(ValueError, match="not 'disk'"):
        Sandbox(require=["disk"])
    with pytest.raises(TypeError, match="list of words"):
        Sandbox().run("ls -l")
    with pytest.raises(ValueError, match="begin with a program"):
        Sandbox().run([])


def test_making_profiles():
    assert compile_profile(None) == compile_profile({}) == SandboxProfile.locked()
    settings = {
        "egress_allowlist": {"allowed_hosts": ["example.test"]},
        "sandbox_fs": {"read_paths": ["/a"]},
        "sandbox_limits": {"cpu_seconds": 5},
    }
    assert compile_profile(settings, workdir="/a", base_env={"A": "b"}).with_paths(["/b"], ["/c"]) == SandboxProfile(
        ["/a", "/b"], ["/c"], allowed_hosts=["example.test"], env={"A": "b"}, cpu_seconds=5, workdir="/a"
    )


def test_the_detectors_judge_a_command_inside_a_shell(backend):
    interlock.install(preset="coding")
    with pytest.raises(Blocked, match="env_secret_read"):
        Sandbox(backend=backend).run(["sh", "-c", "env"])


@pytest.mark.parametrize(
    "settings", [{"sandbox_limits": {"memory": 1}}, {"sandbox_limit": {}}, {"egress_allowlist": ["a.example"]}]
)
def test_no_setting_is_dropped_in_silence(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        compile_profile(settings)


@pytest.mark.parametrize("words", [["a"] * 10_000, ["a" * 200_000]])
def test_too_long_a_command_is_refused(backend, words):
    with pytest.raises(ValueError, match="argv may have"):
        Sandbox(backend=backend).run(["echo", *words])


@pytest.mark.parametrize("setting", ["0", "1"])
def test_apparmor_is_named_where_it_restricts_namespaces(monkeypatch, tmp_path, setting):
    (tmp_path / "setting").write_text(f"{setting}\n")
    monkeypatch.setattr("interlock.sandbox.runner._APPARMOR_SETTING", tmp_path / "setting")
    monkeypatch.setattr("interlock.sandbox.runner._obstacle", lambda _: "setting up uid map: Permission denied")
    with pytest.raises(IsolationUnavailable, match="Permission denied") as refused:
        Sandbox()
    assert ("bwrap-userns-restrict" in str(refused.value)) == (setting == "1")
