import ast
import asyncio
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("plugins/*/README.md")]
EXAMPLES = {
    str(page.relative_to(ROOT)): blocks
    for page in sorted(PAGES)
    if (blocks := re.findall(r"(?s)```python\n(.*?)```", page.read_text(encoding="utf-8")))
}
# What an example takes the reader to have already, by a phrase of that example.
GIVEN = {
    "mcp.Client(server)": """
import interlock, mcp
from mcp.server.mcpserver import MCPServer
interlock.install()
server = MCPServer("issues")
@server.tool()
def create_issue(title: str) -> str:
    return "Created"
""",
    "for trace in traces": "from interlock.traces import read_runs; traces = read_runs('samples/runs')",
    "redaction(": """
from interlock_core import Role
from interlock_secrets.credentials import BEARER
from interlock_secrets.redaction import redaction
""",
    "server.add_middleware": "import fastmcp; server = fastmcp.FastMCP('issues')",
    "create_agent(model": """
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
model, tools = GenericFakeChatModel(messages=iter(["Done"])), []
""",
    "guard_agent(": "from agents import Agent; tools = servers = []",
    "InterlockCapability()": "from pydantic_ai import Agent; model, tools, toolsets = 'test', [], []",
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    if "sandbox" in page and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    shutil.copytree(ROOT / "samples", "samples")
    names = {"__name__": "manual"}
    for block in EXAMPLES[page]:
        exec("\n".join(given for phrase, given in GIVEN.items() if phrase in block), names)
        # A line that is said to raise must do so.
        block = re.sub(r"(?m)^(\S.*?)  # raises ([\w.]+).*", r"with raises(\2): \1", block)
        code = compile(block, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        names["raises"] = pytest.raises
        if (waiting := eval(code, names)) is not None:
            asyncio.run(waiting)


def test_the_site_builds_with_no_broken_link_and_no_page_left_out(tmp_path):
    line = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    built = subprocess.run(line, cwd=ROOT, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stderr
    assert "Interlock" in (tmp_path / "docs" / "architecture" / "index.html").read_text(encoding="utf-8")
