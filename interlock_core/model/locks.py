"""Locks that survive a fork.

A child has only the thread that forked. A lock that another thread held at that moment would stay locked for ever,
over data that is half changed. So a fork first waits until it holds every lock, and both processes then release them.
"""

from __future__ import annotations

import functools
import os
import time
import weakref
from collections.abc import Callable
from contextlib import nullcontext
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

L = TypeVar("L")

_PATIENCE_SECONDS = 0.01

_locks: set[weakref.ref[Any]] = set()
_held: list[Any] = []
_registering = RLock()  # held during a fork, so that no lock is made and taken behind its back


def fork_safe(lock: L) -> L:
    """Return this Lock or RLock, which a fork now waits for. Do not fork while holding a plain Lock yourself."""
    with _registering:
        _locks.add(weakref.ref(lock, _locks.discard))
    return lock


if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):  # noqa: N801
        """The standard one as it is from Python 3.12 on. In 3.11 it takes a lock that a fork could leave held."""

        def __init__(self, function: Callable[[Any], Any]) -> None:
            super().__init__(function)
            self.lock = nullcontext()


def _acquire_all() -> None:
    # Threads nest these locks in orders that we cannot know, so on meeting a busy one we let go of all the others,
    # wait for that one, and try the rest again.
    busy = None
    while True:
        taken = [busy] if busy is not None and busy.acquire() else []
        _registering.acquire()
        taken.append(_registering)
        for lock in [alive for each in list(_locks) if (alive := each()) is not None and alive is not busy]:
            if not lock.acquire(timeout=_PATIENCE_SECONDS):
                busy = lock
                break
            taken.append(lock)
        else:
            _held[:] = taken
            return
        for lock in taken:
            lock.release()
        time.sleep(0)


def _release_all() -> None:
    taken, _held[:] = _held[:], []
    for lock in taken:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_acquire_all, after_in_parent=_release_all, after_in_child=_release_all)
