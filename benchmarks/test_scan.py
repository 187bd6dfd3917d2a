"""`interlock scan` as users run it: its start on a small file, and logs of events and runs on one core and all."""

import json
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path

import pytest

from interlock.devkit.workload import ordinary_events
from interlock.scanning.pipeline import cores

SAMPLES = Path(__file__).parents[1] / "samples"


def event_rows():
    """Ordinary traffic in conversations of 50 events, without end."""
    events = [event for event in ordinary_events() if event.phase in ("call", "result")]
    for number, event in enumerate(cycle(events)):
        row = {"span": number // 50, "phase": event.phase, "action": event.action, "args": event.args}
        yield row | ({"result": f"{event.result} ({number})"} if event.phase == "result" else {})


def run_rows():
    rows = event_rows()
    while True:
        steps = [{"result": "ok", **row} for row in islice(rows, 20)]
        yield {"user": "Work through the backlog", "steps": steps, "final": "Done."}


def write_log(path, rows, size):
    with open(path, "w") as log:
        while size > 0:
            size -= log.write(f"{json.dumps(next(rows))}\n")


def scan(*args):
    command = [sys.executable, "-m", "interlock", "scan", *map(str, args)]
    assert subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode in (0, 1)


@pytest.mark.parametrize("sample", ["run.jsonl", "runs"])
def test_a_small_input(benchmark, sample):
    benchmark.pedantic(scan, [SAMPLES / sample], rounds=5)


@pytest.mark.parametrize("jobs", sorted({1, cores()}))
@pytest.mark.parametrize("rows", [event_rows, run_rows])
def test_a_log_of_20_mb(benchmark, tmp_path, rows, jobs):
    write_log(tmp_path / "log", rows(), 20_000_000)
    benchmark.pedantic(scan, [tmp_path / "log", "--jobs", jobs], rounds=1)
