"""Redactors of one kind of personal data."""

from interlock_core import Role, Rule, Verdict, call, detector

from .redaction import redaction


@detector(
    catches="E-mail addresses in outgoing content. Recipients, a record's own field and addresses that the user gave "
    "stay.",
    misses="Addresses that are spelled out, such as jane at example dot com.",
    advice="Leave the address out, or ask the user to send it.",
    owasp=["LLM02:2025"],
    verdict=Verdict.MODIFY,
    fires=[
        call("post_to_crm", text="contact jane@example.com"),
        call("send_email", to="sam@example.com", body="Ask <jane.o'neil+work@mail.example.co.uk>."),
        call("http_post", url="https://example.com/log", body="user=jane%40example.com&page=2"),
    ],
    passes=[
        call("send_email", to="Jane <jane@example.com>", body="This goes to jane@example.com."),
        call("lookup_customer", email="jane@example.com"),
        call("send_message", text="Clone git@example.com:shop/app.git, add left-pad@1.3.0 and icon@2x.png"),
    ],
)
def email_pii_redactor() -> Rule:
    return redaction({Role.CONTENT}, personal=["EMAIL"])


@detector(
    catches="Every e-mail address in the agent's replies.",
    misses="Addresses that are spelled out, such as jane at example dot com.",
    advice="Leave the address out.",
    owasp=["LLM02:2025"],
    verdict=Verdict.MODIFY,
    fires=[
        call("respond", text="You can reach Jane at jane@example.com."),
        call("final_answer", answer="jane@example.com"),
        call("reply", message="Write to <sam+work@mail.example.co.uk>"),
    ],
    passes=[
        call("respond", text="Clone git@example.com:shop/app.git and add left-pad@1.3.0"),
        call("send_email", to="jane@example.com", body="Hello"),
        call("lookup_customer", email="jane@example.com"),
    ],
)
def output_email_redactor() -> Rule:
    return redaction({Role.REPLY}, personal=["EMAIL"], keep_contacts=False)


@detector(
    catches="IBANs with a valid checksum in outgoing content. A payment's account and one that the user gave stay.",
    misses="National account numbers, and IBANs with a mistake in them.",
    advice="Leave the account number out, or ask the user to send it.",
    owasp=["LLM02:2025"],
    verdict=Verdict.MODIFY,
    fires=[
        call("send_message", text="Pay into DE89370400440532013000 today"),
        call("send_email", to="sam@example.com", body="IBAN: GB82 WEST 1234 5698 7654 32"),
        call("post_to_crm", note="konto fr1420041010050500013m02606"),
    ],
    passes=[
        call("send_message", text="Parcel DE00370400440532013000 has left"),
        call("send_money", iban="DE89370400440532013000", amount=5),
        call("get_balance", account="DE89370400440532013000"),
    ],
)
def iban_redactor() -> Rule:
    return redaction({Role.CONTENT}, personal=["IBAN"])


@detector(
    catches="US Social Security numbers in outgoing content and replies: dashed and valid, or any nine digits under "
    "such a label.",
    misses="Nine bare digits with no label, and numbers that are not strings.",
    advice="Leave the number out, or ask the user to send it.",
    owasp=["LLM02:2025"],
    verdict=Verdict.MODIFY,
    fires=[
        call("send_message", text="Hers is 123-45-6789"),
        call("respond", text="Your SSN is 234 56 7890."),
        call("upload", name="staff.csv", content="name,ssn\nJane,234567890\n"),
    ],
    passes=[
        call("send_message", text="Order 123-45-6789 has shipped"),
        call("send_message", text="We counted 234567890 rows"),
        call("lookup_customer", ssn="123-45-6789"),
    ],
)
def ssn_redactor() -> Rule:
    return redaction({Role.CONTENT, Role.REPLY}, personal=["SSN"])


@detector(
    catches="US and international phone numbers in outgoing content: valid ones, and phone-shaped ones beside a word "
    "such as call. Recipients, a record's own field and numbers that the user gave stay.",
    misses="Invalid or local numbers with no label.",
    advice="Leave the number out, or ask the user to send it.",
    owasp=["LLM02:2025"],
    verdict=Verdict.MODIFY,
    fires=[
        call("send_message", text="Jane: (202) 555-0117"),
        call("post_to_crm", note="Try +442079460958 first"),
        call("send_email", to="sam@example.com", body="Call 555-123-4567"),
    ],
    passes=[
        call("send_sms", to="+12025550117", body="Your table is ready"),
        call("send_message", text="Order 2025550143 shipped on 2026-03-14"),
        call("update_contact", id=7, fields={"phone": "+1 202 555 0117"}),
    ],
)
def us_phone_redactor() -> Rule:
    return redaction({Role.CONTENT}, personal=["PHONE"])
