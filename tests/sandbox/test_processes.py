import gzip
import io
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from interlock import OutputLimitExceeded, Sandbox, SandboxProfile


def test_input_output_and_status(backend):
    text = "é line\n" * 100_000
    result = Sandbox(backend=backend).run(["sh", "-c", r"cat; printf 'bad \377' >&2; exit 3"], input=text)
    assert (result.stdout == text, result.stderr, result.returncode, result.ok) == (True, "bad \ufffd", 3, False)
    assert result.backend == backend


def test_input_that_is_never_read(backend):
    assert Sandbox(backend=backend).run(["true"], input=bytes(1 << 20)).ok


def test_output_can_go_straight_through(backend, capfd):
    assert Sandbox(backend=backend).run(["sh", "-c", "echo a; echo b >&2"], capture_output=False).stdout is None
    assert capfd.readouterr() == ("a\n", "b\n")


def test_a_program_that_cannot_start(backend, tmp_path):
    (tmp_path / "text").touch()
    sandbox = Sandbox(SandboxProfile(read_paths=[tmp_path]), backend=backend)
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        sandbox.run(["no-such-program"])
    with pytest.raises(PermissionError):
        sandbox.run([tmp_path / "text"])


def test_the_environment_is_clean(sh, backend, monkeypatch):
    monkeypatch.setenv("OUTSIDE", "left-outside")
    shown = sh("env", env={"GIVEN": "a=b"}).stdout.splitlines()
    assert {line.partition("=")[0] for line in shown} - {"PWD", "SHLVL", "_"} == set(
        "PATH HOME TMPDIR LANG GIVEN".split() + ["GIT_CONFIG_NOSYSTEM"] * (backend == "landlock")
    )
    assert "GIVEN=a=b" in shown
    assert "left-outside" not in sh(f"cat /proc/$PPID/environ /proc/1/environ /proc/{os.getpid()}/environ").stdout


def test_no_descriptor_is_inherited(python, tmp_path):
    with open(tmp_path / "open", "w") as file:
        os.set_inheritable(file.fileno(), True)
        code = "import os; print([n for n in range(3, 256) if os.path.exists(n)])"
        assert python(code).stdout == "[]\n"


def test_it_has_no_capabilities_and_can_gain_none(sh):
    status = dict(line.split(":\t") for line in sh("exec cat /proc/self/status").stdout.splitlines() if ":\t" in line)
    assert [int(status[name], 16) for name in ("CapEff", "CapPrm", "CapAmb", "NoNewPrivs")] == [0, 0, 0, 1]
    assert "not permitted" in sh("unshare --user true").stderr


def test_other_processes_are_out_of_reach(sh, cleanup):
    other = cleanup.enter_context(subprocess.Popen(["sleep", "30"]))
    cleanup.callback(other.kill)
    assert sh(f"kill {other.pid} || cat /proc/{other.pid}/cmdline || renice 9 {other.pid}").returncode == 1
    assert other.poll() is None


def test_children_do_not_outlive_the_command(backend, sleepers):
    reading, writing = os.pipe()
    script = f"{sleepers.command} & (setsid {sleepers.command} >/dev/null 2>&1 &); read line"
    with open(reading) as source, ThreadPoolExecutor() as pool:
        with open(writing, "w"):
            running = pool.submit(Sandbox(backend=backend).run, ["sh", "-c", script], input=source)
            sleepers.wait_for(2)
        running.result(10)
    assert sleepers.count() == 0


def test_a_timeout_kills_the_whole_tree(backend, sleepers):
    script = f"trap '' TERM; (setsid {sleepers.command} &); echo begun; {sleepers.command}"
    with pytest.raises(subprocess.TimeoutExpired) as stopped:
        Sandbox(backend=backend).run(["sh", "-c", script], timeout=0.5)
    assert (stopped.value.stdout, sleepers.count()) == ("begun\n", 0)


def test_nothing_outlives_the_caller(backend, sleepers, tmp_path):
    script = f"setsid {sleepers.command} & {sleepers.command}"
    code = f"import interlock as i; i.install([]); i.Sandbox(backend={backend!r}).run(['sh', '-c', {script!r}])"
    with subprocess.Popen([sys.executable, "-c", code], env={**os.environ, "TMPDIR": str(tmp_path)}) as caller:
        sleepers.wait_for(2)
        caller.kill()
    sleepers.wait_for(0)


def test_a_stream_comes_as_it_is_printed_and_closing_it_ends_the_command(backend, sleepers):
    stream = Sandbox(backend=backend).stream(["sh", "-c", f"echo first; {sleepers.command}"])
    assert next(stream) == "first\n"
    sleepers.wait_for(1)
    stream.close()
    assert sleepers.count() == 0


def test_a_stream_that_nobody_reads_still_times_out(backend, sleepers):
    stream = Sandbox(backend=backend).stream(["sh", "-c", f"{sleepers.command} & echo first; wait"], timeout=0.5)
    next(stream)
    time.sleep(0.5)
    sleepers.wait_for(0)
    with pytest.raises(subprocess.TimeoutExpired):
        next(stream)


def test_a_stream_ends_with_the_commands_failure(backend):
    stream = Sandbox(backend=backend).stream(["sh", "-c", r"printf '\303'; sleep 0.02; printf '\251\n'; exit 4"])
    assert next(stream) == "é\n"
    with pytest.raises(subprocess.CalledProcessError) as failed:
        next(stream)
    assert failed.value.returncode == 4


def test_the_cpu_limit(sh):
    stubborn = "ulimit -t unlimited; trap '' XCPU; while :; do :; done"
    assert sh(stubborn, cpu_seconds=1, timeout=20).returncode == 128 + signal.SIGKILL


def test_the_memory_limit(python):
    code = "bytes(300 << 20)"
    assert python(code).ok
    assert "MemoryError" in python(code, memory_mb=200).stderr


def test_address_space_that_is_only_reserved_is_not_memory(python):
    assert python("import mmap; mmap.mmap(-1, 10 << 30, mmap.MAP_PRIVATE, 0)").ok


def test_the_scratch_folder_counts_as_memory(bubblewrap):
    result = Sandbox(SandboxProfile(memory_mb=20)).run(["sh", "-c", "head -c 21M /dev/zero > big"])
    assert "No space left" in result.stderr


def test_the_output_limit(sh):
    assert len(sh("head -c 1M /dev/zero", output_mb=1).stdout) == 1 << 20
    with pytest.raises(OutputLimitExceeded) as stopped:
        sh("yes & yes >&2", output_mb=1)
    assert len(stopped.value.stdout + stopped.value.stderr) == 1 << 20


def test_threads_share_a_sandbox_and_leave_nothing_open(backend):
    sandbox, words = Sandbox(backend=backend), [f"{number}\n" for number in range(8)]
    before = len(os.listdir("/proc/self/fd"))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda word: sandbox.run(["cat"], input=word).stdout, words)) == words
    assert len(os.listdir("/proc/self/fd")) <= before


def test_input_is_what_a_reader_of_the_file_would_get_next(backend, tmp_path):
    (tmp_path / "plain").write_text("one\ntwo\n")
    (tmp_path / "packed").write_bytes(gzip.compress(b"one\ntwo\n"))
    with open(tmp_path / "plain") as plain, gzip.open(tmp_path / "packed", "rt") as packed:
        for file in plain, packed, io.BytesIO(b"one\ntwo\n"):
            file.readline()
            assert Sandbox(backend=backend).run(["cat"], input=file).stdout == "two\n"


def test_a_granted_environment_on_our_path_is_the_one_used(backend, tmp_path, monkeypatch):
    project, other = tmp_path / "project/bin", tmp_path / "other/bin"
    for folder in project, other:
        folder.mkdir(parents=True)
        (folder / "python").write_text(f"#!/bin/sh\necho {folder.parent.name}")
        (folder / "python").chmod(0o755)
    monkeypatch.setenv("PATH", f"{other}:{project}:{os.environ['PATH']}")
    sandbox = Sandbox(SandboxProfile(read_paths=[project.parent]), backend=backend)
    assert sandbox.run(["python"]).stdout == "project\n"

    (project / "python").rename(project / "pytest")
    (project / "pytest").write_text(f"#!{project}/python")
    (project / "python").symlink_to(other / "python")
    for program in "python", "pytest":
        with pytest.raises(FileNotFoundError, match=f"grant {other.parent} for reading"):
            sandbox.run([program])


def test_git_starts(sh):
    assert sh("git config --list").ok
