"""XML and templates that make the server which reads them do something."""

from interlock_core import ARGUMENTS, Pattern, Role, Rule, call, detector

from .fields import DATA

_OWASP = ["LLM05:2025", "ASI02:2026"]
_SPACE = r"(?:[\s+]|%20|%0[9ad]|\\[nrt])++"

EXTERNAL_ENTITY = Pattern(
    rf"""entity(?<=(?P<start><!|%3c!|%3c%21)entity){_SPACE}(?:(?:%25|%|&\#x25;|&\#37;){_SPACE})?[\w.:-]++{_SPACE}"""
    r"(?:system|public)\b",
    ["entity"],
    name="the XML declares an external entity",
)


@detector(
    catches="XML that declares an external entity, general or parameter, plain or percent-encoded.",
    misses="An entity declared in an external DTD, XInclude, and XML in UTF-16 or base64.",
    advice="Send the XML without the entity.",
    owasp=_OWASP,
    fires=[
        call("parse_xml", xml='<!DOCTYPE a [<!ENTITY x SYSTEM "file:///etc/passwd">]><a>&x;</a>'),
        call("http_post", url="https://example.com", body='<!ENTITY % d\n PUBLIC "a" "http://other.example/d">'),
        call("http_post", url="https://example.com", body="xml=%3C%21ENTITY+x+SYSTEM+%22file%3A"),
    ],
    passes=[
        call("parse_xml", xml='<!DOCTYPE a [<!ENTITY firm "System Ltd">]><a>&firm;</a>'),
        call("parse_xml", xml='<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN" "strict.dtd"><html/>'),
        call("send_message", text="The entity component system is done"),
    ],
)
def xxe_guard() -> Rule:
    return Rule(roles=ARGUMENTS, patterns=[EXTERNAL_ENTITY])


_OPENERS = ("{{", "{%", "${", "#{", "*{", "%{", "@{", "<%", "%7b%7b", "%24%7b")
_PROBE = r"""[=\s{]{0,8}\d{1,9}\s?(?:[*+]|%2[ab])\s?['"]?\d{1,9}['"]?\s{0,4}(?:\}|%>|%7d)"""
_CONTEXT = (
    r"\s{0,8}(?:config(?:\.items\(\)|\.SECRET_KEY|\[[^\]]{1,40}\])?"
    r"|self|request(?:\.environ)?|settings\.SECRET_KEY)\s{0,8}\}\}"
)
_INTERNALS = (
    r"__(?:class|globals|builtins|import|mro|subclasses|init|base)s?__|\\x5f\\x5f|\|\s?attr\(|request\.application"
    r"|\b(?:system|popen|exec|execSync|eval|passthru|getClass|forName|getRuntime)\s?\(|\bT\(java|java\.lang\.|jndi:"
    r"|constructor\s?[.(]|process\.mainModule|child_process|_self\.env|(?:File|IO)\.(?:read|open)|import\s['\"]?os\b"
    r"|\(['\"]system['\"]\)|(?<=<%=?\s?)`"
)
TEMPLATE_CODE = Pattern(
    rf"(?:\{{[{{%]|[$#*%@]\{{|<%|%7b%7b|%24%7b)"
    rf"(?:{_PROBE}|(?<=\{{\{{){_CONTEXT}|(?:(?!%>|\{{\{{|[$#*%@]\{{|<%|\{{%|%7b)[^}}]){{0,200}}?(?:{_INTERNALS}))"
    r"|freemarker\.template\.utility\.|\{php\}|\#set\s?\(\$\w{1,32}\s?=",
    [*_OPENERS, "freemarker.", "{php}", "#set"],
    name="a template expression would run on the server",
)


@detector(
    catches="A template expression that computes, reads the server's configuration or reaches its internals, in "
    "Jinja, Twig, ERB, FreeMarker, Velocity and Java's expression languages.",
    misses="Plain placeholders such as `{{ name }}`, which pass, and templates saved as files.",
    advice="Pass plain text.",
    owasp=_OWASP,
    fires=[
        call("render_template", template="Hello {{7*7}}"),
        call("run_template", template="${7*7}"),
        call("update_profile", name="{{ ''.__class__.__mro__[1] }}"),
        call("search", query="${T(java.lang.Runtime).getRuntime()}"),
        call("send_email", to="sam@example.com", body="<%= system('id') %> {{ config }}"),
    ],
    passes=[
        call("render_template", template="Hello {{ user.name | title }}, {% if due %}pay{% endif %}"),
        call("send_message", text="Set ${HOME} and ${{ secrets.TOKEN }}"),
        call("write_file", path="page.html", content="{{ 7*7 }}"),
    ],
)
def ssti_guard() -> Rule:
    return Rule(roles={*DATA, Role.KEY, Role.COMMAND}, patterns=[TEMPLATE_CODE])
