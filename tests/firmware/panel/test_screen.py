"""The default board's screen, sound and log."""

import pytest
from playwright.sync_api import expect

from support.panel import unfold
from support.sim import PINS, simulator

pytestmark = pytest.mark.browser


@pytest.fixture
def sim(tmp_path):
    with simulator(tmp_path) as sim:
        yield sim


def test_it_follows_another_client(sim, open_panel):
    page = open_panel(sim)
    wire = sim.wire().modern()
    wire.call("self.screen.set_theme", theme="dark")
    wire.call("self.screen.set_brightness", brightness=0)
    wire.call("self.screen.set_hsv", HSV=[180, 50, 80])
    wire.call("self.audio_speaker.set_volume", volume=70)
    wire.call("self.audio_speaker.set_volume", volume=700)

    expect(page.locator("#bars .lit")).to_have_count(7)
    expect(page.locator("#face")).to_have_class("dark")
    expect(page.locator("#face")).to_have_css("filter", "brightness(0)")
    expect(page.locator("#light")).to_have_css("background-color", "rgb(102, 204, 204)")
    expect(page.locator("#screen").get_by_role("slider", name="Volume")).to_have_value("70")
    expect(page.get_by_role("button", name="Dark", pressed=True)).to_be_visible()
    expect(page.locator("#log li")).to_have_count(5)
    expect(page.locator("#log li").first).to_contain_text("Volume must be an integer")
    expect(page.locator("#log li").last).to_contain_text("Set theme to dark")
    assert "tools/call" not in [message["method"] for message in page.sent]


def test_the_keyboard_alone_reaches_the_pins(sim, open_panel):
    page = open_panel(sim)
    for key in ["Tab", "Tab", "Enter", "Tab"] + ["ArrowLeft"] * 30 + ["Tab", "End"]:
        page.keyboard.press(key)
    expect(page.locator("#stage")).to_have_accessible_name(
        "The screen: dark theme, brightness 50%, volume 100%, colour #000000"
    )
    expect(page.locator("#screen").get_by_role("slider", name="Volume")).to_be_focused()
    sim.until(lambda: sim.duty(PINS["backlight"]) == pytest.approx(0.5, abs=0.01))
    assert sim.wire().call("self.get_device_status")["structuredContent"]["audio"]["volume"] == 100


def test_the_colour_picker_sets_the_light_and_forms_open_at_the_settings(sim, open_panel):
    page = open_panel(sim)
    page.locator("#screen [type=color]").fill("#ff8001")
    expect(page.locator("#light")).to_have_css("background-color", "rgb(255, 128, 1)")
    sim.wait_event("neopixel", colours=[[255, 128, 1]])
    expect(page.locator("#log li").first).to_contain_text("Panel")
    expect(unfold(page, "Set volume").get_by_role("slider")).to_have_value("50")
    expect(unfold(page, "Set colour by RGB").get_by_label("Green")).to_have_value("128")


def test_safe_mode_is_announced(tmp_path, open_panel):
    with simulator(tmp_path, app="def setup(server):\n    raise ValueError('oops')") as sim:
        expect(open_panel(sim).locator("#safe-mode")).to_contain_text("oops")
