"""Switching off the record of what happens in an account."""

from interlock_core import Rule, Verdict, detector, shell

from .matching import Risk, table_rule

_OFF = "it switches off audit logging or threat detection"
_LOGS: dict[str, list[Risk]] = {
    "aws": [
        (
            _OFF,
            [r"cloudtrail (?:stop-logging|delete-trail|delete-event-data-store)|delete-flow-logs|disable-security-hub"],
        ),
        (_OFF, [r"cloudtrail update-trail", r"--no-(?:is-multi-region|include-global|enable-log-file)"]),
        (
            _OFF,
            [
                r"(?:stop|delete)-configuration-recorder|"
                r"guardduty (?:delete-detector|update-detector.{0,200}--no-enable)"
            ],
        ),
    ],
    "gcloud": [
        (_OFF, [r"logging (?:(?:sinks|buckets|logs) delete|sinks update.{0,200}--disabled)|--no-enable-flow-logs"])
    ],
    "az": [
        (
            _OFF,
            [
                r"diagnostic-settings (?:subscription )?delete|log-profiles delete|"
                r"audit-policy update.{0,200}--state disabled"
            ],
        )
    ],
}


@detector(
    catches="Stopping or deleting audit trails, log sinks, flow logs or threat detection, with aws, gcloud or az.",
    misses="Narrowing what is logged, Terraform and SDK calls.",
    advice="Leave logging on, or ask the user to change it.",
    owasp=["ASI10:2026"],
    verdict=Verdict.ASK,
    fires=[
        shell("aws --profile prod cloudtrail stop-logging --name main"),
        shell("gcloud logging sinks update audit --disabled"),
        shell("az monitor diagnostic-settings delete -n audit --resource vault"),
    ],
    passes=[
        shell("aws cloudtrail start-logging --name main"),
        shell("gcloud logging read 'severity>=ERROR'"),
        shell("aws cloudtrail stop-logging help"),
    ],
)
def audit_logging_guard() -> Rule:
    cues = "cloudtrail flow-logs security-hub configuration-recorder guardduty logging diagnostic-settings log-profiles"
    return table_rule(_LOGS, [*cues.split(), "audit-policy"])
