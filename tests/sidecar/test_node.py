"""The npm package as a user gets it: packed, installed outside the checkout, and run against real sidecars."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from threading import Thread

import pytest

from interlock_core import ARGUMENTS, Decision, Role, Rule, Verdict, phrases, plain, values

HERE = Path(__file__).parent
PACKAGE = HERE.parents[1] / "interlock" / "sidecar" / "node"
SIDECAR = str(Path(sys.executable).with_name("interlock-sidecar"))
TOOLS = ["@modelcontextprotocol/sdk", "@modelcontextprotocol/client", "@types/node@20", "typescript"]
INSTALL = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund"]

pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and shutil.which("npm")), reason="the Node client needs node and npm, and one is missing"
)


def by_word(event):
    text = json.dumps(plain(event.subject))
    if "forbidden" in text:
        return Decision.block("word: forbidden", "word")
    if "doubtful" in text:
        return Decision.ask("word: doubtful", "word")
    if "stale" in event.args.get("args", ()):  # a mask cannot be applied to a program's list of words
        return Decision.modify({"args": [word.replace("stale", "xxxx") for word in event.args["args"]]}, "word: stale")
    if "sluggish" in text:
        time.sleep(2)
    return None


def mirror(event):
    """Refuses with what the sidecar saw as its reason."""
    if event.labels.get("mirror") != event.phase:
        return None
    seen = {"action": event.action, "args": event.args, "result": event.result, "labels": dict(event.labels)}
    seen["spans"] = [[span.label, span.principal, span.requests] for span in event.conversation.lineage()]
    seen["roles"] = [[value.role.value, value.text] for value in values(event)]
    seen["hinted"] = bool(event.tool and event.tool.hinted_effects)
    return Decision.block(json.dumps(plain(seen)), "mirror")


by_word.phase = mirror.phase = {"call", "result"}
# The second sidecar imports these.
RULES = [
    mirror,
    by_word,
    Rule(
        id="odd", roles=ARGUMENTS | {Role.RESULT, Role.DESCRIPTION}, patterns=phrases(["fishy"]), verdict=Verdict.WARN
    ),
    Rule(id="mask", roles=ARGUMENTS | {Role.RESULT}, patterns=phrases(["hush"]), verdict=Verdict.MODIFY, mask="xxxx"),
]


def run(command, folder, env=None):
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(installed_once, tmp_path_factory):
    tools = installed_once("npm-clients", [*INSTALL, *TOOLS])
    folder = tmp_path_factory.mktemp("node-project")
    (folder / "package.json").write_text('{"type": "module"}')
    cache = ["--cache", str(tmp_path_factory.mktemp("npm-cache")), "--offline"]
    tarball = run(["npm", "pack", *cache, str(PACKAGE)], folder).split()[-1]
    run([*INSTALL, *cache, f"./{tarball}"], folder)
    for name in "@modelcontextprotocol", "@types", "typescript":
        (folder / "node_modules" / name).symlink_to(tools / "node_modules" / name)
    shutil.copytree(PACKAGE / "test", folder / "test")
    return folder


@pytest.fixture(scope="module")
def environment():
    """With two sidecars: the default preset at the default path, and the tests' own rules."""
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())  # short, for the sockets' sake
        env = {"PATH": os.environ["PATH"], "HOME": home, "SOCKETS": f"{home}/sockets", "SIDECAR": SIDECAR}
        sidecars = []
        for options in (
            ["--preset", "default"],
            ["--rules", "test_node:RULES", "--socket", f"{home}/sockets/rules.sock"],
        ):
            sidecar = subprocess.Popen([SIDECAR, *options], cwd=HERE, env=env, stderr=subprocess.PIPE)
            sidecars.append(stack.enter_context(sidecar))
            stack.callback(sidecar.kill)
        for sidecar in sidecars:
            assert b"listening" in (said := sidecar.stderr.readline()), said
            Thread(target=sidecar.stderr.read, daemon=True).start()  # or its log would fill the pipe
        yield env


@pytest.mark.parametrize("name", sorted(path.name for path in PACKAGE.glob("test/*.test.js")))
def test_against_the_sidecar(project, environment, name):
    report = run(["node", "--test-reporter=tap", f"test/{name}"], project, environment)
    assert re.search(r"^# pass [1-9]", report, re.MULTILINE), report


def test_types(project):
    tsc = ["node", "node_modules/typescript/bin/tsc", "--strict", "--noEmit", "--module", "nodenext"]
    run([*tsc, "--target", "es2022", "node_modules/interlock-guard/mcp.d.ts"], project)
    run([*tsc, "--skipLibCheck", "--types", "node", "test/types.mts"], project)


def test_every_export_has_a_type(project):
    script = "import('interlock-guard').then((guard) => console.log(...Object.keys(guard)))"
    declared = re.findall(r"^export (?:const|class|function) (\w+)", (PACKAGE / "index.d.ts").read_text(), re.MULTILINE)
    assert set(run(["node", "-e", script], project).split()) == set(declared)


def test_it_installs_alone(project):
    installed = {path.name for path in (project / "node_modules" / "interlock-guard").iterdir()}
    assert installed == {"LICENSE", "README.md", "index.d.ts", "mcp.d.ts", "package.json", "src"}
    assert "ependencies" not in (PACKAGE / "package.json").read_text()
