"""The gate: the checks that a contributed pack must pass.

They run in a process of their own, which is killed if a step takes too long, so no pack can make the gate hang.
"""

from __future__ import annotations

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection

from interlock_core import Event

from ..pack_source import PackSource
from .outcomes import Outcome

STEP_SECONDS = 60
HOSTILE_INPUT_SECONDS = 10

_Step = tuple[str, str]  # a detector, and a check


def run_gate(source: PackSource, traffic: Sequence[Event], on_step: Callable[[_Step], None]) -> Iterator[Outcome]:
    done: set[_Step] = set()
    while True:
        ours, theirs = multiprocessing.Pipe(duplex=False)
        worker = multiprocessing.get_context("spawn").Process(
            target=_work, args=(source, traffic, done, theirs), daemon=True
        )
        worker.start()
        theirs.close()
        step, seconds, doing = ("", "loading"), STEP_SECONDS, ""
        try:
            while ours.poll(seconds):
                match ours.recv():
                    case None:
                        return
                    case Outcome() as outcome:
                        yield outcome
                    case str() as doing:
                        seconds = HOSTILE_INPUT_SECONDS
                    case step:
                        done.add(step)
                        seconds, doing = STEP_SECONDS, ""
                        on_step(step)
            fault = f"it was stopped after {seconds} seconds{doing}"
        except EOFError:
            fault = "it ended the process that ran it"
        finally:
            worker.kill()
            worker.join()
            ours.close()
        remedy = (
            "Look for a loop that never ends, or a pattern that backtracks: bound or make possessive (++) its repeats."
        )
        yield Outcome(step[1], step[0], False, fault, remedy)
        if not step[0]:
            return


def _work(source: PackSource, traffic: Sequence[Event], done: set[_Step], pipe: Connection) -> None:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a pack prints must not spoil the report
    from .checks import steps

    for step, check in steps(source, traffic, pipe.send):
        if step not in done:
            pipe.send(step)
            pipe.send(_attempt(step, check))
    pipe.send(None)


def _attempt(step: _Step, check: Callable[[], Outcome]) -> Outcome:
    try:
        outcome = check()
    except Exception as error:
        outcome = Outcome("", "", False, f"it raised {type(error).__name__}: {error}", "Mend the error.")
    return outcome._replace(check=step[1], detector=step[0])
