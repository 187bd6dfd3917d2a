import json
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]


def requirements(folder):
    return set(tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"])


def test_the_root_requires_what_its_packs_do_and_none_requires_ours():
    of_packs = {need for pack in ROOT.glob("plugins/*/pyproject.toml") for need in requirements(pack.parent)}
    assert of_packs <= requirements(ROOT)
    assert not [need for need in of_packs | requirements(ROOT) if need.startswith("interlock")]


def test_the_wheel_works_alone_and_a_pack_supersedes_its_bundled_copy(tmp_path):
    def run(*command, status=0):
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert ran.returncode == status, ran.stdout + ran.stderr
        return ran.stdout

    def limits_pack():
        return next(pack for pack in json.loads(run(command, "packs", "--json")) if pack["pack"] == "limits")

    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT)  # an sdist, then a wheel from it
    venv.create(tmp_path / "env", with_pip=True)
    pip, command, python = (tmp_path / "env" / "bin" / name for name in ("pip", "interlock", "python"))
    run(pip, "install", *tmp_path.glob("dist/*.whl"))
    assert "Findings: 6." in run(command, "scan", ROOT / "samples" / "run.jsonl", status=1)
    assert limits_pack()["source"] == "bundled"

    own = shutil.copytree(ROOT / "plugins" / "limits", tmp_path / "own")
    module = own / "interlock_limits" / "tool_lists.py"
    module.write_text(module.read_text().replace("Use one of the tools", "Pick one of the tools"))
    advice = "from interlock.detectors import tool_allowlist; print(tool_allowlist.advice)"
    run(pip, "install", own)
    assert limits_pack()["source"] == "installed, in place of the bundled copy"
    assert run(python, "-c", advice).startswith("Pick")

    run(pip, "uninstall", "--yes", "interlock-pack-limits")
    assert limits_pack()["source"] == "bundled"
    assert run(python, "-c", advice).startswith("Use")
