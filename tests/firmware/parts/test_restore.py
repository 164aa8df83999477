"""What comes back on after a power cut, and what must not."""

import pytest

from support.parts import accepted, pulses
from support.sim import C3_HEAP, simulator

TOML = """
builtin_tools = false

[parts]
lamp = { type = "pwm", pin = 27, restore = true }
light = { type = "switch", pin = 18, restore = true }
plain = { type = "switch", pin = 19 }
fridge = { type = "switch", pin = 21, restore = true, min_off = "1m" }
pump = { type = "switch", pin = 26, restore = true, only_if = "tank == false" }
tank = { type = "button", pin = 25 }
heater = { type = "switch", pin = 22, restore = true, max_on = "1m" }
"""
LAMP, LIGHT, PLAIN, FRIDGE, PUMP, HEATER = 27, 18, 19, 21, 26, 22


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("restore"), TOML, heap=C3_HEAP) as sim:
        yield sim


def cut(sim):
    sim.reboot()
    sim.control("skip 3s 1s")


def test_only_what_was_left_on_comes_back_through_its_guards(sim):
    sim.control("skip 61s 10s")
    wire = sim.wire()
    accepted(wire, "lamp_set", percent=40)
    accepted(wire, "light_set", on=True, seconds=3600)
    for id in "plain", "fridge", "pump":
        accepted(wire, id + "_set", on=True)
    duty = sim.duty(LAMP)
    cut(sim)
    assert sim.duty(LAMP) == duty > 0 and sim.level(PUMP) == 1
    assert [sim.level(pin) for pin in (LIGHT, PLAIN, FRIDGE)] == [0, 0, 0]
    sim.control("skip 62s 1s")
    assert sim.level(FRIDGE) == 1
    assert sim.last("pin", pin=FRIDGE)["t"] - sim.last("boot")["t"] >= 60

    accepted(sim.wire(), "lamp_set", percent=0)
    sim.reboot()
    sim.control("hold tank")
    accepted(sim.wire(), "fridge_set", on=False)  # while it waits for its rest to end
    sim.control("skip 65s 1s")
    cut(sim)
    assert (sim.duty(LAMP), sim.level(FRIDGE), sim.level(PUMP)) == (0, 0, 0)


def test_a_boot_loop_does_not_stretch_max_on(sim):
    accepted(sim.wire(), "heater_set", on=True)
    for _ in range(4):
        sim.control("skip 17s 1s")
        cut(sim)
    runs = pulses(sim, HEATER)
    assert sim.level(HEATER) == 0
    assert len(runs) >= 2 and 40 < sum(runs) <= 60


@pytest.mark.parametrize(
    "content",
    [
        '{"format": 1, "parts": {"light": [{"on": tr',
        '{"format": 2, "parts": {"light": [{"on": true}, 0]}}',
        '{"format": 1, "parts": {"light": [{"percent": 9}, 0], "plain": [{"on": true}, 0]}}',
    ],
)
def test_a_file_that_does_not_fit_switches_nothing_on(sim, content):
    (sim.folder / "outputs.json").write_text(content)
    cut(sim)
    assert (sim.level(LIGHT), sim.level(PLAIN)) == (0, 0)
    assert "Traceback" not in sim.console()
