import pytest

from interlock.testing import assert_decides
from interlock_core import call, result
from interlock_secrets.redactors import pii_redaction_guard, secret_redactor


def test_a_password_that_is_an_integer_is_masked():
    decision = assert_decides(secret_redactor(), result({"id": 48151623, "password": 48151623}), "rewrite")
    assert decision.modified_result == {"id": 48151623, "password": "[REDACTED SECRET]"}


@pytest.mark.parametrize(
    ("key", "number", "masked"),
    [
        ("ssn", 234567890, "[REDACTED SSN]"),
        ("cardNumber", 4111111111111111, "[REDACTED CARD]"),
        ("card_id", 4111111111111111, None),
        ("tax_amount", 234567890, None),
        ("max_token", 100000000, None),
    ],
)
def test_a_personal_number_that_is_an_integer_is_known_by_its_key(key, number, masked):
    example = call("post_to_crm", data={key: number})
    decision = assert_decides(pii_redaction_guard(), example, "rewrite" if masked else "allow")
    assert decision.modified_args == (masked and {"data": {key: masked}})


def test_a_mask_names_no_further_secret():
    assert_decides(secret_redactor(), result("Use [REDACTED SECRET] :s3:::shop-backups/2026/*"), "allow")
