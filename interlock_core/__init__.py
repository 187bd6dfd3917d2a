"""The contract between Interlock and its detector packs, and the dispatcher. A pack imports only this."""

from .arguments.fingerprints import fingerprint, plain
from .arguments.vocabulary import VERBS
from .engine.dispatch import hookimpl
from .events.decision import Blocked, Decision
from .events.event import Event
from .events.finding import Finding
from .events.reader import Reader
from .events.value import Value, text_bytes, values
from .matching.automaton import Find, Matcher, aho_corasick
from .matching.patterns import END, GAP, START, Hit, Pattern, Run, phrases, stems, words
from .model.commands import Command, Options
from .model.disguises import INVISIBLE, undisguise, unstyled
from .model.errors import PolicyError, UncheckableError
from .model.hosts import Host, host_of, hosts_in, mail_hosts_in
from .model.names import own_words, spaced, split_mcp_name, words_in
from .model.paths import canonical_path, normal_path
from .model.roles import ACTS, ARGUMENTS, CHANGES, PATHS, Effect, Role, Tool
from .model.tool_names import ToolNames
from .model.verdict import Verdict
from .plugins.callable_rule import Rule
from .plugins.detector import Detector, Example, call, detector, detectors_in, listing, result, shell
from .plugins.policy_engine import PolicyEngine
from .plugins.registry import CREDENTIAL, masked_number
from .plugins.sharing import borrow, find, read, without_credentials, without_secrets
from .plugins.training import Labelled, Tally, Trained, Trainer, Training
from .rules.counters import Budget, State, check_limit
from .rules.exemptions import Exemption
from .rules.rule import AnyRule, report_hits
from .state import spans as spans
from .state.origins import Authority, Origins, Source
from .state.spans import Span

__all__ = [
    "ACTS",
    "ARGUMENTS",
    "CHANGES",
    "CREDENTIAL",
    "END",
    "GAP",
    "INVISIBLE",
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
    "Host",
    "Labelled",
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
    "Tally",
    "Tool",
    "ToolNames",
    "Trained",
    "Trainer",
    "Training",
    "UncheckableError",
    "Value",
    "Verdict",
    "aho_corasick",
    "borrow",
    "call",
    "canonical_path",
    "check_limit",
    "detector",
    "detectors_in",
    "find",
    "fingerprint",
    "hookimpl",
    "host_of",
    "hosts_in",
    "listing",
    "mail_hosts_in",
    "masked_number",
    "normal_path",
    "own_words",
    "phrases",
    "plain",
    "read",
    "report_hits",
    "result",
    "shell",
    "spaced",
    "split_mcp_name",
    "stems",
    "text_bytes",
    "undisguise",
    "unstyled",
    "values",
    "without_credentials",
    "without_secrets",
    "words",
    "words_in",
]  # fmt: skip
