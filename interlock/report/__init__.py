"""The HTML report: one page that loads nothing, for analysed runs or for an audit log."""

from .audit import write_audit_page
from .page import write_page
from .runs import run_entry

__all__ = ["run_entry", "write_audit_page", "write_page"]
