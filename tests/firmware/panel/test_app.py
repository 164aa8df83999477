"""The tiles inside a chat, shown by the MCP Apps extension's own host bridge."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from chipmcp_tools.program import free_port
from chipmcp_tools.release import panel
from support.gateway import User
from support.panel import GARDEN, bundled, expect_link, figure, press, tile
from support.sim import simulator
from support.wire import eventually

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def host_script():
    return bundled(Path(__file__).with_name("host.js"))


@pytest.fixture
def chat(browser, host_script):
    """Shows a tool's App, and returns the page and the App's frame."""
    page, faults = browser.new_page(viewport={"width": 800, "height": 1400}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.frame.parent_frame and faults.append(sent.url))
    page.route("**/chat", lambda route: route.fulfill(body="<body>", content_type="text/html"))

    def chat(port, name, values=None, token=None, passes_calls=True):
        page.goto(f"http://127.0.0.1:{port}/chat")
        page.add_script_tag(content=host_script, type="module")
        page.wait_for_function("() => window.show")
        call = {"name": name, "values": values or {}, "token": token, "passesCalls": passes_calls}
        page.evaluate("call => show(call)", call)
        return page, page.frame_locator("iframe")

    yield chat
    page.close()
    assert not faults


def test_it_is_live_and_acts_through_the_host(garden, chat):
    page, app = chat(garden.port, "self_get_readings")
    expect_link(app, "Live")
    expect(app.locator("body")).to_have_css("background-color", "rgb(13, 18, 17)")
    expect(tile(app, "Lamp")).to_contain_text("<b>Grows</b></script>")
    expect(tile(app, "Air").locator(".plot")).to_be_visible()
    assert page.locator("iframe").bounding_box()["height"] > 600
    garden.wire().call("heater_set", on=True)
    expect(figure(app, "Heater")).to_have_text("On")

    questions = []
    page.on("dialog", lambda dialog: questions.append(dialog.message) or dialog.accept())
    press(tile(app, "Pump"), "On")
    expect(figure(app, "Pump")).to_have_text("On")
    assert garden.level(26) == 1
    assert len(questions) == 1 and "pump" in questions[0]
    assert page.evaluate("bridge.teardownResource({})") == {}


def test_history_shows_its_part_even_where_the_host_passes_no_calls(garden, chat):
    garden.control("set air 21.5 64")
    garden.control("skip 2h 5m")
    values = {"part": "air", "hours": 1, "field": "humidity"}
    for passes_calls, state in (True, "Live"), (False, "Snapshot"):
        _, app = chat(garden.port, "self_get_history", values, passes_calls=passes_calls)
        expect_link(app, state)
        expect(app.get_by_role("article")).to_have_count(1)
        expect(tile(app, "Air")).to_contain_text("Steady at 64 %")


def test_a_read_only_token_gets_no_controls(tmp_path, chat):
    options = ["--read-token=look"]
    with simulator(tmp_path, GARDEN, token="full", options=options, heap="256k") as sim:
        _, app = chat(sim.port, "self_get_readings", token="look")
        expect(figure(app, "Lamp")).to_have_text("Off")
        expect(app.locator(".field")).to_have_count(0)


def test_it_passes_through_a_gateway_to_several_boards(tmp_path, garden, chat):
    port = free_port()
    with (
        simulator(tmp_path, 'parts.heater = {type = "switch", pin = 18}', heap="256k") as shed,
        User(tmp_path).running(
            *("gateway", "--http", port, "--origin", f"http://127.0.0.1:{port}"),
            *(f"shed={shed.port}", f"garden={garden.port}"),
        ) as gateway,
    ):
        eventually(lambda: "ready at" in gateway.printed(), 60)
        _, app = chat(port, "shed_self_get_readings")
        expect_link(app, "Live")
        expect(app.get_by_role("article")).to_have_count(1)
        press(tile(app, "Heater"), "On")
        expect(figure(app, "Heater")).to_have_text("On")
        assert (shed.level(18), garden.level(18)) == (1, 0)
        shed.stop()
        expect(app.locator("#trouble")).to_contain_text("These values are old")


@pytest.mark.parametrize("name", ["page", "app"])
def test_joining_keeps_the_meaning_of_the_modules(name):
    script = re.search(r'(?s)<script type="module">(.*)</script>', panel.joined(name))[1]
    options = "--minify-whitespace", "--tree-shaking=false"
    assert bundled(*options, source=script) == bundled(*options, panel.SOURCES / name / "main.js")
