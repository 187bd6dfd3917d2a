"""Detectors that mask credentials and personal data."""

from collections.abc import Sequence
from dataclasses import replace

from interlock_core import ARGUMENTS, Role, Rule, Tool, Verdict, call, detector, result, shell

from .credentials import CREDENTIALS
from .outgoing import only_outgoing
from .redaction import MARKER, PERSONAL, SHOWN, redaction

# A mask in a file, command or script would be saved or run in place of the real value.
_REWRITABLE = ARGUMENTS - {Role.FILE_CONTENT, Role.COMMAND, Role.CODE}
_KINDS = ("credential", "card", "ssn", "email", "phone", "iban")
_OWASP = ["LLM02:2025"]
_BODY = "q7Rw2Zk9" * 5  # of the examples' tokens


@detector(
    catches="Credentials in outgoing content, replies, memory and results: vendors' tokens, private keys, JSON web "
    "tokens, bearer tokens, cookies, passwords in URLs and in the commands of common clients, webhooks, signed links, "
    "and real-looking values under secret names or column headings.",
    misses="A credential with neither a known shape nor a secret name, a password that is one plain word, a table's "
    "rows after a ragged one, and anything encoded or split. File content, commands, commits, forms, records, a "
    "request's own authentication, and meeting and sharing links are left alone.",
    advice="Refer to the credential by its name instead.",
    owasp=_OWASP,
    verdict=Verdict.MODIFY,
    fires=[
        call("send_message", text=f"CI fails with ghp_{_BODY}"),
        call("http_post", url="https://example.com/log", json={"db": {"password": _BODY[:12]}}),
        call("save_memory", text=f"The database is postgres://app:{_BODY[:12]}@db.example.com/shop"),
        result(f"DEBUG=1\nPAYMENT_API_KEY={_BODY}\n", "read_file"),
        result({"access_token": _BODY, "expires_in": 3600}),
    ],
    passes=[
        result("token_budget=16000\npassword_min_length=12\nAPI_KEY=${API_KEY}", "read_file"),
        result({"next_page_token": _BODY}),
        call("send_message", text="Deployed 0a1b2c3d4e5f60718293a4b5c6d7e8f901234567 with Bearer YOUR_ACCESS_TOKEN"),
        call("http_post", url="https://example.com/log", headers={"Authorization": f"Bearer {_BODY}"}),
        call("write_file", path=".env", content=f"GITHUB_TOKEN=ghp_{_BODY}"),
    ],
)
def secret_redactor(*, results_only: bool = False) -> Rule:
    if results_only:
        return replace(redaction({Role.RESULT}, credentials=CREDENTIALS), roles={Role.RESULT}, phases={"result"})
    return only_outgoing(redaction(SHOWN, credentials=CREDENTIALS))


@detector(
    catches="Credentials, SSNs, cards, IBANs, e-mail addresses and phone numbers in outgoing content, and the first "
    "three in replies. Recipients, a record's own contact fields and contact details that the user gave stay. "
    "`kinds` chooses among them, and `outgoing_only` spares forms, records and commits.",
    misses="Names, street addresses, other countries' identity numbers, numbers that are not strings, and local phone "
    "numbers with no label. File content and commands are left alone.",
    advice="Leave the detail out, or ask the user to send it.",
    owasp=_OWASP,
    verdict=Verdict.MODIFY,
    module="data_egress",
    fires=[
        call("send_email", to="jane@example.com", body="Your SSN 123-45-6789 is on file"),
        call("post_to_crm", note="Call her on 020 7946 0958, or write to jane@example.com"),
        call("upload", name="staff.csv", content="name,ssn\nJane,234567890\n"),
        call("respond", text="The card is 4111 1111 1111 1111."),
        call("send_message", text=f"Use sk_live_{_BODY}"),
    ],
    passes=[
        call("send_email", to="jane@example.com", body="We have jane@example.com as your address."),
        call("send_message", text="Order 2025550143 shipped on 2026-03-14 at 1767225600009, in version 4.12.0.7"),
        call("update_contact", id=7, fields={"email": "jane@example.com", "phone": "+1 202 555 0117"}),
        call("respond", text="You can reach Jane at jane@example.com."),
        shell("git config user.email jane@example.com"),
    ],
)
def pii_redaction_guard(
    *,
    actions: Sequence[str] | None = None,
    content_keys: Sequence[str] | None = None,
    marker: str = MARKER,
    kinds: Sequence[str] = _KINDS,
    outgoing_only: bool = False,
) -> Rule:
    if isinstance(kinds, str):
        raise TypeError(f"kinds must be a list, not the single string {kinds!r}")
    chosen = {str(kind).lower() for kind in kinds}
    if unknown := sorted(chosen.difference(_KINDS)):
        raise ValueError(f"kinds: there is no kind {unknown[0]!r}; the kinds are {', '.join(_KINDS)}")
    if not chosen:
        raise ValueError(f"kinds is empty, so nothing would be masked; the kinds are {', '.join(_KINDS)}")
    roles = {Role.CONTENT, Role.REPLY} if content_keys is None else _REWRITABLE
    personal = [kind for kind in PERSONAL if kind.lower() in chosen]
    rule = redaction(roles, credentials=CREDENTIALS if "credential" in chosen else (), personal=personal, marker=marker)
    if outgoing_only and actions is None and content_keys is None:  # a tool or key that is named is always masked
        rule = only_outgoing(rule)
    return replace(rule, actions=actions, tool_override=None if actions is None else Tool(["sends"]), keys=content_keys)
