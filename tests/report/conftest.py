import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from interlock.report import run_entry, write_page

QUIET = """--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update
--disable-sync""".split()


@pytest.fixture(scope="module")
def browser():
    """For one module at a time: while Playwright runs, no other event loop can in this thread."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield (launched := playwright.chromium.launch(executable_path=chromium, args=QUIET))
        launched.close()


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def visit(tab):
    """Opens a page's file. The test fails if the page logs anything, opens a dialog or asks for another address."""
    trouble, visited = [], set()
    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(str(error)),
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.url in visited or trouble.append(request.url),
    }

    def visit(path, fragment="", width=1280):
        visited.add(path.as_uri())
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri() + fragment)
        expect(tab.locator("#count")).to_contain_text(" of ")
        return tab

    visit.trouble = trouble
    for name, listener in listeners.items():
        tab.on(name, listener)
    yield visit
    for name, listener in listeners.items():
        tab.remove_listener(name, listener)
    tab.emulate_media(color_scheme="light")
    assert not trouble


@pytest.fixture
def show(visit, tmp_path):
    def show(*analyses, title="Runs", errors=(), **options):
        write_page(tmp_path / "report.html", map(run_entry, analyses), title=title, errors=errors)
        return visit(tmp_path / "report.html", **options)

    return show
