"""The contract between Interlock and its detector packs, and the dispatcher. A pack imports only this."""

from .borrowing import find
from .commands import Command, Options
from .decisions import Blocked, Decision, PolicyError, Verdict
from .detectors import Detector, Example, call, detector, detectors_in, listing, result, shell
from .engine import PolicyEngine
from .events import Event
from .findings import Exemption, Finding
from .fingerprints import fingerprint
from .forms import UncheckableError
from .hooks import hookimpl
from .matching import Find, Matcher, aho_corasick
from .patterns import END, GAP, START, Hit, Pattern, Run, phrases, stems, words
from .readers import Reader
from .roles import ARGUMENTS, CHANGES, PATHS, Effect, Role, Tool
from .rules import AnyRule, Rule, report_hits
from .spans import Span
from .state import Budget, State, check_limit
from .value import Value
from .walk import text_bytes, values

__all__ = [
    "ARGUMENTS", "CHANGES", "END", "GAP", "PATHS", "START",
    "AnyRule", "Blocked", "Budget", "Command", "Decision", "Detector", "Effect", "Event", "Example", "Exemption",
    "Find", "Finding", "Hit", "Matcher", "Options", "Pattern", "PolicyEngine", "PolicyError", "Reader", "Role", "Rule",
    "Run", "Span", "State", "Tool", "UncheckableError", "Value", "Verdict",
    "aho_corasick", "call", "check_limit", "detector", "detectors_in", "find", "fingerprint", "hookimpl", "listing",
    "phrases", "report_hits", "result", "shell", "stems", "text_bytes", "values", "words",
]  # fmt: skip
