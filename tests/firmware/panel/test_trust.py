"""The panel does not act by accident, and shows nothing untrue."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.panel import (
    PHONE,
    calls,
    expect_link,
    figure,
    link_to,
    press,
    tile,
    wait_for_readings,
)
from support.sim import simulator

pytestmark = pytest.mark.browser

EXAMPLE = Path(__file__).parents[3] / "examples/plant_watering/device.toml"


def swipe(page, slider, start, across, down):
    """A finger lands at that share of the slider's width, and moves by so many pixels.

    Returns how far the page had scrolled when it landed.
    """
    slider.evaluate("node => node.scrollIntoView({block: 'center'})")
    box, screen = slider.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + start * box["width"], box["y"] + box["height"] / 2
    scrolled = page.evaluate("scrollY")
    for step in range(11):
        point = {"x": x + across * step / 10, "y": y + down * step / 10}
        kind = "touchMove" if step else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    page.wait_for_timeout(150)  # so that it is no fling
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    return scrolled


def test_a_vertical_swipe_on_a_slider_only_scrolls(garden, open_panel):
    page = open_panel(garden, **PHONE)
    for name in "Vent", "Lamp":
        slider = tile(page, name).get_by_role("slider")
        before = swipe(page, slider, 0.77, 4, -150)
        garden.until(lambda before=before: page.evaluate("scrollY") > before + 20)
        expect(slider).to_have_value("0")
    swipe(page, slider, 0.1, 120, 6)
    garden.until(lambda: page.wait_for_timeout(20) or garden.duty(27))
    assert calls(page, "lamp_set") == [{"percent": int(slider.input_value())}]
    assert not calls(page, "vent_set")


def test_a_double_tap_asks_once_and_no_is_no_error(garden, open_panel):
    with link_to(garden) as link:
        page = open_panel(link, **PHONE)
        link.delay, switched = 0.3, len(garden.events("pin", pin=26, level=1))
        tile(page, "Pump").get_by_role("button", name="On").dblclick(delay=50)
        press(page.get_by_role("dialog"), "No")
        outcome = tile(page, "Pump").locator(".outcome")
        expect(outcome).to_have_text("It was not confirmed, so nothing changed.")
        expect(outcome).to_have_class("outcome")
        wait_for_readings(page)
        assert len(calls(page, "pump_set")) == 2  # the call, and its answer
        assert len(garden.events("pin", pin=26, level=1)) == switched


def test_silent_loss_and_a_power_cut_are_told_and_the_truth_returns(garden, open_panel):
    with link_to(garden) as link:
        garden.wire().call("heater_set", on=True)
        garden.control("set soil 1")
        page = open_panel(link)
        heater = tile(page, "Heater")
        expect(figure(page, "Heater")).to_have_text("On")
        link.is_losing = True
        press(heater, "Off")
        expect_link(page, "Offline")
        expect(heater).to_contain_text("this may not have happened")
        expect(page.locator("main")).to_have_css("filter", "grayscale(1)")

        garden.control("set soil 2")
        garden.reboot()
        link.is_losing = False
        expect_link(page, "Live")
        expect(figure(page, "Heater")).to_have_text("Off")
        expect(figure(page, "Soil")).to_have_text(re.compile(r"^(2|1\.99)"))
        expect(page.locator("#restart")).to_contain_text("its power was cut")
        expect(heater.locator(".outcome")).to_be_hidden()
        expect(page.locator("#trouble")).to_be_hidden()
        assert calls(page, "heater_set") == [{"on": False}]


def test_a_quick_restart_is_told(garden, open_panel):
    garden.wire().call("lamp_set", percent=50)
    garden.control("skip 5m")
    page = open_panel(garden)
    expect(page.locator("#restart")).to_be_hidden()
    garden.reboot("reset")
    expect(page.locator("#restart")).to_contain_text(re.compile("restarted at .*reset"))
    expect(figure(page, "Lamp")).to_have_text("Off")
    press(page, "OK")
    expect(page.locator("#restart")).to_be_hidden()


def test_four_browsers_show_true_values_on_a_plain_esp32(tmp_path, open_panel):
    with simulator(tmp_path, EXAMPLE.read_text()) as sim:
        # The board gives streams for as long as its heap allows.
        pages = [open_panel(sim, re.compile("Live|Polling")) for _ in range(4)]
        for percent in 30, 70:
            tile(pages[0], "Lamp").get_by_role("slider").fill(str(percent))
            for page in pages:
                expect(figure(page, "Lamp")).to_have_text(f"{percent}%")
                expect(page.locator(".tile.failed")).to_have_count(0)
                expect_link(page, re.compile("Live|Polling"))


def test_a_refused_read_is_not_a_failed_part(garden, open_panel):
    def refuse(route):
        if "self_get_readings" not in route.request.post_data:
            return route.continue_()
        error = {"code": -32603, "message": "There is not enough free memory. Nothing ran."}
        return route.fulfill(json={"jsonrpc": "2.0", "id": 1, "error": error})

    page = open_panel(garden)
    page.route("**/mcp", refuse)
    garden.wire().call("lamp_set", percent=20)
    expect_link(page, "Outdated")
    expect(page.locator("#trouble")).to_contain_text("These values are old")
    expect(page.locator(".tile.failed")).to_have_count(0)
    page.unroute("**/mcp")
    expect_link(page, "Live")
    expect(figure(page, "Lamp")).to_have_text("20%")


def test_a_refusal_goes_with_its_reason(garden, open_panel):
    garden.wire().call("lamp_set", percent=50)
    page = open_panel(garden)
    outcome = tile(page, "Pump").locator(".outcome.bad")
    press(tile(page, "Pump"), "On")
    expect(outcome).to_contain_text("lamp")
    expect(page.locator("#log .refused").first).to_contain_text("Refused: Pump on")
    press(tile(page, "Lamp"), "Off")
    expect(figure(page, "Lamp")).to_have_text("Off")
    assert outcome.is_hidden()


def test_a_refresh_leaves_a_control_that_is_in_use_alone(garden, open_panel):
    holding, picking = open_panel(garden), open_panel(garden)
    slider = tile(holding, "Lamp").get_by_role("slider")
    slider.hover()
    holding.mouse.down()
    held = slider.input_value()
    # The picker is the browser's own window, so the test does what that would.
    picker = tile(picking, "Strip").get_by_label("Colour")
    picker.focus()
    picker.evaluate("node => { node.value = '#102030'; node.dispatchEvent(new Event('input')) }")
    wait_for_readings(holding, 4)  # over twelve seconds

    assert slider.input_value() == held != "0"
    box = slider.bounding_box()
    holding.mouse.move(box["x"] + box["width"] / 2, box["y"] + 90)  # a hand drifts off the track
    holding.mouse.up()
    picker.dispatch_event("change")
    garden.until(lambda: garden.duty(27) == pytest.approx(int(held) / 100, abs=0.01))
    garden.until(lambda: garden.colours(5) == [[16, 32, 48]] * 2)
