"""Routines that go by the clock. The board is in Berlin, an hour ahead of UTC in winter."""

import pytest

from support.parts import accepted, pulses
from support.routines import ON, listed, make, rises
from support.sim import simulator

LAMP = 27
FLASH = {"set": "lamp", "to": {"on": True, "seconds": 2}}
NIGHT = {"at": "22:00", "until": "05:00", "set": "lamp", "to": ON}


def runs(sim, *lines):
    """How often the lamp comes on, during these controls and a little after each."""
    before = rises(sim, LAMP)
    for line in lines:
        if line == "cut" or line.startswith("blackout"):
            sim.reboot(line)
            sim.until(lambda: sim.last("ntp")["t"] > sim.last("boot")["t"])
        else:
            sim.control(line)
        sim.control("skip 5s 1s")
    return rises(sim, LAMP) - before


def test_times_and_days(sim, wire):
    entry = make(wire, "water", at=["18:30", "6:00"], days=["Tuesday", "thu"], **FLASH)
    assert (entry["next"], entry["last"]) == ("2027-01-12T06:00:00+01:00", None)
    assert runs(sim, "skip 2027-01-12T04:59Z 1h") == 0
    assert runs(sim, "skip 1m") == 1
    assert runs(sim, "skip 2027-01-14T00:00Z 30m") == 1
    entry = listed(wire)["water"]
    assert entry["last"]["time"].startswith("2027-01-12T18:30:0")
    assert entry["next"] == "2027-01-14T06:00:00+01:00"


@pytest.mark.parametrize(
    ("day", "time"), [("2027-03-28", "03:00:00+02:00"), ("2027-10-31", "02:30:00+02:00")]
)
def test_summer_time_neither_skips_nor_doubles_a_run(sim, wire, day, time):
    sim.control(f"clock {day}T00:00Z")
    assert make(wire, "night", at="02:30", **FLASH)["next"] == f"{day}T{time}"
    assert runs(sim, "skip 70m 10m", "cut", "skip 3h 10m") == 1


def test_a_jump_of_the_clock_neither_skips_nor_doubles_a_run(sim, wire):
    make(wire, "water", at="14:00", **FLASH)
    assert runs(sim, "clock 2027-01-11T15:00Z") == 1
    assert runs(sim, "clock 2027-01-11T12:59Z", "skip 5m") == 0
    assert runs(sim, "clock 2027-01-11T12:59Z", "cut", "skip 5m") == 0
    # A date that was wrong by years holds nothing up, and makes nothing up.
    assert runs(sim, "clock 2031-05-05T18:00Z", "clock 2027-01-13T12:59Z") == 0
    assert runs(sim, "skip 5m") == 1


def test_a_boot_makes_up_only_a_run_that_it_has_just_missed(sim, wire):
    make(wire, "water", at=["12:10", "13:00"], **FLASH)
    assert runs(sim, "blackout 12m") == 1
    assert runs(sim, "cut") == 0
    assert runs(sim, "blackout 1h") == 0


def test_a_boot_takes_up_a_window_over_midnight_unless_a_client_ended_it(sim, wire):
    make(wire, "night", **NIGHT)
    assert runs(sim, "blackout 13h") == 1  # at one in the morning
    assert runs(sim, "cut") == 1 and sim.level(LAMP) == 1
    assert runs(sim, "skip 2027-01-12T03:59Z 30m") == 0 and sim.level(LAMP) == 1
    assert runs(sim, "skip 1m") == 0 and sim.level(LAMP) == 0
    assert runs(sim, "skip 2027-01-12T21:00Z 1h") == 1
    accepted(wire, "lamp_set", on=False)
    assert runs(sim, "skip 1m", "cut", "skip 1h 10m") == 0


def test_a_routine_made_inside_its_window_takes_it_up(sim, wire):
    make(wire, "day", **NIGHT | {"at": "08:00", "until": "20:00"})
    sim.until(lambda: sim.level(LAMP) == 1)
    assert runs(sim, "clock 2027-01-05T22:00Z") == 0 and sim.level(LAMP) == 0


def test_a_time_of_day_ends_what_a_condition_began(sim, wire):
    make(wire, "welcome", when="door == true", until="12:30", set="lamp", to=ON)
    assert runs(sim, "hold door", "skip 1h 5m") == 1
    assert pulses(sim, LAMP)[-1] == pytest.approx(1800, abs=120)


def test_without_a_clock_timed_routines_wait_and_the_others_run(sim, wire):
    make(wire, "day", at="08:00", until="20:00", set="heater", to=ON)
    make(wire, "often", every="10m", **FLASH)
    sim.control("ntp down")
    sim.reboot()
    assert runs(sim, "skip 35m") == 3
    entries = listed(wire)
    assert (entries["day"]["state"], entries["day"]["next"]) == ("waiting for the clock", None)
    assert entries["often"]["last"] == {"time": None, "result": "ok"} and sim.level(18) == 0
    sim.control("ntp up")
    sim.until(lambda: sim.control("skip 5m") or sim.level(18) == 1)


def test_a_long_interval_runs_on_through_a_power_cut(sim, wire):
    assert make(wire, "feed", every="2d", **FLASH)["next"].startswith("2027-01-13T12:0")
    assert runs(sim, "blackout 47h", "skip 50m 5m") == 0
    assert runs(sim, "skip 20m 5m") == 1


def test_a_jump_right_after_the_first_routine_is_made_skips_no_run(tmp_path):
    project = 'builtin_tools = false\ntimezone = "UTC"\n[parts.lamp]\ntype = "switch"\npin = 27'
    with simulator(tmp_path, project, before=["clock 2027-01-11T11:00Z"]) as sim:
        sim.until(lambda: sim.last("ntp"))
        make(sim.wire(), "water", at="14:00", **FLASH)
        assert runs(sim, "clock 2027-01-11T15:00Z") == 1
