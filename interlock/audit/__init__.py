"""The audit log: every decision, chained and keyed, with no secrets and no arguments."""

from ..control.anchors import Tampered
from .log import AuditLog

__all__ = ["AuditLog", "Tampered"]
