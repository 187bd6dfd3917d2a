"""How the calls under one policy are halted, approved and recorded."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Literal

from interlock_core.locks import cached_property

from .keyring import Folder, Keyring
from .modes import NORMAL, Modes

if TYPE_CHECKING:
    from interlock_core.store import Store

    from ..audit import AuditLog
    from .queue import Queue

APPROVAL_TIMEOUT = 300.0

Channel = Literal["terminal", "queue"]


class Oversight:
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

    def without_store(self) -> Oversight:
        settings = {"audit": self.audit_path, "approver": self.approver, "approval_timeout": self.approval_timeout}
        return Oversight(keys=self.keyring.folder, **settings)  # type: ignore[arg-type]

    def lets_pass(self) -> bool:
        """Whether a call that wakes no rule needs nothing more. It never waits."""
        return not self.may_wait and self.modes.current() is NORMAL

    @cached_property
    def audit(self) -> AuditLog | None:
        from ..audit import AuditLog

        if self.audit_path is None:
            return None
        # One process may serve many policies, and `modes` halts this one alone.
        return AuditLog(self.audit_path, keys=self.keyring.folder, halts_process=False)

    @cached_property
    def queue(self) -> Queue:
        from .queue import Queue

        return Queue(self._fleet or self.keyring.store)  # not a state file, where an approval could be restored

    @property
    def queue_selector(self) -> str:
        """The option that points the `interlock` command at the queue."""
        import shlex

        return f" --policy {shlex.quote(self._policy)}" if self._fleet and self._policy else self.keyring.selector

    @property
    def _fleet(self) -> Store | None:
        return self.store if self.store and self.store.reach == "hosts" else None
