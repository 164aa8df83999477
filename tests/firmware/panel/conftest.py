import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.panel import GARDEN, all_off
from support.sim import simulator

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def browser():
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "Install chromium, or set CHROMIUM to the browser's path."
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture(scope="session")
def shared_garden(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("garden"), GARDEN, heap="256k") as sim:
        yield sim


@pytest.fixture
def garden(shared_garden):
    """A board with a part of each kind, and its outputs off."""
    all_off(shared_garden)
    return shared_garden


@pytest.fixture
def open_panel(browser):
    """Opens a board's panel. Its `sent` lists the MCP messages that the page has posted.

    Every test also checks that no script failed, and that only the board was asked for anything.
    """
    contexts, faults = [], []

    def open_panel(sim, state="Live", **options):
        home = f"http://127.0.0.1:{sim.port}/"

        def watch(request):
            if request.url == home + "mcp":
                page.sent.append(request.post_data_json)
            elif request.url != home:
                faults.append(request.url)

        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.sent = []
        page.on("request", watch)
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(home)
        expect(page.locator("#link")).to_have_text(state)
        return page

    yield open_panel
    for context in contexts:
        context.close()
    assert not faults
