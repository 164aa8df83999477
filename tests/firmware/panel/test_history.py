"""Plots of what the board has recorded."""

import re

import pytest
from playwright.sync_api import expect

from support.panel import GARDEN, calls, press, tile
from support.sim import simulator

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    """Four hours at 15 °C, four with a failed sensor, and four at 25 °C, one of them heated."""
    with simulator(
        tmp_path_factory.mktemp("history"), GARDEN, before=["set air 15 80"], heap="256k"
    ) as sim:
        for line in "skip 4h 5m", "fail air", "skip 4h 5m", "fix air", "set air 25 40":
            sim.control(line)
        sim.wire().call("heater_set", on=True, seconds=3600)
        sim.control("skip 4h 5m")
        yield sim


def shapes(page, name, kind):
    """Each separate piece of a plot's path, as its numbers."""
    expect(tile(page, name).locator(kind)).to_be_attached()
    pieces = tile(page, name).locator(kind).get_attribute("d").split("M")[1:]
    return [[float(each) for each in re.findall(r"-?[\d.]+", piece)] for piece in pieces]


def test_a_day_shows_its_gap_and_when_the_heater_was_on(sim, open_panel):
    page = open_panel(sim)
    cold, warm = shapes(page, "Air", ".trace")
    edges = [cold[0], cold[-2], warm[0], warm[-2]]
    assert edges == pytest.approx([100 * hour / 24 for hour in (12, 16, 20, 24)], abs=2.5)
    assert cold[1] > warm[-1]  # lower on the screen
    expect(tile(page, "Air")).to_contain_text("15 to 25 °C")
    starts = [bar[0] for bar in shapes(page, "Heater", ".bars")]
    assert 80 < min(starts) < max(starts) < 88
    expect(tile(page, "Heater")).to_contain_text(re.compile(r"On for (1\sh|59\smin)"))
    expect(tile(page, "Pump")).to_contain_text("Never on")


def test_the_span_and_the_figure_can_be_chosen(sim, open_panel):
    page = open_panel(sim)
    air = tile(page, "Air")
    press(page, "Hour")
    expect(air).to_contain_text("Steady at 25 °C")
    press(page, "Week")
    air.get_by_role("button", name="Humidity").click()
    expect(air).to_contain_text("40 to 80 %")
    assert {"part": "air", "hours": 168, "field": "humidity"} in calls(page, "self_get_history")
    assert shapes(page, "Air", ".trace")[0][0] > 90
    air.get_by_role("img").hover()
    expect(air).to_contain_text("Not recorded")
