"""Ask the person at the terminal. The answer is read from the terminal itself, never from standard input."""

from __future__ import annotations

import os
import select
import threading
import time

from interlock_core import Decision, Event

from .answers import TRUST, Answer
from .queue import shown_for_approval

_one_at_a_time = threading.Lock()


def _forget_question() -> None:
    """A fork cannot wait for a person's answer, so the child gets a new lock instead."""
    global _one_at_a_time
    _one_at_a_time = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_question)


def ask_at_terminal(timeout: float, event: Event, decision: Decision) -> Answer:
    deadline = time.monotonic() + timeout
    can_trust = any(finding.target for finding in decision.findings)
    lines = [f"{event.action} {shown_for_approval(event)}", decision.reason]
    question = "\n".join(
        ["", "Interlock asks:", *(f"  {ascii(line)[1:-1] if not line.isprintable() else line}" for line in lines)]
    )
    question += f"\nAllow it? [y]es once, {'[t]rust the target in this conversation, ' * can_trust}[N]o: "
    with _one_at_a_time:
        if time.monotonic() >= deadline:
            raise TimeoutError
        answer = (_ask_windows if os.name == "nt" else _ask)(question, deadline).strip().lower()
    return TRUST if can_trust and answer in ("t", "trust") else answer in ("y", "yes")


def _ask(question: str, deadline: float) -> str:
    import termios

    try:
        terminal = open("/dev/tty", "r+b", buffering=0)  # noqa: SIM115
    except OSError:
        raise OSError(0, "there is no terminal to ask at") from None
    with terminal:
        termios.tcflush(terminal, termios.TCIFLUSH)  # what was typed earlier answered something else
        terminal.write(question.encode())
        if not select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
            terminal.write(b"no answer\n")
            raise TimeoutError
        return terminal.readline().decode(errors="replace")


def _ask_windows(question: str, deadline: float) -> str:
    with open("CONOUT$", "w", encoding="utf-8") as screen, open("CONIN$", encoding="utf-8") as keyboard:
        print(question, end="", file=screen, flush=True)
        return keyboard.readline()
