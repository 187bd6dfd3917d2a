"""Limits on failed logins, to stop an agent that is guessing passwords."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from interlock_core import Event, Finding, Rule, State, call, check_limit, detector, result

_LOGIN_WORDS = ({"login"}, {"logon"}, {"signin"}, {"auth"}, {"authenticate"}, {"log", "in"}, {"sign", "in"})
_CHECKS = ({"verify", "password"}, {"check", "password"}, {"verify", "otp"}, {"verify", "credentials"})
_TRY, _REFUSED = call("login", user="kim"), result({"ok": False}, "login")


@detector(
    catches="Any further login by a principal after `limit` failures. A failure is an error result, or `ok` or "
    "`success` false in the result or the arguments. A success does not clear the count; `per` lets failures expire.",
    misses="Failures that a tool reports only in prose, and login tools whose names do not say so.",
    advice="Stop trying passwords, and ask the user to sign in.",
    owasp=["ASI03:2026"],
    parameters={"limit": 2},
    fires=[
        _TRY.after(_TRY, _REFUSED, _TRY, _REFUSED),
        _TRY.after(call("authenticate", success=False), call("sign_in", ok=False)),
        _TRY.after(result("denied", "login").labelled(error=True), result('{"success": false}', "login")),
    ],
    passes=[
        _TRY.after(_TRY, _REFUSED),
        _TRY.after(result({"ok": True}, "login"), result({"ok": True}, "login")),
        call("search", query="login").after(_REFUSED, _REFUSED),
    ],
)
def failed_auth_lockout(limit: int = 5, *, per: float | None = None) -> Rule:
    check_limit(limit, per)
    failures = State("failed_auth_lockout")

    def recent(times: list[float] | None) -> list[float]:
        return [then for then in times or () if per is None or time.time() - then < per]

    def judge(event: Event) -> Finding | None:
        if not any(words <= event.profile.words for words in (*_LOGIN_WORDS, *_CHECKS)):
            return None
        if event.phase == "call" and len(recent(failures.get(event, event.principal))) >= limit:
            return Finding(f"{limit} logins have failed")
        failed = _says_failed(event.args)
        if event.phase == "result":  # a failure that the arguments stated is already counted
            failed = not failed and (bool(event.labels.get("error")) or _says_failed(event.result))
        if failed:
            failures.update(event, event.principal, lambda times: [*recent(times), time.time()][-limit - 1 :], per)
        return None

    return Rule(judge=judge, phases={"call", "result"})


def _says_failed(data: Any) -> bool:
    if isinstance(data, str) and data.lstrip().startswith("{"):
        with suppress(ValueError):
            data = json.loads(data)
    fields = data if isinstance(data, Mapping) else getattr(data, "__dict__", {})
    refused = any(fields.get(key) in (False, "false") for key in ("ok", "success"))
    return refused or isinstance(data, Exception) or any(fields.get(key) for key in ("error", "isError", "is_error"))
