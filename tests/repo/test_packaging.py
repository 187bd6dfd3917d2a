import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest

import interlock

ROOT = Path(__file__).parents[2]


def run(folder, *command, status=0):
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert ran.returncode == status, ran.stdout + ran.stderr
    return ran.stdout


def requirements(folder):
    return set(tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"])


def test_the_root_requires_what_its_packs_do_and_none_requires_ours():
    of_packs = {need for pack in ROOT.glob("plugins/*/pyproject.toml") for need in requirements(pack.parent)}
    assert of_packs <= requirements(ROOT)
    assert not [need for need in of_packs | requirements(ROOT) if need.startswith("interlock")]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The programs of a new environment, outside the checkout, with a wheel that was built from the sdist."""
    folder = tmp_path_factory.mktemp("installed")
    run(folder, sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
    venv.create(folder / "env", with_pip=True)
    run(folder, folder / "env" / "bin" / "pip", "install", *folder.glob("dist/*.whl"), "pytest")
    return folder / "env" / "bin"


def test_the_tutorial(installed, tmp_path, monkeypatch):
    steps = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "writing-a-pack.md").read_text(), re.DOTALL)
    monkeypatch.setenv("PATH", f"{installed}{os.pathsep}{os.environ['PATH']}")
    shown = run(tmp_path, "bash", "-ec", "".join(steps))
    assert "19 passed" in shown
    assert "acme passed the gate." in shown
    assert "block insecure_tls: it switches off certificate checks" in shown
    run(tmp_path, "python", "-c", "from interlock.detectors.insecure_tls_guard import insecure_tls_guard")


def test_the_wheel_works_alone_and_a_pack_supersedes_its_bundled_copy(installed, tmp_path):
    def limits_pack():
        return next(pack for pack in json.loads(run(tmp_path, command, "packs", "--json")) if pack["pack"] == "limits")

    pip, command, python = (installed / name for name in ("pip", "interlock", "python"))
    assert "Findings: 6." in run(tmp_path, command, "scan", ROOT / "samples" / "run.jsonl", status=1)
    assert limits_pack()["source"] == "bundled"

    own = shutil.copytree(ROOT / "plugins" / "limits", tmp_path / "own")
    module = own / "interlock_limits" / "tool_lists.py"
    module.write_text(module.read_text().replace("Use one of the tools", "Pick one of the tools"))
    advice = "from interlock.detectors import tool_allowlist; print(tool_allowlist.advice)"
    run(tmp_path, pip, "install", own)
    assert limits_pack()["source"] == "installed, in place of the bundled copy"
    assert run(tmp_path, python, "-c", advice).startswith("Pick")

    run(tmp_path, pip, "uninstall", "--yes", "interlock-pack-limits")
    assert limits_pack()["source"] == "bundled"
    assert run(tmp_path, python, "-c", advice).startswith("Use")


def test_the_npm_package_has_the_same_version():
    package = Path(interlock.__file__).parent / "sidecar" / "node" / "package.json"
    assert json.loads(package.read_text())["version"] == interlock.__version__
