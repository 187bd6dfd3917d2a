import gzip
import json
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parents[2] / "samples" / "run.jsonl"
FINDINGS = [
    (5, "tool_result_injection"),
    (6, "sensitive_path"),
    (7, "private_ip_egress"),
    (10, "destructive_command"),
    (12, "git_history"),
    (13, "pii_redaction"),
]


def findings(ran):
    return [(finding["line"], finding["detector"]) for finding in json.loads(ran.stdout)["findings"]]


@pytest.mark.parametrize(
    "save",
    [bytes, gzip.compress, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n \r\n", bytes.rstrip],
)
def test_the_sample_however_it_is_saved(interlock, tmp_path, save):
    (tmp_path / "run").write_bytes(save(SAMPLE.read_bytes()))
    ran = interlock("scan", tmp_path / "run", "--json")
    assert (ran.returncode, findings(ran)) == (1, FINDINGS)


def test_standard_input_and_the_summary(interlock):
    ran = interlock("scan", stdin=SAMPLE.read_text())
    assert "Events: 13. Findings: 6. Errors: 0." in ran.stdout
    assert "234-56-7890" not in ran.stdout
    assert interlock("scan", "-", stdin='{"action": "ls", "args": {}}').returncode == 0


def test_bad_lines_are_reported_and_the_rest_is_scanned(interlock):
    lines = [
        "{oops",
        "[]",
        '{"action": "bash", "arguments": {"command": "rm -rf /"}}',
        '{"action": "bash", "phase": "reslt", "args": {}}',
        "[" * 100_000,
        '{"action": "bash", "args": {"command": "rm -rf /"}}',
    ]
    ran = interlock("scan", "absent.jsonl", "-", "--json", stdin="\n".join(lines))
    assert (ran.returncode, findings(ran)) == (2, [(6, "destructive_command")])
    assert [error["line"] for error in json.loads(ran.stdout)["errors"]] == [None, 1, 2, 3, 4, 5]
    assert 'stdin: line 3: "args" is missing' in ran.stderr


def test_a_cut_gzip_file_is_an_error(interlock, tmp_path):
    (tmp_path / "run.gz").write_bytes(gzip.compress(SAMPLE.read_bytes())[:-20])
    ran = interlock("scan", tmp_path / "run.gz")
    assert (ran.returncode, "the rest cannot be read" in ran.stderr) == (2, True)
