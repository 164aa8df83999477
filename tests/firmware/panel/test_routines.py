"""Routines and alerts."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.panel import GARDEN, calls, figure, press, tile, unfold
from support.sim import simulator

pytestmark = pytest.mark.browser

ROUTINES = """
[routines.water]
at = "06:00"
days = ["mon", "thu"]
only_if = "air.humidity < 35 and tank == false"
set = "pump"
to = { on = true, seconds = 20 }

[routines.dry]
when = "tank == true"
notify = "The <b>tank</b> is empty"
cooldown = "6h"
"""


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    toml = 'timezone = "Europe/Berlin"' + GARDEN + ROUTINES
    with simulator(
        tmp_path_factory.mktemp("routines"),
        toml,
        token="full",
        heap="256k",
        options=["--read-token=look"],
    ) as sim:
        sim.until(lambda: listed(sim)["water"]["next"])
        yield sim


@pytest.fixture
def unlocked(sim, open_panel):
    def unlocked(token):
        page = open_panel(sim, "Locked", timezone_id="Asia/Tokyo", locale="en-GB")
        page.get_by_label("Token", exact=True).fill(token)
        press(page, "Unlock")
        return page

    return unlocked


def listed(sim):
    routines = json.loads(sim.wire(token="full").text("self.routines.list"))["routines"]
    return {routine["name"]: routine for routine in routines}


def test_a_routine_is_told_in_plain_words_and_can_be_paused(sim, unlocked):
    water = tile(unlocked("full"), "Water")
    expect(water).to_contain_text(
        "At 06:00 on Monday and Thursday, if air humidity is below 35 % and tank is full: "
        "turn pump on for 20 s."
    )
    expect(water).to_contain_text(re.compile(r"Has not run yet · Next: .*6:00"))
    expect(water.get_by_role("button")).to_have_text(["Pause"])  # device.toml's cannot be deleted
    press(water, "Pause")
    expect(water).to_contain_text("Paused")
    assert listed(sim)["water"]["state"] == "paused"


def test_an_alert_and_the_last_run_appear(sim, unlocked):
    page = unlocked("full")
    expect(tile(page, "Dry")).to_contain_text("Has not run yet")
    sim.control("hold tank")
    expect(page.locator("#alerts li")).to_contain_text("The <b>tank</b> is empty")
    expect(tile(page, "Dry")).to_contain_text(re.compile(r"Last: .*\d+:\d\d"))


def test_the_form_adds_a_routine_that_acts_and_it_can_be_deleted(sim, unlocked):
    sim.control("set soil 1")
    page = unlocked("full")
    form = unfold(page, "Add a routine")
    form.get_by_label("Name").fill("water")
    press(form, "When")
    form.get_by_label("Reading", exact=True).select_option(label="Soil")
    form.get_by_label("Value").fill("2")
    form.get_by_label("Output to set").select_option(label="Heater")
    press(form, "A reading")
    form.get_by_label("End reading").select_option(label="Soil")
    form.get_by_label("Comparison").last.select_option(label="is above")
    form.get_by_label("Value").last.fill("2.5")
    press(form, "Add")
    expect(form).to_contain_text("has that name already")
    assert not calls(page, "self_routines_set")

    form.get_by_label("Name").fill("Keep warm")
    page.wait_for_timeout(700)  # or it would be half of a double click
    press(form, "Add")
    routine = tile(page, "Keep warm")
    expect(routine).to_contain_text(
        "When soil is below 2 V: turn heater on until soil is above 2.5 V."
    )
    expect(figure(page, "Heater")).to_have_text("On")
    expect(page.locator("#log")).to_contain_text("Heater on")

    press(routine, "Delete")
    press(page.get_by_role("dialog"), "Yes")
    expect(routine).to_have_count(0)
    expect(figure(page, "Heater")).to_have_text("Off")


def test_a_timed_routine_for_a_part_with_confirm_asks_first(sim, unlocked):
    page = unlocked("full")
    form = unfold(page, "Add a routine")
    form.get_by_label("Name").fill("evening")
    form.get_by_label("Time", exact=True).fill("19:30")
    press(form, "Sat")
    form.get_by_label("Output to set").select_option(label="Pump")
    form.get_by_label("Seconds").fill("5")
    press(form, "Add")
    expect(page.get_by_role("dialog")).to_contain_text("19:30")
    assert "evening" not in listed(sim)
    press(page.get_by_role("dialog"), "Yes")
    expect(tile(page, "Evening")).to_contain_text("At 19:30 on Saturday: turn pump on for 5 s.")


def test_a_read_only_token_has_no_control_from_the_start(unlocked):
    page = unlocked("look")
    expect(tile(page, "Water")).to_be_visible()
    expect(page.locator("#read-only")).to_be_visible()
    expect(figure(page, "Lamp")).to_have_text("Off")
    expect(page.locator(".tile .field, .routine button, #new-routine *")).to_have_count(0)
