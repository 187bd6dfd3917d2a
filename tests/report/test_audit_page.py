from contextlib import suppress

import pytest
from playwright.sync_api import expect

import interlock
from interlock import Blocked, enforce_tool_call
from interlock.audit import AuditLog
from interlock.report import write_audit_page


@pytest.fixture
def log(tmp_path):
    interlock.install(preset="default", audit=(path := tmp_path / "audit.jsonl"))
    for principal, line in ("kim", "ls"), ("lee", "ls"), ("kim", "rm -rf /"), ("</script>", "ls"):
        with interlock.span(principal, id="chat"):
            enforce_tool_call("bash", {"command": line}, enforcement="monitor")
    with interlock.span("lee", id="chat"), suppress(Blocked):
        enforce_tool_call("fetch", {"url": "http://10.1.2.3/"})
    AuditLog(path).append("mode", mode="normal")
    return path


def test_monitor_mode_is_reviewed_by_span(command, log, visit, tmp_path):
    done = command("audit", "export", log, "--html", tmp_path / "audit.html")
    assert (done.returncode, done.stderr) == (0, "") and "audit.html" in done.stdout
    page = visit(tmp_path / "audit.html")
    expect(page.locator(".row .badge")).to_have_text(["Blocked", "Would block", "Allowed", "Operator"])
    expect(page.locator(".row .title")).to_contain_text(["lee", "kim", "</script>", "operator"])
    page.get_by_role("button", name="destructive_command: Would block: 1").click()
    expect(page.locator("#detail h2")).to_contain_text("kim")
    expect(page.locator(".step .head .badge")).to_have_text(["Allowed", "Allowed"])
    expect(page.locator(".step").last.locator(".notes")).to_contain_text("Would block")


def test_the_log_is_not_overwritten_and_a_tampered_one_gives_no_page(command, log, tmp_path):
    written = log.read_bytes()
    assert "part of the log" in command("audit", "export", log, "--html", log).stderr
    assert "not both" in command("audit", "export", log, "--html", tmp_path / "audit.html", "--format", "csv").stderr
    assert log.read_bytes() == written
    log.write_bytes(written.replace(b'"block"', b'"allow"'))
    assert command("audit", "export", log, "--html", tmp_path / "audit.html").returncode == 1
    assert not (tmp_path / "audit.html").exists()


def test_failures_gaps_and_long_groups(visit, tmp_path):
    usual = {"kind": "decision", "time": 0, "phase": "call", "tool": "bash", "verdict": "allow"}
    log = [{"n": 9, "time": 0, "kind": "pruned", "through": 8}, *({"n": n, **usual} for n in range(10, 5011))]
    log[-1]["observed"] = [{"verdict": "block", "detector": "unchecked", "reason": "too deep", "failed": True}]
    log[-1]["observed"].append({"verdict": "ask", "detector": "origin"})
    write_audit_page(tmp_path / "audit.html", log, title="Log")
    page = visit(tmp_path / "audit.html")
    expect(page.get_by_role("alert")).to_contain_text("Entries up to 8 were pruned")
    expect(page.locator(".row code")).to_have_text(["entry 5010", "entries 10 to 5009", "entry 9"])
    expect(page.locator(".row .badge").first).to_have_text("Failed")
    page.select_option("#status", "would-ask")
    expect(page.locator(".row code")).to_have_text(["entry 5010"])


def test_warnings_have_their_own_levels(word_rule, visit, tmp_path):
    interlock.install([word_rule(verdict=interlock.Verdict.WARN)], audit=(path := tmp_path / "audit.jsonl"))
    for enforcement in "monitor", "blocking":
        interlock.enforce_tool_result("fetch", "forbidden", principal=enforcement, enforcement=enforcement)
    write_audit_page(tmp_path / "audit.html", AuditLog(path).entries(), title="Log")
    expect(visit(tmp_path / "audit.html").locator(".row .badge")).to_have_text(["Warned", "Would warn"])
