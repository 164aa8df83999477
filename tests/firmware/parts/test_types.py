"""Each type, from the tool call to the pin, on both interpreters."""

import re

import pytest

from support.device import read_json, tool_names
from support.parts import EIGHT, SENSORS, accepted, refused
from support.sim import simulator
from support.wire import text_of

MORE = """
[parts.valve]
type = "switch"
pin = 23
active_low = true

[parts.led]
type = "pwm"
pin = 19
active_low = true
frequency = 200

[parts.door]
type = "button"
pin = 18
pull = "down"

[parts.shed]
type = "dht"
pin = 17
model = 11

[parts.bus]
type = "i2c"
sda = 21
scl = 22
"""


@pytest.fixture(scope="module", params=["micropython", "cpython"])
def sim(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    with simulator(folder, EIGHT + MORE, runtime=request.param, heap="200k") as sim:
        sim.at_boot = sim.events()
        yield sim


@pytest.fixture
def wire(sim):
    return sim.wire()


def test_outputs_start_off_with_no_glitch_and_before_the_radio(sim):
    def seen(kind, pin, key):
        return [each[key] for each in sim.at_boot if (each["kind"], each.get("pin")) == (kind, pin)]

    for pin, off in {26: 0, 27: 0, 13: 0, 14: 0, 23: 1, 19: 1}.items():
        assert seen("pin", pin, "level") == [off]
    for pin, off in {27: 0, 13: 0, 19: 1}.items():
        assert seen("pwm", pin, "duty") == [off]
    assert seen("neopixel", 14, "colours") == [[[0, 0, 0]] * 3]
    kinds = [event["kind"] for event in sim.at_boot]
    assert not {"pin", "pwm", "neopixel"} & set(kinds[kinds.index("wifi") :])


def test_tools_state_their_ranges_guards_and_effects(wire):
    tools = {tool["name"]: tool for tool in wire.result("tools/list")["tools"]}
    for words in "Waters the basil.", "after 1 s", "while fan is on":
        assert words in tools["relay_set"]["description"]
    assert "-55 to 125 °C" in tools["water_read"]["description"]
    angle = tools["vent_set"]["inputSchema"]["properties"]["angle"]
    assert (angle["minimum"], angle["maximum"]) == (-90, 90)
    assert tools["relay_set"]["annotations"] == {"destructiveHint": True, "idempotentHint": False}
    assert tools["strip_set"]["annotations"] == {"destructiveHint": False, "idempotentHint": True}
    assert tools["soil_read"]["annotations"] == {"readOnlyHint": True}
    assert not any("pin" in tool["inputSchema"]["properties"] for tool in tools.values())


def test_a_reading_is_a_resource_too_and_its_id_completes(wire):
    assert read_json(wire, SENSORS + "vent") == accepted(wire, "vent_read")
    reference = {"type": "ref/resource", "uri": SENSORS + "{id}"}
    found = wire.result("completion/complete", ref=reference, argument={"name": "id", "value": "v"})
    assert sorted(found["completion"]["values"]) == ["valve", "vent"]


@pytest.mark.parametrize(("id", "pin", "high"), [("relay", 26, True), ("valve", 23, False)])
def test_switch(sim, wire, id, pin, high):
    for on in True, False:
        reading = accepted(wire, id + "_set", on=on)
        assert (reading.pop("off_in", None) is not None) == (on and id == "relay")
        assert reading == {"uri": SENSORS + id, "value": on, "unit": ""}
        assert sim.events("pin", pin=pin)[-1]["level"] == (on == high)
    assert accepted(wire, id + "_read")["value"] is False


def test_pwm(sim, wire):
    for percent in 25, 100, 0:
        assert accepted(wire, "fan_set", percent=percent)["value"] == percent
        accepted(wire, "led_set", percent=percent)
        assert sim.duty(27) == pytest.approx(percent / 100, abs=1e-4)
        assert sim.duty(19) == pytest.approx(1 - percent / 100, abs=1e-4)
    assert [sim.last("pwm", pin=pin)["freq"] for pin in (27, 19)] == [1000, 200]


def test_servo(sim, wire):
    for angle, microseconds in (-90, 1000), (0, 1500), (45, 1750), (90, 2000):
        reading = accepted(wire, "vent_set", angle=angle)
        assert (reading["value"], reading["on"]) == (angle, True)
        assert sim.last("pwm", pin=13, freq=50)["pulse_ns"] == microseconds * 1000
    assert accepted(wire, "vent_set", angle=0, hold=False)["value"] is None
    assert sim.duty(13) == 0


def test_neopixel(sim, wire):
    dark = {"red": 0, "green": 0, "blue": 0}
    accepted(wire, "strip_set", red=1, green=2, blue=3)
    assert accepted(wire, "strip_set", **dark, pixel=1)["value"] is True
    assert sim.colours(14) == [[1, 2, 3], [0, 0, 0], [1, 2, 3]]
    accepted(wire, "strip_set", **dark, pixel=0)
    assert accepted(wire, "strip_set", **dark, pixel=2)["value"] is False


def test_a_call_that_says_off_switches_off_whatever_else_it_holds(sim, wire):
    for seconds in 0, "", "soon":
        accepted(wire, "relay_set", on=True)
        assert accepted(wire, "relay_set", on=False, seconds=seconds)["value"] is False
    accepted(wire, "vent_set", angle=10)
    accepted(wire, "vent_set", hold=False)
    accepted(wire, "strip_set", red=1, green=1, blue=1)
    accepted(wire, "strip_set", red=0, green=0, blue=0, pixel=99)
    assert (sim.level(26), sim.duty(13), sim.colours(14)) == (0, 0, [[0, 0, 0]] * 3)


def test_bad_arguments_move_nothing(sim, wire):
    before = [sim.events(kind) for kind in ("pin", "pwm", "neopixel")]
    for tool, arguments, named in (
        ("relay_set", {}, "on"),
        ("relay_set", {"on": "maybe"}, "on"),
        ("relay_set", {"on": True, "seconds": 2}, "seconds"),
        ("relay_set", {"on": True, "seconds": 0}, "seconds"),
        ("fan_set", {"percent": 100.5}, "percent"),
        ("vent_set", {"angel": 10}, "angle"),
        ("vent_set", {"angle": 91}, "angle"),
        ("strip_set", {"red": 256, "green": 0, "blue": 0}, "red"),
        ("strip_set", {"red": 1, "green": 0, "blue": 0, "pixel": 3}, "pixel"),
    ):
        assert named in refused(wire, tool, **arguments)
    assert [sim.events(kind) for kind in ("pin", "pwm", "neopixel")] == before


@pytest.mark.parametrize("id", ["bell", "door"])
def test_button_counts_a_bouncing_press_once(sim, wire, id):
    def becomes(pressed, presses):
        wanted = {"value": pressed, "presses": presses}.items()
        sim.until(lambda: wanted <= accepted(wire, id + "_read").items())

    becomes(False, 0)
    sim.control(f"hold {id}")
    becomes(True, 1)
    sim.control(f"release {id}")
    becomes(False, 1)
    sim.control(f"bounce {id} 600")
    becomes(False, 2)


def test_analog(sim, wire):
    for volts, percent in (2.8, 0), (2.0, 50), (1.2, 100):
        sim.control(f"set soil {volts}")
        reading = accepted(wire, "soil_read")
        assert (reading["value"], reading["unit"]) == (percent, "%")


def test_a_rounded_reading_is_short(sim, wire):
    sim.control("set soil 2.667")
    assert re.search(r'"value":8\.3[,}]', text_of(wire.call("soil_read")))


def test_dht(sim, wire):
    sim.control("set air -3.5 61.5")
    sim.control("set shed 19.5 40")
    air, shed = accepted(wire, "air_read"), accepted(wire, "shed_read")
    assert (air["value"], air["unit"], air["humidity"]) == (-3.5, "°C", 61.5)
    assert (shed["value"], shed["humidity"]) == (19, 40)
    sim.control("set shed -5 40")
    assert "below 0" in refused(wire, "shed_read")


def test_i2c(sim, wire):
    sim.control("i2c add 0x76")
    assert "0x76" in accepted(wire, "bus_read")["addresses"]
    sim.control("i2c remove 0x76")
    assert "0x76" not in accepted(wire, "bus_read")["addresses"]


@pytest.mark.parametrize("id", ["soil", "bus"])
def test_a_failed_sensor_gives_an_error_until_it_is_fixed(sim, wire, id):
    accepted(wire, id + "_read")
    sim.control("fail " + id)
    assert id + " failed" in refused(wire, id + "_read")
    assert id + " failed" in wire.error("resources/read", uri=SENSORS + id)["message"]
    sim.control("fix " + id)
    accepted(wire, id + "_read")


def test_the_built_in_tools_can_be_left_out(tmp_path):
    with simulator(tmp_path, 'builtin_tools = false\n[parts.a]\ntype = "switch"\npin = 4') as sim:
        names = tool_names(sim.wire())
        assert {"a_set", "a_read"} <= set(names)
        assert not [name for name in names if "screen" in name or "speaker" in name]
