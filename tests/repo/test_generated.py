import runpy
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_catalogue_and_the_stubs_are_current():
    expected = runpy.run_path(str(ROOT / "tools" / "generate.py"))["generated"]()
    present = {ROOT / "docs" / "catalogue.md", *ROOT.glob("interlock/detectors/*.pyi")}
    stale = [
        path.name
        for path in present | expected.keys()
        if path not in present or path.read_text("utf-8") != expected.get(path)
    ]
    assert not stale, "run: python tools/generate.py"


def test_mypy_knows_the_detectors(tmp_path):
    (tmp_path / "use.py").write_text(
        "import interlock\n"
        "from interlock.detectors import tool_allowlist\n"
        "from interlock.detectors.call_rate_limiter import call_rate_limiter\n"
        "from interlock.detectors.data_egress import pii_redaction_guard\n"
        "interlock.install([tool_allowlist(['a']), call_rate_limiter(5, per=1), pii_redaction_guard()])\n"
        "call_rate_limiter(limit='5')\n"
    )
    ran = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "use.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert [line[:8] for line in ran.stdout.splitlines() if "error:" in line] == ["use.py:6"]
