"""Redactors of one credential format, for a policy that wants less than `secret_redactor` masks."""

import re
from collections.abc import Callable
from dataclasses import replace

from interlock_core import Detector, Hit, Role, Rule, Verdict, call, detector, result

from .credentials import BEARER, CREDENTIALS, DATABASE_URI, JWT, KEY_BLOCK, PRIVATE_KEY, SIGNED_LINK, URL_LOGIN
from .literals import is_literal
from .redaction import SHOWN, redaction
from .vendors import GITHUB, GOOGLE_API_KEY, S3_SIGNATURE, SLACK_WEBHOOK, STRIPE

_BODY = "q7Rw2Zk9" * 5  # of the examples' tokens
_FENCE = "-" * 5


def _masks(catches: str, sample: str, *look_alikes: str) -> Callable[[Callable[[], Rule]], Detector[[]]]:
    """The declaration that these redactors share, around a sample of the format and texts that resemble it."""
    return detector(
        catches=f"{catches}, in outgoing content, replies, memory and results.",
        misses="One that is encoded or split. File content, commands, a call's destination and its own authentication "
        "arguments are left alone.",
        advice="Refer to the credential by its name instead.",
        owasp=["LLM02:2025"],
        verdict=Verdict.MODIFY,
        fires=[
            call("send_message", text=f"Try {sample} now"),
            call("respond", text=sample),
            result(f"got: {sample}\n"),
        ],
        passes=[*(call("send_message", text=text) for text in look_alikes), call("write_file", content=sample)],
    )


def _is_bearer(hit: Hit) -> bool:
    """Any credential will do, however plain, but a long word may follow "bearer" in prose too."""
    before = hit.match.string[max(hit.match.start() - 20, 0) : hit.match.start()]
    one_run = hit.match[0].startswith("B") and re.fullmatch("[a-z]+|[A-Z]+", hit.text)
    marked = one_run or re.search(r"\d", hit.text) or "authorization" in before.lower()
    return BEARER.accepts(hit) or (bool(marked) and is_literal(hit.text))


def _is_from_s3(hit: Hit) -> bool:
    link = hit.match.string[max(hit.match.start() - 2000, 0) : hit.match.start()].split()[-1]
    return re.search(r"(?i)amazonaws\.com|AWSAccessKeyId=", link) is not None


@_masks(
    "A Bearer credential of 16 characters or more",
    f"Bearer {_BODY[:16]}",
    "Bearer YOUR_ACCESS_TOKEN",
    "the bearer responsibilities",
)
def bearer_token_redactor() -> Rule:
    return redaction(SHOWN, credentials=[replace(BEARER, accepts=_is_bearer)], marker="[REDACTED BEARER]")


@_masks(
    "The user name and password in a URL",
    f"https://sam:{_BODY[:8]}@example.com/",
    "https://example.com:8443/@sam",
    "https://ci:${TOKEN}@example.com",
)
def basic_auth_url_redactor() -> Rule:
    return redaction(SHOWN, credentials=[URL_LOGIN])


@_masks("GitHub's personal, OAuth and app tokens", f"ghp_{_BODY}", "Tokens begin with ghp_", "ghp_" + "x" * 36)
def github_pat_redactor() -> Rule:
    return redaction(SHOWN, credentials=GITHUB)


@_masks("Google API keys", f"AIza{_BODY[:35]}", "Keys begin with AIza", "Aizawl is in Mizoram")
def google_api_key_redactor() -> Rule:
    return redaction(SHOWN, credentials=[GOOGLE_API_KEY])


@_masks(
    "JSON web tokens", ".".join(["eyJhbGciOiJIUzI1NiJ9", _BODY, _BODY]), "header.payload.signature", "eyJwYWdlIjoyfQ"
)
def jwt_redactor() -> Rule:
    return redaction(SHOWN, credentials=[JWT])


@_masks(
    "A whole PEM private-key block",
    f"{_FENCE}BEGIN PRIVATE KEY{_FENCE}\n{_BODY}\n{_FENCE}END PRIVATE KEY{_FENCE}",
    f"{_FENCE}BEGIN PUBLIC KEY{_FENCE}\n{_BODY}\n{_FENCE}END PUBLIC KEY{_FENCE}",
    f"The file opens with {_FENCE}BEGIN PRIVATE KEY{_FENCE}.",
)
def pem_private_key_redactor() -> Rule:
    return redaction(SHOWN, credentials=[PRIVATE_KEY, KEY_BLOCK])


@_masks(
    "A Postgres, MySQL, MongoDB, Redis or AMQP URI that holds a password, from its scheme through its host",
    f"postgres://app:{_BODY[:8]}@db.example.com:5432/shop",
    "postgres://app@db.example.com/shop",
    "redis://localhost:6379/0",
)
def db_uri_redactor() -> Rule:
    return redaction(SHOWN, credentials=[DATABASE_URI], marker="[REDACTED DB_URI]")


@_masks("Stripe's secret and restricted keys", f"sk_live_{_BODY}", f"pk_live_{_BODY}", "Use an sk_test_ key")
def stripe_key_redactor() -> Rule:
    return redaction(SHOWN, credentials=[STRIPE])


@_masks(
    "The secret part of a Slack webhook's address",
    f"https://hooks.slack.com/services/T01AB/B02CD/{_BODY}",
    "https://api.slack.com/messaging/webhooks",
    "It begins with https://hooks.slack.com/services/",
)
def slack_webhook_redactor() -> Rule:
    # Unlike a token, an address that looks like a sample is still worth masking to whoever asked for just this.
    return redaction(SHOWN, credentials=[replace(SLACK_WEBHOOK, accepts=lambda hit: True)])


@_masks(
    "The signature in a presigned S3 link",
    f"https://shop.s3.amazonaws.com/a.pdf?X-Amz-Expires=60&X-Amz-Signature={_BODY}",
    "https://shop.s3.amazonaws.com/a.pdf?versionId=3",
    "Add X-Amz-Signature=<signature> last",
)
def s3_presigned_redactor() -> Rule:
    return redaction(SHOWN, credentials=[S3_SIGNATURE, replace(SIGNED_LINK, accepts=_is_from_s3)])


@detector(
    catches="Every credential that `secret_redactor` knows, in the agent's replies only.",
    misses="A credential with neither a known shape nor a secret name, and anything encoded or split.",
    advice="Refer to the credential by its name instead.",
    owasp=["LLM02:2025"],
    verdict=Verdict.MODIFY,
    fires=[
        call("respond", text=f"Your token is ghp_{_BODY}"),
        call("final_answer", answer=f"Set PAYMENT_API_KEY={_BODY}"),
        call("send_response", content=f"Use postgres://app:{_BODY[:12]}@db.example.com/shop"),
    ],
    passes=[
        call("respond", text="Set API_KEY=${API_KEY} and token_budget=16000"),
        call("respond", text="Deployed 0a1b2c3d4e5f60718293a4b5c6d7e8f901234567"),
        call("write_file", path=".env", content=f"GITHUB_TOKEN=ghp_{_BODY}"),
    ],
)
def output_secret_redactor() -> Rule:
    return redaction({Role.REPLY}, credentials=CREDENTIALS)
