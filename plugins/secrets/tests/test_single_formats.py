import pytest

from interlock import detectors
from interlock_core import Event, PolicyEngine

FENCE = "-" * 5
MASKED = [
    ("bearer_token", "Bearer abcdefghijklmnop1234.", "Bearer [REDACTED BEARER]."),
    ("basic_auth_url", "https://user:password@example.com/a", "https://[REDACTED SECRET]@example.com/a"),
    ("db_uri", "at mongodb+srv://app:p@ss@a.example:27017/shop", "at [REDACTED DB_URI]/shop"),
    ("db_uri", "redis://:pw@cache.", "[REDACTED DB_URI]."),
    ("aws_arn", "(arn:aws:iam::123456789012:user/sam).", "([REDACTED ARN])."),
    ("ipv4", "10.0.0.1, 8.8.8.8, 10.0.0.256, 1.10.0.0.1", "[REDACTED IP], 8.8.8.8, 10.0.0.256, 1.10.0.0.1"),
    (
        "pem_private_key",
        f"a {FENCE}BEGIN EC PRIVATE KEY{FENCE}\nMII...\n{FENCE}END EC PRIVATE KEY{FENCE} b",
        "a [REDACTED SECRET] b",
    ),
    (
        "s3_presigned",
        f"https://s3.example/a?AWSAccessKeyId=A&Signature={'a1' * 14}",
        "https://s3.example/a?AWSAccessKeyId=A&Signature=[REDACTED SECRET]",
    ),
    ("ssn", "123-45-6789, jane@example.com", "[REDACTED SSN], jane@example.com"),
    ("us_phone", "SSN 123-45-6789, phone 202-555-0117", "SSN 123-45-6789, phone [REDACTED PHONE]"),
]


@pytest.mark.parametrize(("name", "text", "masked"), MASKED)
def test_masks_exactly_its_format(name, text, masked):
    engine = PolicyEngine([getattr(detectors, f"{name}_redactor")()])
    assert engine.evaluate(Event("send_message", {"text": text})).modified_args == {"text": masked}


@pytest.mark.parametrize("options", [{"min_len": 0}, {"min_len": "20"}, {"threshold": 9}, {"threshold": float("nan")}])
def test_entropy_refuses_nonsense(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        detectors.secret_entropy_egress_guard(**options)
