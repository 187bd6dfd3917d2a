import os
from itertools import count

import pytest

from interlock import process
from interlock_core import ARGUMENTS, Role, Rule, phrases, spans

_homes = count()


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """Each test has its own home folder, no installed policy and no remembered spans."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.getbasetemp() / f"home-{next(_homes)}"))
    os.mkdir(os.environ["HOME"])
    for name in "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "INTERLOCK_KEY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(process, "installed", process.Installation(process._NoPolicy()))
    spans._resumable.clear()


@pytest.fixture
def word_rule():
    """Makes a rule that finds a phrase, for testing everything but the detectors."""

    def make(phrase="forbidden", roles=ARGUMENTS | {Role.RESULT}, **settings):
        return Rule(id="word", roles=roles, patterns=phrases([phrase]), **settings)

    return make


@pytest.fixture
def policy_file(tmp_path):
    def write(text, name="policy.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write
