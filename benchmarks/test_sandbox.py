"""Starting a sandbox. Run with `-s` to see what it adds to bare bubblewrap, which should be at most 10 ms."""

import shutil
import subprocess
from statistics import median
from time import perf_counter

import pytest

import interlock
from interlock import Sandbox, SandboxProfile

BARE = "bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev true".split()

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


@pytest.mark.parametrize(
    ("backend", "grants"),
    [
        pytest.param("bubblewrap", {}, id="locked"),
        pytest.param("bubblewrap", {"write_paths": ["~"]}, id="home-granted"),
        pytest.param("bubblewrap", {"allowed_hosts": ["example.test"]}, id="allowed-hosts"),
        pytest.param("landlock", {}, id="landlock"),
    ],
)
def test_start(benchmark, engine, backend, grants):
    """The two take turns, so that other work on the machine slows both alike."""
    if backend not in interlock.available_backends():
        pytest.skip(f"{backend} does not start here")
    sandbox, bare, ours = Sandbox(SandboxProfile(**grants), backend=backend), [], []

    def run_bare():
        began = perf_counter()
        subprocess.run(BARE, capture_output=True, check=True)
        bare.append(perf_counter() - began)

    def run_ours():
        began = perf_counter()
        assert sandbox.run(["true"]).ok
        ours.append(perf_counter() - began)

    benchmark.pedantic(run_ours, setup=run_bare, rounds=100, warmup_rounds=3)
    bare_ms, ours_ms = median(bare) * 1000, median(ours) * 1000
    benchmark.extra_info.update(bare_ms=bare_ms, added_ms=ours_ms - bare_ms)
    print(f"\nbare bubblewrap {bare_ms:.1f} ms, sandbox {ours_ms:.1f} ms, added {ours_ms - bare_ms:.1f} ms")


def test_command(benchmark, command):
    """A whole `interlock sandbox` process, which also loads the policy."""
    assert benchmark.pedantic(command, ("sandbox", "--", "true"), rounds=10, warmup_rounds=1).returncode == 0
