"""How the calls under one policy are halted, approved and recorded."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from interlock_core import Decision, Event, hookimpl
from interlock_core.engine.dispatch import Observers
from interlock_core.model.locks import cached_property

from ..control.keyring import Folder, Keyring
from ..control.modes import Modes

if TYPE_CHECKING:
    from interlock_core.state.store import Store

    from ..audit import AuditLog
    from ..control.queue import Queue

APPROVAL_TIMEOUT = 300.0

Channel = Literal["terminal", "queue"]


class AuditPlugin:
    """Makes an audit log, or any function of an event and its decision, an implementation of the observing hook."""

    def __init__(self, record: Callable[[Event, Decision], object]) -> None:
        self._record = record

    @hookimpl
    def interlock_observe(self, event: Event, decision: Decision) -> None:
        self._record(event, decision)


class OperatorControls:
    def __init__(
        self,
        store: Store | None = None,
        *,
        keys: Folder = None,
        audit: str | os.PathLike[str] | None = None,
        approver: Channel | None = None,
        approval_timeout: float | None = None,
        policy: str | None = None,
    ) -> None:
        store = None if store is None or store.reach == "threads" else store
        self._policy = policy
        self.store, self.keyring = store, Keyring(keys)
        self.audit_path = None if audit is None else os.path.abspath(audit)
        self.modes = Modes(self.keyring, store, self.audit_path)
        self.approver, self.approval_timeout = approver, approval_timeout
        self.may_wait = store is not None or audit is not None  # on a disk or a lock

    def without_store(self) -> OperatorControls:
        settings = {"audit": self.audit_path, "approver": self.approver, "approval_timeout": self.approval_timeout}
        return OperatorControls(keys=self.keyring.folder, **settings)  # type: ignore[arg-type]

    @cached_property
    def observers(self) -> Observers | None:
        """The policy's own audit log. It is opened by the first decision, so that a fault in it blocks that one."""
        if self.audit_path is None:
            return None
        return Observers([("audit", AuditPlugin(lambda event, decision: self.audit(event, decision)))])  # type: ignore[misc]

    @cached_property
    def audit(self) -> AuditLog | None:
        from ..audit import AuditLog

        if self.audit_path is None:
            return None
        # One process may serve many policies, and `modes` halts this one alone.
        return AuditLog(self.audit_path, keys=self.keyring.folder, halts_process=False)

    @cached_property
    def queue(self) -> Queue:
        from ..control.queue import Queue

        return Queue(self._fleet or self.keyring.store)  # not a state file, where an approval could be restored

    @property
    def queue_selector(self) -> str:
        """The option that points the `interlock` command at the queue."""
        import shlex

        return f" --policy {shlex.quote(self._policy)}" if self._fleet and self._policy else self.keyring.selector

    @property
    def _fleet(self) -> Store | None:
        return self.store if self.store and self.store.reach == "hosts" else None
