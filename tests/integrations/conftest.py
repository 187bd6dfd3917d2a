"""The official npm servers and other MCP libraries, installed on first use and kept in pytest's cache."""

import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
NPM_SERVERS = ["@modelcontextprotocol/server-filesystem", "@modelcontextprotocol/server-everything"]


@pytest.fixture(scope="session")
def npm_server(installed_once):
    """`npm_server("filesystem")` or `npm_server("everything")` is the command that starts it, as a list."""
    for program in ("node", "npm"):
        if not shutil.which(program):
            pytest.skip(f"the official npm servers need {program}, which is not installed")
    quietly = ["--ignore-scripts", "--no-audit", "--no-fund"]
    folder = installed_once("npm-servers", [shutil.which("npm"), "install", "--prefix", ".", *quietly, *NPM_SERVERS])

    def command(name):
        script = folder / "node_modules" / "@modelcontextprotocol" / f"server-{name}" / "dist" / "index.js"
        assert script.exists(), f"{name!r} is not among {NPM_SERVERS}"
        return [shutil.which("node"), str(script)]

    return command


@pytest.fixture(scope="session")
def python_with(installed_once):
    """`python_with(name, *packages)` is the path, as text, of an interpreter that has those and this checkout."""

    def install(name, *packages):
        python = os.path.join("venv", "Scripts" if os.name == "nt" else "bin", "python")
        project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        folder = installed_once(
            name,
            [sys.executable, "-m", "venv", "venv"],
            [python, "-m", "pip", "install", *packages, *project["dependencies"]],
        )
        # Not `pip install -e`, which would rebuild the packs' metadata under the running tests.
        (site,) = folder.glob("venv/[Ll]ib/**/site-packages")
        sources = [CHECKOUT, *(pack.parent for pack in CHECKOUT.glob("plugins/*/pyproject.toml"))]
        (site / "checkout.pth").write_text("".join(f"{source}\n" for source in sources), encoding="utf-8")
        return str(folder / python)

    return install


@pytest.fixture(scope="session")
def mcp1_python(python_with):
    return python_with("mcp1", "mcp<2")
