"""Warnings in the commands that read recorded events and runs."""

import json

import pytest

POLICY = '[[rules]]\nid = "odd"\nkeywords = ["fishy"]\nroles = ["result"]\nverdict = "warn"\n'
EVENT = {"action": "fetch", "phase": "result", "result": "A fishy note.", "label": "attack"}
CALL = {"id": "1", "type": "function", "function": {"name": "fetch", "arguments": "{}"}}
RUN = {
    "messages": [
        {"role": "user", "content": "Read it."},
        {"role": "assistant", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "1", "content": "A fishy note."},
    ]
}


@pytest.mark.parametrize("row", [EVENT, RUN])
def test_scan(interlock, policy_file, tmp_path, row):
    files = "--sarif", tmp_path / "a.sarif", "--html", tmp_path / "a.html"
    ran = interlock("scan", "--policy", policy_file(POLICY), "--json", *files, stdin=json.dumps(row))
    report = json.loads(ran.stdout)
    (found,) = report["findings"] or report["runs"][0]["stops"]
    assert (ran.returncode, found["verdict"], found["detector"]) == (1, "warn", "odd")
    (result,) = json.loads((tmp_path / "a.sarif").read_text())["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("policy/odd", "note")
    assert "warn" in interlock("scan", "--policy", policy_file(POLICY), stdin=json.dumps(row)).stdout


def test_eval_counts_them_apart(interlock, policy_file):
    rows = "\n".join(map(json.dumps, [EVENT, EVENT | {"label": "benign"}]))
    report = json.loads(interlock("eval", "--policy", policy_file(POLICY), "--json", stdin=rows).stdout)
    counts = [report[key] for key in ("attacks_warned", "benign_warned", "attacks_rewritten", "false_alarms")]
    assert counts == [1, 1, 0, 0] and report["first_misses"] == []
