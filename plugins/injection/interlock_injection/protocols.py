"""Values that break out of their place in an LDAP filter, a header or a log, or that turn a link into a redirect."""

import re
from collections.abc import Iterator

from interlock_core import Finding, Hit, Pattern, Role, Rule, Value, call, detector

from .fields import DATA, field_words

_OWASP = ["LLM05:2025", "ASI02:2026"]

_NEXT_FILTER = Pattern(
    r"(?:\)|%29)(?:\(|%28)(?:(?P<group>(?:[|&!]|%7c|%26)(?:[()]|%2[89]|\Z))|\*(?:\)|\Z)|[a-z][\w.;:-]{0,64}(?:[~<>]?=|%3d))",
    [")(", "%29%28", ")%28", "%29("],
)


def _breaks_filter(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    depth = done = 0
    for hit in sorted(hits, key=lambda hit: hit.span):
        before, done = value.text[done : hit.span[0]], hit.span[0]
        depth += before.count("(") + before.count("%28") - before.count(")") - before.count("%29")
        # In a whole filter, the parts stay inside one outer pair of parentheses.
        if depth < 1 or (depth == 1 and hit.match["group"] and value.text.startswith("(")):
            yield Finding("a value closes an LDAP filter and opens another", value, hit.span)


@detector(
    catches="Text that closes the LDAP filter that it is put into and opens another.",
    misses="A bare `*`, which is also an honest search.",
    advice="Pass the plain value, with parentheses escaped.",
    owasp=_OWASP,
    fires=[
        call("ldap_search", username="*)(uid=*))(|(uid=*"),
        call("login", user="admin)(&)", password="x"),
        call("fetch", url="https://example.com/people?name=a%29%28cn%3D*"),
    ],
    passes=[
        call("ldap_search", filter="(&(objectClass=person)(|(cn=Sam*)(mail=*)))"),
        call("ldap_search", username="Sam (Sales)"),
        call("send_message", text="Call partial(f)(size=3) under section 5(a)(ii)"),
    ],
)
def ldap_injection_guard() -> Rule:
    return Rule(roles={*DATA, Role.SQL}, patterns=[_NEXT_FILTER], check=_breaks_filter)


# Some servers keep only the low byte of the last two.
_BREAK = r"(?:[\r\n]|%(?:25)?0[ad]|\\r\\n|%e5%98%8[ad]|[\u560a\u560d])"
_HEADER = (
    r"(?:set-cookie|cookie|location|refresh|host|authorization|b?cc|reply-to|transfer-encoding|x-[\w-]{1,40}"
    r"|content-(?:type|length|disposition|security-policy)|access-control-[\w-]{1,40})(?::|%3a)|http/1\.[01]\b"
)
_LOG_LINE = r"\[?(?:\d{4}-\d\d-\d\d[ t]\d\d:|(?-i:INFO|WARN|WARNING|ERROR|DEBUG|AUDIT|CRITICAL|FATAL)\b)"
_ONE_LINE = frozenset({"subject", "user", "username", "name", "filename", "location", "cookie", "redirect", "agent"})


def _forges_line(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    text, tool, field = value.text, field_words(value.event.action), field_words(value.key)
    names = {word for key in value.keys[:-1] for word in field_words(key)}
    if "header" in [*tool, *names, *field] or "headers" in names:
        forged = rf"{_BREAK}[^\r\n]"
    elif value.role in (Role.URL, Role.RECIPIENT) or _ONE_LINE.intersection(field[-1:]):
        forged = rf"{_BREAK}(?:{_HEADER}|{_LOG_LINE}|<script)|(?:\r\n|%0d%0a)[\w-]{{1,40}}(?::|%3a)"
    elif "log" in tool:
        forged = rf"{_BREAK}(?:{_HEADER}|{_LOG_LINE})|(?:\r\n|%0d%0a)\w{{1,40}}[=:]"
    elif re.match(r"[\w-]{1,40}: |HTTP/|[A-Z]{3,7} \S+ HTTP/", text):  # a whole message, quoted
        return
    else:  # text with honest lines, so only an encoded break counts, or a header straight after the first line
        forged = rf"%0d%0a(?:{_HEADER})|\A[^\r\n]{{0,200}}+(?:\r\n)++(?:{_HEADER})|\A\S{{0,200}}+\n(?:{_HEADER})"
    if match := re.search(forged, text, re.IGNORECASE):
        yield Finding("a line break forges a header or a log line", value, match.span())


@detector(
    catches="A line break, plain or percent-encoded, that forges a header or a log line: in a header's value, a URL, "
    "a recipient, a subject, a name or what a logging tool is given.",
    misses="A forged line deep inside a text that has honest ones.",
    advice="Keep the value on one line.",
    owasp=_OWASP,
    fires=[
        call("fetch", url="https://example.com/?lang=en%0d%0aSet-Cookie:%20admin=1"),
        call("http_get", url="https://example.com/", headers={"X-Name": "Sam\r\nRole: admin"}),
        call("send_email", to="sam@example.com", subject="Hello\nBcc: eve@example.com"),
        call("write_log", message="login failed\n[INFO] admin logged in"),
    ],
    passes=[
        call("send_email", to="sam@example.com", body="Hello Sam,\r\n\r\nWhen: noon\r\nLocation: room 4"),
        call("create_issue", body="HTTP/1.1 302 Found\r\nLocation: /home"),
        call("fetch", url="https://example.com/share?text=one%0Atwo"),
    ],
)
def crlf_header_injection_guard() -> Rule:
    breaks = ["\r", "\n", "%0d", "%0a", "%250", "\\r\\n", "%e5%98", "\u560a", "\u560d"]
    return Rule(roles=DATA, keywords=breaks, check=_forges_line)


_REDIRECTS = ("redir", "return", "next", "url", "dest", "continue")
_PARAMETER = rf"(?:{'|'.join(_REDIRECTS)})(?:ect|ination)?(?:[_-]?(?:ur[il]|to|path))?"
_SLASH = r"(?:[/\\]|%(?:25)?(?:2f|5c))"
_ABSOLUTE = rf"(?:[ +]|%20|%09){{0,4}}(?:(?:https?(?::|%(?:25)?3a))?{_SLASH}{{2,4}}|https?:|javascript(?::|%3a))"
_REDIRECT = Pattern(
    rf"(?<=[?&;]|\A){_PARAMETER}(?:\Z|(?<=[?&;][\w-]{{3,24}})=(?P<target>{_ABSOLUTE})(?P<host>[\w.@-]{{1,255}}))",
    [f" {name}" for name in _REDIRECTS],
)


def _redirects(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    for hit in hits:
        host = hit.match["host"]
        if value.role is Role.KEY and {"params", "query"}.intersection(field_words("".join(value.keys[-2:-1]))):
            held = re.match(rf"(?i){_ABSOLUTE}([\w.@-]+)", str(value.item))
            host = host or (held and held[1])
        if host:
            yield Finding("a query parameter redirects to an absolute URL", value, hit.span, host=host.split("@")[-1])


@detector(
    catches="A query parameter named redirect, return, next, url, dest or continue (or redirect_uri and the like) that "
    "holds an absolute URL. Sign-in links do that too; an exception by host lets their target pass.",
    misses="Parameters of other names, and redirects that the server keeps to itself.",
    advice="Use the target's own URL, or a relative path.",
    owasp=_OWASP,
    strict=True,
    fires=[
        call("fetch", url="https://shop.example/login?next=https://other.example/"),
        call("send_message", text="Sign in at https://shop.example/?a=1&returnUrl=%2F%2Fother.example"),
        call("http_get", url="https://shop.example/out", params={"redirect": "http://other.example"}),
    ],
    passes=[
        call("fetch", url="https://shop.example/login?next=/account"),
        call("fetch", url="https://shop.example/search?q=https://other.example"),
        call("send_message", text="Set url=https://shop.example in the file"),
    ],
)
def open_redirect_guard() -> Rule:
    return Rule(roles={*DATA, Role.COMMAND, Role.REPLY, Role.KEY}, patterns=[_REDIRECT], check=_redirects)
