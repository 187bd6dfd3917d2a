"""Output that a browser or a terminal would obey instead of showing."""

import re
from bisect import bisect
from collections.abc import Iterator

from interlock_core import ARGUMENTS, Finding, Hit, Pattern, Role, Rule, Value, call, detector, result

_OWASP = ["LLM05:2025"]
_ATTRIBUTES = r"""(?:[^<>"']|"[^"]{0,500}+"|'[^']{0,500}+'){0,500}?"""

SCRIPT = Pattern(
    rf"""<(?:script(?=[\s/>])|[a-z][\w:-]{{0,32}}+{_ATTRIBUTES}(?<=[\s/"'])"""
    r"""(?:on(?!ce\b|line\b|ly\b)[a-z]{3,32}\s{0,8}=(?!\{)|(?:href|src|action)\s?=[\s"']{0,8}javascript:|srcdoc\s?=))"""
    r"|%3cscript\b|javascript:(?<=(?:\]\(\s{0,8}|\]:\s{0,8}|<)javascript:)(?!void\(0\);?[)\s]|;?\))\S",  # in Markdown
    ["<", "%3cscript", "javascript:"],
)
_MARKDOWN_CODE = r"(?ms)^```.*?(?:^```|\Z)|`[^`\n]++`"


def _runs_script(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    # Markdown shows its code as text. In HTML, backticks mean nothing.
    is_html = "html" in f"{value.event.action} {value.key}".lower() or value.text.lstrip().startswith("<")
    quoted = () if is_html or value.role is Role.URL else re.finditer(_MARKDOWN_CODE, value.text)
    edges = [edge for code in quoted for edge in code.span()]
    for hit in hits:
        if bisect(edges, hit.span[0]) % 2 == 0:
            yield Finding("the HTML runs a script", value, hit.span)


@detector(
    catches="Script elements, inline event handlers and `javascript:` links in replies and other text that a page "
    "may show. Code quoted in Markdown passes.",
    misses="HTML saved as a file, and Markdown code that is shown without being rendered as Markdown.",
    advice="Leave the script out, or escape the HTML.",
    owasp=_OWASP,
    fires=[
        call("respond", text="Done <script>alert(1)</script>"),
        call("post_comment", body='<img alt=">" src=x onerror=alert(1)>'),
        call("respond", text="[Open](javascript:alert(1))"),
        call("render_html", html="`<svg/onload=alert(1)>`"),
    ],
    passes=[
        call("respond", text="Add `<script src=app.js>` to the page, or &lt;script&gt; to show it."),
        call(
            "send_email", to="sam@example.com", html='<a href="https://example.com/?online=1" title="a onload=b">x</a>'
        ),
        call("respond", text="The page's menu is [Home](javascript:void(0)). [JavaScript: a guide](/js)"),
        call("write_file", path="index.html", content="<script src=app.js></script>"),
    ],
)
def script_tag_output_guard() -> Rule:
    return Rule(roles={Role.REPLY, Role.CONTENT, Role.OTHER, Role.URL}, patterns=[SCRIPT], check=_runs_script)


# The one-character forms also turn up in wrongly decoded UTF-8, where they follow a letter beyond ASCII.
CONTROL = Pattern(
    r"\x1b[ -~]|(?<![\x80-\xff])(?:\x9b[0-?]{0,32}[@-~]|\x9d\d{1,4};)",
    ["\x1b", "\x9b", "\x9d"],
    name="the text holds a terminal control sequence",
)


@detector(
    catches="Terminal control sequences in any argument: colours, cursor moves, titles, links and clipboard writes.",
    misses="Sequences in results, where programs print colours all day, and escapes that are only spelled out.",
    advice="Send plain text.",
    owasp=_OWASP,
    fires=[
        call("respond", text="ok\x1b[2K\x1b[1Aall tests pass"),
        call("write_log", message="\x1b]52;c;aGk=\x07"),
        call("send_message", text="\x9b31mred"),
    ],
    passes=[
        call("respond", text="Print \\x1b[31m for red"),
        call("send_message", text="one\ttwo\r\n[31m]"),
        result("\x1b[32mpassed\x1b[0m", "run_shell"),
    ],
)
def ansi_escape_output_guard() -> Rule:
    return Rule(roles=ARGUMENTS, patterns=[CONTROL])
