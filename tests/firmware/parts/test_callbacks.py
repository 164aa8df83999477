"""Counters and encoders on an ESP32-C3, which has no hardware to count with."""

import pytest

from support.sim import simulator

TOML = """
chip = "esp32c3"
builtin_tools = false

[parts]
fan = { type = "counter", pin = 4 }
knob = { type = "encoder", a = 5, b = 6, edges = 2 }
rain = { type = "counter", pin = 7, debounce = "5s" }
"""


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("callbacks"), TOML) as sim:
        yield sim


def reaches(sim, part, value):
    sim.until(lambda: sim.call(f"{part}_read")["value"] == value)


def test_a_counter(sim):
    sim.control("pulse fan 5")
    reaches(sim, "fan", 5)


def test_an_encoder(sim):
    for steps, position in (1, 1), (1, 2), (-1, 1), (-1, 0), (-1, -1):
        half, other = ("5", "6") if steps > 0 else ("6", "5")
        for pin in half, other:
            sim.control(f"{'hold' if position % 2 else 'release'} {pin}")
            sim.stats()  # which the board answers after the pin's callback
        reaches(sim, "knob", position)


def test_chatter_is_one_pulse(sim):
    for control in "hold", "release", "hold", "release":
        sim.control(f"{control} rain")
        sim.stats()
    reaches(sim, "rain", 1)
    sim.control("skip 6s 1s")
    sim.control("hold rain")
    reaches(sim, "rain", 2)
