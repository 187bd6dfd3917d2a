"""`interlock check`: one call or result."""

from __future__ import annotations

import json
import sys
from typing import Annotated, Any

import typer

from interlock_core import Decision, Event, Span, Verdict

from ..policy.explanation import describe, exceptions_for
from ..recordings.json_stream import unambiguous
from ..runtime.events import outcome
from .options import Json, Policy, Preset, engine_for
from .terminal import ERROR, PASSED, STOPPED, CommandError, as_json, plain, say, verdict

_SHOWN_MATCHES = 5
_CONTEXT = 30


def check(
    tool: Annotated[str, typer.Argument(metavar="TOOL", help="The tool's name.")],
    given: Annotated[
        list[str] | None,
        typer.Argument(metavar="JSON | KEY=VALUE", help="Its arguments. A lone - is read from standard input."),
    ] = None,
    result: Annotated[
        bool, typer.Option("--result", help="Check a result: the last argument is what the tool returned.")
    ] = False,
    request: Annotated[str | None, typer.Option(metavar="TEXT", help="What the user asked for.")] = None,
    preset: Preset = None,
    policy: Policy = None,
    json_output: Json = False,
) -> None:
    """Check one call or result, and explain the verdict. Nothing is run.

    Exits 0 if it passes (perhaps rewritten), 1 if it is stopped, and 2 on an error.

    \b
      interlock check run_shell command='rm -rf ~'
      interlock check fetch '{"url": "http://10.0.0.5/admin"}'
      interlock check fetch --result - < page.html
    """
    engine = engine_for(preset, policy)
    texts = [_standard_input(engine.setup.max_bytes) if text == "-" else text for text in given or ()]
    if result and not texts:
        raise CommandError("--result needs what the tool returned, as the last argument")
    span = Span()
    span.asked(request)
    returned = texts.pop() if result else None
    event = Event(tool, _arguments(texts), "result" if result else "call", span=span, result=returned)
    decision = engine.evaluate(event)
    exception = exceptions_for(engine, event, decision)
    if json_output:
        report = describe(decision) | {
            "exception": exception or None,
            "observed": list(map(describe, decision.observed)),
        }
        print(as_json(report | ({"rewritten": outcome(event, decision)} if decision.verdict is Verdict.MODIFY else {})))
    else:
        _explain(event, decision, exception)
    raise typer.Exit(ERROR if decision.failed else STOPPED if decision.stops else PASSED)


def _standard_input(max_bytes: int) -> str:
    if len(data := sys.stdin.buffer.read(max_bytes + 1)) > max_bytes:
        raise CommandError(f"standard input is larger than max_bytes ({max_bytes})")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CommandError("standard input is not UTF-8 text") from None


def _arguments(texts: list[str]) -> dict[str, Any]:
    if len(texts) == 1 and texts[0].lstrip().startswith("{"):
        try:
            return dict(json.loads(texts[0], object_pairs_hook=unambiguous))
        except (ValueError, RecursionError) as error:
            raise CommandError(f"the arguments are not readable JSON: {error}") from None
    arguments: dict[str, Any] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals or key.split() != [key]:
            raise CommandError(f"expected a JSON object or KEY=VALUE pairs, not {text!r:.60}")
        if key.isupper() and " " in value and len(texts) == 1:
            raise CommandError(f"is {key} an argument's name, or a variable in a command? Write command='...', or JSON")
        if key in arguments:
            raise CommandError(f"{key} is given twice")
        try:
            arguments[key] = json.loads(value)
        except (ValueError, RecursionError):
            arguments[key] = value
    return arguments


def _explain(event: Event, decision: Decision, exception: str) -> None:
    say(verdict(decision.verdict.word), decision.reason)
    for seen in decision.observed:
        say(verdict("monitor"), f"would {seen.verdict.word}: {seen.reason}")
    for finding in [finding for finding in decision.findings if finding.value][:_SHOWN_MATCHES]:
        value, start, end = finding.place
        matched = value.text[start:end]
        excerpt = plain(value.text[max(0, start - _CONTEXT) : start], "dim")
        excerpt += plain(matched if len(matched) <= 120 else f"{matched[:120]}…", "reverse")
        excerpt += plain(value.text[end : end + _CONTEXT], "dim")
        say(f"  {finding.detector} matched {value.argument}[{start}:{end}]:", excerpt)
    if decision.verdict is Verdict.MODIFY:
        say(f"  becomes {as_json(outcome(event, decision), indent=None):.2000}")
    if exception:
        say()
        say("To allow it, add this to a policy file:")
        say()
        for line in exception.split("\n"):
            say(line)
