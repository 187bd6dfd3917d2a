import pytest

from interlock import process
from interlock_core import spans


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """Each test has its own home folder, no installed policy and no remembered spans."""
    home = tmp_path_factory.getbasetemp() / "home"
    home.mkdir(exist_ok=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(process, "installed", process.Installation(process._NoPolicy()))
    spans._resumable.clear()
