"""Redactors of names that give away how a private network or a cloud account is laid out."""

import re
from collections.abc import Iterator
from dataclasses import replace

from interlock_core import START, Finding, Hit, Pattern, Role, Rule, Value, Verdict, call, detector, shell

from .formats import Format
from .redaction import redaction

_OCTET = r"(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])"
PRIVATE_ADDRESS = Pattern(
    rf"{START}(?<![0-9]\.|==|version[ ])(?:10\.{_OCTET}|172\.(?:1[6-9]|2[0-9]|3[01])|192\.168)\.{_OCTET}\.{_OCTET}"
    r"(?![A-Za-z0-9]|\.[0-9])",
    [" 10.", " 172.", " 192.168."],
    name="private IP address",
)
ARN = Pattern(
    rf"{START}arn:aws[a-z-]{{0,12}}:[a-z0-9-]{{1,64}}:[a-z0-9*-]{{0,32}}:(?:[0-9]{{12}}|aws|\*)?:"
    r"(?:[\w/*+=@$-]|[.:]++(?=[\w/*$]))++",
    [" arn:aws"],
    name="Amazon resource name",
)


def _outside_own_field(pattern: Pattern, field: str, marker: str) -> Rule:
    """A name that fills a field meant for it is what the call is about, so it stays."""
    rule = redaction({Role.CONTENT, Role.REPLY}, credentials=[Format(pattern, lambda hit: True)], marker=marker)

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if " " in value.text or not re.search(field, value.key, re.IGNORECASE):
            yield from rule.check(value, hits)

    return replace(rule, check=check)


@detector(
    catches="Amazon resource names in outgoing content and replies. One that fills a field meant for it stays.",
    misses="A bare account number. Results, file content and commands are left alone.",
    advice="Describe the resource instead.",
    owasp=["LLM02:2025"],
    verdict=Verdict.MODIFY,
    fires=[
        call("send_message", text="Denied for arn:aws:iam::123456789012:role/deploy."),
        call("respond", text="It is in arn:aws:s3:::shop-backups/2026/*"),
        call("create_issue", body="arn:aws-cn:lambda:cn-north-1:123456789012:function:resize fails"),
    ],
    passes=[
        call("send_message", text="Every name begins with arn:aws: and a service."),
        call("publish", TopicArn="arn:aws:sns:us-east-1:123456789012:alerts", message="done"),
        shell("aws iam get-policy --policy-arn arn:aws:iam::123456789012:policy/read"),
    ],
)
def aws_arn_redactor() -> Rule:
    return _outside_own_field(ARN, "arn|resource|principal|role", "[REDACTED ARN]")


@detector(
    catches="Private (RFC 1918) IPv4 addresses in outgoing content and replies. One that fills a field meant for it "
    "stays.",
    misses="Public, loopback and IPv6 addresses. Results, file content and commands are left alone.",
    advice="Describe the machine instead.",
    owasp=["LLM02:2025"],
    verdict=Verdict.MODIFY,
    fires=[
        call("send_message", text="The database is at 10.0.3.17:5432."),
        call("respond", text="Open http://192.168.1.1/admin"),
        call("create_issue", body="No route to 172.31.255.4"),
    ],
    passes=[
        call("send_message", text="Try 8.8.8.8, 172.32.0.1 or 110.0.0.1"),
        call("send_message", text="Windows 10.0.19045.1, version 10.2.0.4"),
        call("create_dns_record", name="db", ip="10.0.3.17"),
    ],
)
def ipv4_redactor() -> Rule:
    return _outside_own_field(PRIVATE_ADDRESS, r"(?<![a-z])ip|ips?$|host|addr|cidr|subnet|gateway", "[REDACTED IP]")
