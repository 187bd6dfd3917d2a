import pytest

from interlock.hooks import checking


@pytest.fixture(autouse=True)
def forgetful(monkeypatch):
    for name in "CLAUDE_PROJECT_DIR", "GEMINI_CLI_HOME":
        monkeypatch.delenv(name, raising=False)
    yield
    checking._loaded.clear()
