"""The sensors that have a model in the simulator, all on one board."""

import pytest

from support.parts import accepted, refused
from support.sim import repl, simulator

TOML = """
builtin_tools = true
pins.screen = { sda = 21, scl = 22 }

[parts]
air = { type = "bme280", sda = 21, scl = 22 }
outside = { type = "BMP280", sda = 21, scl = 22, address = 0x77 }
bench = { type = "sht3x", sda = 21, scl = 22 }
sun = { type = "bh1750", sda = 21, scl = 22 }
bus = { type = "i2c", sda = 21, scl = 22 }
shelf = { type = "sht4x", sda = 18, scl = 19 }
bed = { type = "aht20", sda = 18, scl = 19 }
co2 = { type = "scd4x", sda = 18, scl = 19, interval = "1h" }
panel = { type = "ina219", sda = 18, scl = 19, shunt = 0.05, interval = "1h" }
gap = { type = "hcsr04", trigger = 25, echo = 34 }
tank = { type = "hcsr04", trigger = 26, echo = 35, empty = 100, full = 20 }
flow = { type = "counter", pin = 27, scale = 0.002, unit = "L" }
rain = { type = "counter", pin = 32, debounce = "5ms" }
knob = { type = "encoder", a = 33, b = 4 }
"""
READINGS = {
    "air": ("18.25 61.5 987.6", {"value": 18.25, "humidity": 61.5, "pressure": 987.6}),
    "outside": ("-12.5 0 1040", {"value": -12.5, "pressure": 1040}),
    "bench": ("30.1 99", {"value": 30.1, "humidity": 99}),
    "shelf": ("-5 104", {"value": -5, "humidity": 100}),
    "bed": ("24.75 33.3", {"value": 24.75, "humidity": 33.3}),
    "sun": ("1200", {"value": 1200}),
    "panel": ("-1.5 12.6", {"value": -1.5, "volts": 12.6, "watts": -18.9}),
    "gap": ("42", {"value": 42}),
    "tank": ("40", {"value": 75, "distance": 40}),
}


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("chips"), TOML, heap="400k") as sim:
        yield sim


def read(sim, part):
    reading = accepted(sim.wire(), f"{part}_read")
    return {key: value for key, value in reading.items() if key not in ("uri", "unit")}


def failure(sim, part):
    return refused(sim.wire(), f"{part}_read")


@pytest.mark.parametrize("part", READINGS)
def test_it_reads_what_is_set_fails_while_unplugged_and_recovers(sim, part):
    values, reading = READINGS[part]
    sim.control(f"set {part} {values}")
    assert read(sim, part) == reading
    sim.control(f"fail {part}")
    assert ("no echo" if part in ("gap", "tank") else "nothing answers at 0x") in failure(sim, part)
    sim.control(f"fix {part}")
    assert read(sim, part) == reading


def test_co2(sim):
    sim.control("set co2 1234 22.5 55")
    sim.control("skip 6s 1s")
    assert read(sim, "co2") == {"value": 1234, "temperature": 22.5, "humidity": 55}


@pytest.mark.parametrize("part", ["bench", "shelf", "bed"])
def test_a_garbled_answer_is_no_reading(sim, part):
    sim.control(f"fail {part} checksum")
    assert "checksum" in failure(sim, part)
    sim.control(f"fix {part}")


@pytest.mark.parametrize(
    ("part", "value", "complaint"),
    [
        ("air", 120, "impossible"),
        ("bed", -50, "impossible"),
        ("panel", 7, "too large for the shunt"),
        ("gap", 1, "impossible"),
        ("gap", 500, "no echo"),
    ],
)
def test_a_value_out_of_range_is_no_reading(sim, part, value, complaint):
    sim.control(f"set {part} {value}")
    assert complaint in failure(sim, part)
    sim.control(f"set {part} 5")


def test_full_sun_does_not_blind_the_light_meter(sim):
    sim.control("set sun 100000")
    assert read(sim, "sun")["value"] == pytest.approx(100000, abs=2)


@pytest.mark.parametrize(("distance", "level"), [(10, 100), (130, 0)])
def test_a_level_stays_within_its_ends(sim, distance, level):
    sim.control(f"set tank {distance}")
    assert read(sim, "tank") == {"value": level, "distance": distance}


def test_chips_share_the_screens_bus_and_one_that_is_unplugged_costs_only_itself(sim):
    sim.control("fail air")
    assert read(sim, "bus")["addresses"] == ["0x23", "0x3c", "0x44", "0x77"]
    assert "value" in read(sim, "outside")
    sim.control("fix air")
    sim.wire().call("self.audio_speaker.set_volume", volume=12)
    sim.until(lambda: "Vol 12" in str(sim.screen()["text"]))


def test_a_data_line_that_is_held_low_is_not_darkness(sim):
    sim.control("hold 21")
    assert "stuck low" in failure(sim, "sun")
    assert "value" in read(sim, "shelf")
    sim.control("release 21")


def test_a_flow_meter_gives_its_total_and_rate(sim):
    sim.control("pulse flow 40250")
    assert read(sim, "flow")["value"] == 80.5
    sim.control("set flow 100")
    sim.control("skip 10m")
    sim.until(lambda: read(sim, "flow")["rate"] == pytest.approx(12, rel=0.02))
    assert read(sim, "flow")["value"] >= 80.5 + 119.9
    sim.control("set flow 0")
    sim.control("skip 5m")
    assert read(sim, "flow")["rate"] == 0


def test_a_debounced_counter_counts_each_closing(sim):
    for count in 1, 2:
        sim.control("hold rain")
        sim.until(lambda count=count: read(sim, "rain")["value"] == count)
        sim.control("skip 1s 1s")
        sim.control("release rain")
        sim.control("skip 1s 1s")
    assert read(sim, "rain")["value"] == 2


def test_an_encoder_follows_both_ways(sim):
    for control, position in ("turn knob 7", 7), ("turn knob -10", -3), ("set knob 500", 500):
        sim.control(control)
        assert read(sim, "knob") == {"value": position}


@pytest.mark.parametrize(
    "line", ["set sun 1 2", "pulse sun 3", "turn flow 1", "turn 4 1", "set knob 0.5", "set flow -1"]
)
def test_a_control_that_does_not_suit_the_part_is_refused(sim, line):
    with pytest.raises(AssertionError, match="takes"):
        sim.control(line)


def test_a_blank_board_has_the_projects_chips_for_what_is_deployed_to_it(tmp_path):
    (tmp_path / "device.toml").write_text('parts.sun = { type = "bh1750", sda = 21, scl = 22 }')
    with repl(tmp_path, options=["--project", tmp_path]) as board:
        board.exec("from machine import I2C, Pin; bus = I2C(0, sda=Pin(21, Pin.OUT), scl=22)")
        assert board.eval("bus.scan()") == [0x23, 0x3C]
        board.sim.control("fail sun")
        assert board.eval("bus.scan()") == [0x3C]
