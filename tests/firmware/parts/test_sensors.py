"""Sensors that fail, are slow, or change."""

import json
import time

import pytest

from support.parts import SENSORS, accepted, refused
from support.sim import C3_HEAP, simulator
from support.wire import Reply, text_of

TOML = """
[pins]
screen = { sda = 21, scl = 22 }

[parts]
air = { type = "dht", pin = 32, interval = "1h" }
water = { type = "ds18x20", pin = 33, interval = "1h" }
bus = { type = "i2c", sda = 21, scl = 22 }
level = { type = "analog", pin = 34, threshold = 0.1, interval = "100ms", min_interval = "1s" }
soil = { type = "analog", pin = 35, scale = -62.5, offset = 175, min = 0, max = 100 }
bell = { type = "button", pin = 25 }
lamp = { type = "switch", pin = 26 }
"""


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("sensors"), TOML, heap=C3_HEAP) as sim:
        yield sim


@pytest.fixture
def wire(sim):
    return sim.wire().initialize()


@pytest.fixture
def news(wire):
    """The ids that are announced, of level, bell and lamp."""
    stream = wire.stream()
    for id in "level", "bell", "lamp":
        wire.result("resources/subscribe", uri=SENSORS + id)
    yield iter(lambda: stream.message()["params"]["uri"].removeprefix(SENSORS), None)
    stream.close()
    wire.http("DELETE")


@pytest.mark.parametrize("id", ["air", "water"])
def test_a_failure_never_gives_the_last_value(sim, wire, id):
    assert accepted(wire, id + "_read")["value"] == 21.5
    for fault in "", "checksum":
        sim.control(f"fail {id} {fault}")
        assert id + " failed" in refused(wire, id + "_read")
    sim.control("fix " + id)
    assert accepted(wire, id + "_read")["value"] == 21.5


@pytest.mark.parametrize(
    ("id", "values"),
    [("air", "0 0"), ("air", "81 50"), ("air", "20 101"), ("water", "126"), ("water", "-56")],
)
def test_a_reading_outside_the_sensors_range_is_a_failure(sim, wire, id, values):
    sim.control(f"set {id} {values}")
    assert "impossible" in refused(wire, id + "_read")
    sim.control("set air 21.5 45")
    sim.control("set water 21.5")


@pytest.mark.parametrize(
    ("volts", "percent"), [(2.8, "0.0"), (2.95, "0.0"), (2.0, "50.0"), (1.05, "100.0")]
)
def test_an_analog_reading_a_little_outside_its_range_is_clamped(sim, wire, volts, percent):
    sim.control(f"set soil {volts}")
    assert f'"value":{percent}' in text_of(wire.call("soil_read"))


@pytest.mark.parametrize("volts", [0, 3.3])
def test_an_analog_reading_far_outside_its_range_is_a_failure(sim, wire, volts):
    sim.control(f"set soil {volts}")
    assert "Check its wiring" in refused(wire, "soil_read")


def test_a_chip_with_no_calibration_says_so_and_keeps_its_network(tmp_path):
    with simulator(tmp_path, TOML, before=["adc uncalibrated"], heap=C3_HEAP) as sim:
        wire = sim.wire()

        def free():
            return json.loads(wire.read("device://system")["text"])["network_heap"]["free"]

        before = free()
        for _ in range(50):
            assert "no analog calibration" in refused(wire, "soil_read")
        assert before - free() < 1000  # a socket may come and go


def test_a_dht_clone_is_right_below_zero(sim, wire):
    sim.control("dht clone air")
    sim.control("set air -3.4 50")
    assert accepted(wire, "air_read")["value"] == -3.4
    sim.control("dht genuine air")
    sim.control("set air 21.5 45")


def test_several_probes_and_the_loss_of_one(tmp_path):
    with simulator(tmp_path, TOML, before=["set water 4.5 -10.25"], heap=C3_HEAP) as sim:
        wire = sim.wire()
        reading = accepted(wire, "water_read")
        assert reading["value"] == 4.5 and sorted(reading["probes"].values()) == [-10.25, 4.5]
        sim.control("set water -10.25")
        assert "does not answer" in refused(wire, "water_read")
        sim.control("set water 85 20")
        assert "lost power" in refused(wire, "water_read")


def test_the_screens_bus_can_be_scanned(wire):
    assert accepted(wire, "bus_read")["addresses"] == ["0x3c"]


def test_a_stuck_bus_is_a_failure_and_holds_nothing_up(sim, wire):
    sim.control("fail bus")
    start = time.monotonic()
    assert "the bus is stuck" in refused(wire, "bus_read")
    assert time.monotonic() - start < 4  # a scan takes 5.6 s
    sim.control("fix bus")
    assert accepted(wire, "bus_read")["value"] == 1


def test_the_loop_turns_while_the_dht_driver_sleeps(tmp_path):
    app = """
import asyncio, sys

turns = 0

class Slow:
    def __init__(self, pin):
        pass

    def measure(self):
        start = turns
        while turns < start + 5:  # for ever, if this ran in the loop
            __import__("time").sleep(0.01)

    temperature = humidity = lambda self: 33

async def turn():
    global turns
    while True:
        turns += 1
        await asyncio.sleep(0.01)

def setup(server):
    sys.modules["dht"] = type("module", (), {"DHT22": Slow})
    from firmware import system
    from firmware.parts.types.dht.driver import connect
    system.parts["air"].driver = connect(32, 22, -40, 80)
    asyncio.create_task(turn())
"""
    with simulator(tmp_path, TOML, app, heap=C3_HEAP) as sim:
        assert accepted(sim.wire(), "air_read")["value"] == 33


def test_others_are_served_during_a_conversion_that_its_readers_share(sim, wire):
    readers = [sim.wire().start("tools/call", name="water_read") for _ in range(3)]
    readers.pop().close()
    accepted(wire, "bell_read")
    assert [Reply(each).json()["result"]["structuredContent"]["value"] for each in readers] == [
        21.5,
        21.5,
    ]


def test_only_a_real_change_is_announced(sim, wire, news):
    sim.control("set level 1.70")  # from 1.65
    accepted(wire, "level_read")
    accepted(wire, "lamp_set", on=False)
    time.sleep(0.3)  # for a wrong announcement to come first
    sim.control("hold bell")
    assert next(news) == "bell"
    sim.control("set level 1.75")  # small steps add up
    assert next(news) == "level"
    sim.control("fail level")
    assert next(news) == "level"
    sim.control("fix level")
    assert next(news) == "level"
    accepted(wire, "lamp_set", on=True, seconds=1)
    assert [next(news), next(news)] == ["lamp", "lamp"]
    assert sim.level(26) == 0


def test_a_burst_is_rate_limited_and_its_last_change_is_announced(sim, wire, news):
    time.sleep(1.2)  # after a recent announcement, the whole burst would make only one
    start = time.monotonic()
    for tenths in range(0, 30, 2):
        sim.control(f"set level {tenths / 10}")
        accepted(wire, "level_read")
    time.sleep(1.2)
    accepted(wire, "lamp_set", on=True)
    announced = list(iter(news.__next__, "lamp"))
    assert announced.count("level") <= 1 + (time.monotonic() - start)
    if announced.count("level") < 2:  # on a busy machine it is still to come
        assert next(news) == "level"
    accepted(wire, "lamp_set", on=False)
