"""Long-term memory in which every record keeps its origin, and can never gain authority by being stored or recalled."""

from interlock_core import Authority

from ..control.access import NotPermitted
from ..control.anchors import Tampered
from .memory import Memory
from .records import Record, Status

__all__ = ["Authority", "Memory", "NotPermitted", "Record", "Status", "Tampered"]
