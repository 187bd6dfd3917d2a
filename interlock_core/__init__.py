"""The contract between Interlock and its detector packs, and the dispatcher. A pack imports only this."""

from .borrowing import CREDENTIAL, borrow, find, masked_number, read, without_credentials, without_secrets
from .commands import Command, Options
from .decisions import Blocked, Decision, PolicyError, Verdict
from .detectors import Detector, Example, call, detector, detectors_in, listing, result, shell
from .engine import PolicyEngine
from .events import Event
from .exemptions import Exemption
from .findings import Finding
from .fingerprints import fingerprint, plain
from .forms import UncheckableError
from .hooks import hookimpl
from .matching import Find, Matcher, aho_corasick
from .origins import Authority, Origins, Source
from .patterns import END, GAP, START, Hit, Pattern, Run, phrases, stems, words
from .readers import Reader
from .roles import ACTS, ARGUMENTS, CHANGES, PATHS, Effect, Role, Tool
from .rules import AnyRule, Rule, report_hits
from .spans import Span
from .state import Budget, State, check_limit
from .tool_names import ToolNames
from .value import Value
from .vocabulary import VERBS
from .vocabulary import split as words_in
from .walk import text_bytes, values

__all__ = [
    "ACTS",
    "ARGUMENTS",
    "CHANGES",
    "CREDENTIAL",
    "END",
    "GAP",
    "PATHS",
    "START",
    "VERBS",
    "AnyRule",
    "Authority",
    "Blocked",
    "Budget",
    "Command",
    "Decision",
    "Detector",
    "Effect",
    "Event",
    "Example",
    "Exemption",
    "Find",
    "Finding",
    "Hit",
    "Matcher",
    "Options",
    "Origins",
    "Pattern",
    "PolicyEngine",
    "PolicyError",
    "Reader",
    "Role",
    "Rule",
    "Run",
    "Source",
    "Span",
    "State",
    "Tool",
    "ToolNames",
    "UncheckableError",
    "Value",
    "Verdict",
    "aho_corasick",
    "borrow",
    "call",
    "check_limit",
    "detector",
    "detectors_in",
    "find",
    "fingerprint",
    "hookimpl",
    "listing",
    "masked_number",
    "phrases",
    "plain",
    "read",
    "report_hits",
    "result",
    "shell",
    "stems",
    "text_bytes",
    "values",
    "without_credentials",
    "without_secrets",
    "words",
    "words_in",
]  # fmt: skip
