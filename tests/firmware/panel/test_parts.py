"""Tiles for parts, and the activity that their controls leave."""

import re

import pytest
from playwright.sync_api import expect

from support.panel import PHONE, calls, expect_link, figure, press, run, tile, unfold
from support.sim import simulator

pytestmark = pytest.mark.browser

SENSORS = """
builtin_tools = false

[parts]
weather = {type = "bme280", sda = 21, scl = 22, interval = "1s"}
solar = {type = "ina219", sda = 21, scl = 22, interval = "1s"}
flow = {type = "counter", pin = 25, unit = "l", scale = 0.5, interval = "1s"}
shade = {type = "dht", pin = 4, model = 22}
knob = {type = "encoder", a = 32, b = 33}
leak = {type = "analog", pin = 34, unit = "A", scale = 0.0001, interval = "1s"}
"""


@pytest.fixture
def page(garden, open_panel):
    return open_panel(garden)


def test_a_part_with_confirm_comes_on_after_a_yes_and_counts_down(garden, page):
    pump = tile(page, "Pump")
    pump.get_by_role("button", name="On").press("Enter")
    question = page.get_by_role("dialog", name="pump")
    expect(question.get_by_role("button", name="No")).to_be_focused()
    assert not garden.level(26)
    press(question, "Yes")
    expect(pump.get_by_role("button", name="On", pressed=True)).to_be_visible()
    assert garden.level(26) == 1
    countdown = pump.get_by_text(re.compile(r"Off in \d+\ss"))
    expect(countdown).not_to_have_text(countdown.inner_text())

    press(pump, "Off")
    expect(countdown).to_be_hidden()
    garden.until(lambda: garden.level(26) == 0)


def test_a_late_answer_is_explained(garden, page):
    press(tile(page, "Pump"), "On")
    expect(page.get_by_role("dialog")).to_be_visible()
    garden.wire().call("pump_set", on=False)
    press(page.get_by_role("dialog"), "Yes")
    expect(tile(page, "Pump")).to_contain_text("The question is no longer open")


def test_a_servo_takes_its_lowest_angle_while_off_and_has_an_off(garden, page):
    vent = tile(page, "Vent")
    for choose_zero in (
        lambda slider: slider.click(position={"x": 5, "y": 22}),
        lambda slider: slider.press("Home"),
    ):
        choose_zero(vent.get_by_role("slider"))
        expect(figure(page, "Vent")).to_have_text("0°")
        garden.until(lambda: garden.duty(13) == pytest.approx(0.05, abs=0.002))
        press(vent, "Off")
        expect(figure(page, "Vent")).to_have_text("Off")
        garden.until(lambda: garden.duty(13) == 0)


def test_a_strip_with_one_pixel_off_is_not_black(garden, page):
    strip = tile(page, "Strip")
    strip.get_by_label("Colour").fill("#102030")
    garden.until(lambda: page.wait_for_timeout(20) or garden.colours(5) == [[16, 32, 48]] * 2)
    garden.wire().call("strip_set", red=0, green=0, blue=0, pixel=1)
    page.reload()
    expect(figure(page, "Strip")).to_have_text("On")
    expect(strip.get_by_label("Colour")).to_have_value("#102030")
    press(strip, "Off")
    expect(figure(page, "Strip")).to_have_text("Off")


def test_a_bad_state_has_its_name_and_is_red(garden, page):
    expect(figure(page, "Tank")).to_have_text("Full")
    garden.control("hold tank")
    expect(figure(page, "Tank")).to_have_text("Empty")
    expect(figure(page, "Tank")).to_have_css("color", "rgb(185, 45, 36)")
    garden.control("release tank")


def test_a_failed_sensor_shows_no_old_value_and_recovers(garden, page):
    air = tile(page, "Air")
    garden.control("fail air")
    expect(figure(page, "Air")).to_have_text("Failed")
    expect(air.get_by_text("Humidity")).to_be_hidden()
    expect_link(page, "Live")
    garden.control("fix air")
    garden.control("set air 21.5 64")
    expect(figure(page, "Air")).to_have_text("21.5°C")
    expect(air.get_by_text("Humidity")).to_have_text("Humidity 64 %")


def test_activity_is_in_plain_words_and_outlasts_an_arrow_key(garden, open_panel):
    garden.wire().call("heater_set", on=True, seconds=90)
    page = open_panel(garden, timezone_id="Asia/Kathmandu", locale="en-GB")
    slider = tile(page, "Lamp").get_by_role("slider")
    for _ in range(15):
        slider.press("ArrowRight")
    entries = page.locator("#log li")
    expect(entries.first).to_contain_text("Lamp to 15 %")
    expect(entries.nth(1)).to_contain_text("Heater on for 1 min 30 s")
    hours, minutes = map(int, entries.first.locator("time").inner_text()[-5:].split(":"))
    now = page.evaluate("new Date().getHours() * 60 + new Date().getMinutes()")
    assert (now - 60 * hours - minutes + 1) % 1440 <= 3
    assert len(calls(page, "lamp_set")) < 15


def test_a_form_opens_at_the_present_value_and_its_result_goes_when_outdated(garden, page):
    garden.wire().call("lamp_set", percent=40)
    expect(figure(page, "Lamp")).to_have_text("40%")
    form = unfold(page, "Lamp set")
    expect(form.get_by_label("Percent")).to_have_value("40")
    form.get_by_label("Percent").fill("60")
    outcome = run(form)
    expect(outcome).to_contain_text("Value60")
    expect(figure(page, "Lamp")).to_have_text("60%")
    garden.wire().call("lamp_set", percent=0)
    expect(outcome).to_be_hidden()


def test_a_slow_read_gives_way_to_the_person(garden, page):
    held = []

    def hold_one_read(route):
        if held or "self_get_readings" not in route.request.post_data:
            return route.continue_()
        return held.append(route)

    page.route("**/mcp", hold_one_read)
    garden.wire().call("heater_set", on=True)
    garden.until(lambda: page.wait_for_timeout(20) or held)
    tile(page, "Lamp").get_by_role("slider").fill("15")
    expect(figure(page, "Lamp")).to_have_text("15%")
    # Had the read been left to time out, the page would have connected afresh.
    assert [message["method"] for message in page.sent].count("tools/list") == 1


def test_a_phone_has_whole_words_and_room_for_a_thumb(garden, open_panel):
    page = open_panel(garden, **PHONE | {"viewport": {"width": 320, "height": 640}})
    expect(page.locator("#log li").first).to_be_visible()
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    small = """nodes => nodes.filter(node => Math.min(node.offsetHeight, node.offsetWidth) < 44)
        .map(node => node.outerHTML)"""
    assert not page.locator(":is(button, input, select, summary):visible").evaluate_all(small)
    broken_words = """() => {
        const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
        while (texts.nextNode()) {
            for (const {0: word, index} of texts.currentNode.data.matchAll(/\\w+/g)) {
                const range = new Range();
                range.setStart(texts.currentNode, index);
                range.setEnd(texts.currentNode, index + word.length);
                if (range.getClientRects().length > 1) broken.push(word);
            }
        }
        return broken;
    }"""
    assert not page.evaluate(broken_words)
    expect(page.locator("body")).to_have_css("background-color", "rgb(243, 245, 244)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 18, 17)")


def test_each_figure_of_a_sensor_has_its_unit_and_its_digits(tmp_path, open_panel):
    before = ["set weather 21.5 45 1013", "set solar 0.5 12", "set leak 1.65", "set chip 60"]
    before.append("fail shade")
    with simulator(tmp_path, SENSORS, before=before, heap="256k") as sim:
        page = open_panel(sim)
        sim.control("pulse flow 9")
        sim.control("turn knob -3")
        expect(figure(page, "Leak")).to_have_text("0.000165A")
        expect(figure(page, "Weather")).to_have_text("21.5°C")
        expect(tile(page, "Weather")).to_contain_text(
            re.compile(r"Humidity 45\s%Pressure 1013\shPa")
        )
        expect(tile(page, "Solar")).to_contain_text(re.compile(r"0.5AVolts 12\sVWatts 6\sW"))
        expect(figure(page, "Flow")).to_have_text("4.5l")
        expect(figure(page, "Knob")).to_have_text("-3")
        expect(tile(page, "Shade")).to_contain_text("Shade failed (it does not answer).")
        expect(tile(page, "Chip temperature")).to_contain_text("60 °C")
        expect(page.locator("#screen")).to_be_hidden()
