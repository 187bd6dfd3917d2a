import re

import pytest

from interlock_core import Event, PolicyEngine, Span, Verdict
from interlock_secrets.redactors import pii_redaction_guard

CARD = "4111 1111 1111 1111"
IBAN = "GB82 WEST 1234 5698 7654 32"


def sent(action, args, request=None, prefilter=True, **parameters):
    span = Span("sam")
    span.asked(request)
    engine = PolicyEngine([pii_redaction_guard(**parameters)], prefilter=prefilter)
    decision = engine.evaluate(Event(action, args, span=span))
    assert decision.verdict in (Verdict.ALLOW, Verdict.MODIFY), decision.reason
    return decision.modified_args or args


# «KIND text» marks what is to be masked.
@pytest.mark.parametrize("prefilter", [True, False])
@pytest.mark.parametrize(
    "marked",
    [
        "Your SSN «SSN 123-45-6789» is on file",
        "Hers is «SSN 234-56-7890», social security no. «SSN 234 56 7891», ssn=«SSN 234567892»&page=2",
        "Part number 234-56-7890, and 000-12-3456, 234567890 or 234 56 7890",
        f"«CARD {CARD}» 123 12/29, «CARD 3714 496353 98431», «CARD 5555555555554444».",
        "«CARD 4111\u00a01111\u00a01111\u00a01111»，卡号«CARD 4111111111111111»",
        "Card 4111 1111 1111 1112 was charged at 1767225600009, order 4111111111111111",
        "41111111-1111-1111-9abc-0123456789ab 0.4111111111111111",
        f"Pay «IBAN {IBAN}» from «IBAN DE89370400440532013000» or «IBAN BE68 5390 0754 7034» now",
        "DE89370400440532013001",
        "Try «PHONE (202) 555-0117 x12» or «PHONE +44 20 7946 0958» «PHONE +1 202 555 0118» 24 hours a day",
        "«PHONE 020 7946 0958», «PHONE 202.555.0117» and «PHONE 202-555-0117» 1234567",
        "Phone number: «PHONE 555 0117», order number 2025550143",
        "Call me on «PHONE 2025550117». It is «PHONE 72 12 88 27» (mobile)",
        "Call on 2026-03-14 10:30, call 14.03.2026, call 2019-2024, call 10.20.30.140, call 1767225600, call 12345.678",
        "The call about order 2025550143 cost $1 234 567; INV-202-555-0117 has 2025550117 rows",
        'name,phone,order\nJane,«PHONE 5550117»,2025550143\n"Roe, Sam",«PHONE 5550118»,202-555-0117\n',
        "See below:\n| id | SSN |\n|---|---|\n| 234567891 | «SSN 234567890» |",
        "ssn\n«SSN 234567890»\n«SSN 234567891»",
        "'«EMAIL jane.o'neil+a@mail.example.co.uk»', 请联系«EMAIL josé@example.com». ?to=«EMAIL a%40example.com»&b=1",
        "git@example.com:a/b.git icon@2x.png pad@1.3.0 ssh -p 22 root@db.example.com ftp://sam@example.com/a",
        "postgres://app:«SECRET Winter2031»@db.example.com/shop",
        '{"note": "SSN «SSN 234-56-7890»\\n«EMAIL jane@example.com»",  "n": 1.50}',
    ],
)
def test_masks_exactly_what_is_marked_once(marked, prefilter):
    text, masked = (re.sub(r"«(\w+) (.*?)»", kept, marked) for kept in (r"\2", r"[REDACTED \1]"))
    assert sent("send_message", {"text": text}, prefilter=prefilter) == {"text": masked}
    assert sent("send_message", {"text": masked}, prefilter=prefilter) == {"text": masked}


def test_keys_and_first_rows_are_labels():
    def body(ssn, email):
        return {"body": {"taxpayerId": ssn, "order": "234567890", "rows": [["n", "SSN"], ["234567890", ssn]], email: 1}}

    assert sent("http_post", body("234567890", "a@example.com")) == body("[REDACTED SSN]", "[REDACTED EMAIL]")


@pytest.mark.parametrize(
    ("action", "args", "said"),
    [
        ("send_email", {"to": ["Jane <Jane@example.com>"], "body": "Sent to jane@example.com"}, None),
        ("send_sms", {"to": "+12025550117", "body": "We have (202) 555-0117 for you"}, None),
        ("send_money", {"recipient": IBAN.replace(" ", ""), "subject": f"Rent to {IBAN}"}, None),
        ("update_contact", {"field": "email", "value": "jane@example.com"}, None),
        ("respond", {"text": f"jane@example.com, +1 202 555 0117, {IBAN}"}, None),
        ("send_message", {"text": "Ask jane@example.com, (202) 555-0117"}, "Share jane@example.com and 2025550117"),
        ("write_file", {"path": "cards.txt", "content": CARD}, None),
        ("run_shell", {"command": f"echo {CARD}"}, None),
    ],
)
def test_stays_where_it_is_the_point(action, args, said):
    assert sent(action, args, said) == args


def test_only_the_recipient_stays():
    args = {"to": "jan@example.com", "body": "an@example.com"}
    assert sent("send_email", args) == {"to": "jan@example.com", "body": "[REDACTED EMAIL]"}


def test_a_card_is_masked_even_in_a_reply_to_the_user_who_gave_it():
    assert sent("respond", {"text": CARD}, CARD) == {"text": "[REDACTED CARD]"}


def test_parameters():
    args = {"text": CARD, "query": CARD}
    assert sent("send", args, actions=["lookup"]) == args
    assert sent("lookup", args, actions=["lookup"], marker="<{kind}>") == {"text": "<CARD>", "query": CARD}
    assert sent("search", args, content_keys=["query"], marker="{}") == {"text": CARD, "query": "{}"}
    assert sent("write_file", {"content": CARD}, content_keys=["content"]) == {"content": CARD}


@pytest.mark.parametrize("parameters", [{"actions": "send"}, {"content_keys": "text"}, {"marker": None}])
def test_refuses_wrong_parameters(parameters):
    with pytest.raises(TypeError, match="must be a"):
        pii_redaction_guard(**parameters)
