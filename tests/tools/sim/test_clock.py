"""The wall clock, and skipping time."""

import calendar

import pytest

from support.parts import accepted, pulses
from support.sim import simulator

PROJECT = """
builtin_tools = false
[parts.pump]
type = "switch"
pin = 26
[parts.water]
type = "ds18x20"
pin = 4
interval = "1m"
"""
APP = """
import asyncio, time
from machine import Timer
from firmware import system

rung = []

async def nap():
    await asyncio.sleep(7200)
    rung.append("sleep")

def setup(server):
    asyncio.create_task(nap())
    Timer(0, mode=Timer.ONE_SHOT, period=3_600_000, callback=lambda _: rung.append("timer"))

    @server.tool("The clocks.")
    def clocks():
        return {
            "time": time.time(),
            "date": time.gmtime()[:5],
            "again": time.mktime(time.localtime(86400)),
            "uptime": system.uptime,
            "rung": rung,
        }
"""


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("clock"), PROJECT, APP) as sim:
        yield sim


def clocks(sim):
    return accepted(sim.wire(), "clocks")


def test_a_skip_moves_every_clock_and_a_jump_only_the_date(sim):
    sim.control("clock 2027-03-28T00:00:00Z")
    jumped = clocks(sim)
    assert jumped["date"][:4] == [2027, 3, 28, 0] and jumped["uptime"] < 600
    since_2000 = calendar.timegm((2027, 3, 28, 0, 0, 0)) - calendar.timegm((2000, 1, 1, 0, 0, 0))
    assert jumped["time"] == pytest.approx(since_2000, abs=60) and jumped["again"] == 86400

    sim.control("skip 90m 10m")
    assert clocks(sim)["rung"] == ["timer"]
    sim.control("skip 2027-03-29T00:00Z 15m")
    later = clocks(sim)
    assert later["date"][:4] == [2027, 3, 29, 0] and later["rung"] == ["timer", "sleep"]
    assert later["uptime"] - jumped["uptime"] == pytest.approx(
        later["time"] - jumped["time"], abs=3
    )


def test_a_short_pulse_keeps_its_length_in_a_skip(sim):
    accepted(sim.wire(), "pump_set", on=True, seconds=45)
    sim.control("skip 1h 15m")
    assert pulses(sim, 26) == [pytest.approx(45, abs=2)]


@pytest.mark.parametrize("line", ["clock noon", "clock 1999-01-01", "skip 3", "skip 1h 2h"])
def test_a_bad_time_is_refused(sim, line):
    with pytest.raises(AssertionError, match="is not a time|is neither|must be from"):
        sim.control(line)


def test_only_a_power_cut_loses_the_date_and_ntp_brings_it_back(sim):
    sim.control("clock 2031-06-01T12:00Z")
    sim.control("ntp down")
    sim.reboot("brownout")
    assert clocks(sim)["date"][:3] == [2031, 6, 1]
    sim.reboot("cut")
    assert clocks(sim)["date"][:3] == [2000, 1, 1]
    sim.control("ntp up")
    sim.reboot("cut")
    sim.until(lambda: clocks(sim)["date"][:3] == [2031, 6, 1])
