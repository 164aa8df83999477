"""What an app.py does with parts, and what a part that fails costs."""

import pytest

from support.parts import SENSORS, accepted, refused
from support.sim import simulator
from support.wire import text_of

TOML = """
description = "Keeps the   ferns alive."
builtin_tools = false

[parts]
pump = { type = "switch", pin = 26, confirm = true, max_on = "1h", only_if = "tank == false" }
tank = { type = "button", pin = 25 }
soil = { type = "analog", pin = 34, scale = 100, min = 10, max = 90, interval = "100ms" }
water = { type = "ds18x20", pin = 33, interval = "1h" }
relay = { type = "expander", pin = 18, max_on = "1m", interlock = "supply" }
lamp = { type = "switch", pin = 27, interlock = "supply" }
probe = { type = "probe" }
"""
# Two types whose wire is loose while GPIO 19 is low. The probe hangs while GPIO 21 is high.
WIRE = """
import asyncio

from machine import Pin

def require_wire():
    if not Pin(19, Pin.IN).value():
        raise OSError("no answer")
"""
FILES = {
    "parts/expander/schema.py": """
def describe(part):
    part.pin("pin", "output", active_low=False)
    part.argument("Bool", "on", "", off=False)
    part.output("Switch {id}.", "whether {id} is on")
""",
    "parts/expander/driver.py": WIRE
    + """
def connect(pin):
    require_wire()
    line = Pin(pin, Pin.OUT, value=0)

    def write(on=False):
        require_wire()
        line.value(on)
        return {"value": on}

    return write
""",
    "parts/probe/schema.py": 'def describe(part):\n    part.sensor("{id}", interval="1h")',
    "parts/probe/driver.py": WIRE
    + """
async def sample():
    while Pin(21, Pin.IN).value():
        await asyncio.sleep(1)
    return {"value": 7}

def connect():
    require_wire()
    return sample
""",
}
APP = """
import asyncio, json

from chipmcp import Str
from firmware import parts

@parts.on_change("soil")
def soil_changed(reading):
    print("soil:", reading["value"], reading.get("error", "")[:11])

@parts.on_change("tank")
async def tank_changed(reading):
    await parts.read("soil")
    if reading["value"]:
        raise ValueError("the listener broke")

def setup(server):
    @server.tool("Set.", Str("id"), Str("to"))
    async def app_set(id, to):
        return await parts.set(id, **json.loads(to))

    @server.tool("Read.", Str("id"))
    async def app_read(id):
        return await parts.read(id)

    server.remove_tool("lamp_read")
"""
PUMP, RELAY = 26, 18


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    folder, before = tmp_path_factory.mktemp("app"), ["set soil 0.3", "set 19 0", "set 21 0"]
    with simulator(folder, TOML, APP, files=FILES, before=before, heap="256k") as sim:
        yield sim


@pytest.fixture
def wire(sim):
    return sim.wire()


def test_a_loose_wire_costs_one_part_until_it_is_back(sim, wire):
    assert "safe mode" not in sim.console()
    assert "relay failed (OSError: no answer)" in refused(wire, "relay_set", on=True)
    assert "relay, which failed and may be on" in refused(wire, "lamp_set", on=True)
    assert wire.read_json("device://status")["failed_parts"] == ["probe", "relay"]
    readings = accepted(wire, "self.get_readings")
    assert "probe failed" in readings["probe"]["error"]
    assert readings["water"] == {"value": 21.5, "unit": "°C"} and len(readings) == 7

    sim.control("set 19 1")
    sim.control("skip 12s 1s")
    assert wire.read_json(SENSORS + "_all")["probe"]["value"] == 7
    assert "failed_parts" not in wire.read_json("device://status")
    assert sim.level(RELAY) == 0


def test_an_output_that_cannot_be_switched_off_is_tried_until_it_can(sim, wire):
    sim.control("set 19 1")
    accepted(wire, "relay_set", on=True)
    sim.control("set 19 0")
    sim.control("skip 62s 1s")
    assert "could not be switched off" in refused(sim.wire(), "relay_read")
    assert sim.level(RELAY) == 1
    sim.control("set 19 1")
    sim.until(lambda: sim.level(RELAY) == 0)


def test_a_sensor_that_hangs_has_failed(sim, wire):
    sim.control("set 19 1")
    sim.control("set 21 1")
    sim.control("skip 1h 5m")
    sim.control("skip 20s 1s")
    assert (
        "does not answer"
        in accepted(sim.wire(), "self.get_readings", fresh=False)["probe"]["error"]
    )
    sim.control("set 21 0")
    assert accepted(sim.wire(), "probe_read")["value"] == 7


def test_the_model_is_told_what_the_board_is_for_and_of_no_test_tool(wire):
    assert wire.modern().result("server/discover")["instructions"] == "Keeps the ferns alive."
    names = [tool["name"] for tool in wire.result("tools/list")["tools"]]
    assert "pump_set" in names and "lamp_read" not in names
    assert not [name for name in names if name.startswith(("self.server.", "self.resource."))]


def test_an_app_reads_any_part(sim, wire):
    sim.control("set water 4.5")
    assert accepted(wire, "app_read", id="water")["value"] == 4.5
    assert accepted(wire, "app_read", id="lamp")["value"] is False


def test_an_app_needs_no_yes_but_meets_every_other_guard(sim, wire):
    for id, to, complaint in (
        ("pump", '{"on": true, "seconds": 3601}', "seconds must be a number from 0.1 to 3600"),
        ("pump", '{"on": true, "second": 1}', "second is unknown"),
        ("soil", '{"on": true}', "is no output"),
    ):
        assert complaint in refused(wire, "app_set", id=id, to=to)
    assert sim.level(PUMP) == 0
    assert 3500 < accepted(wire, "app_set", id="pump", to='{"on": true}')["off_in"] <= 3600
    assert sim.level(PUMP) == 1
    assert ("app", "pump on=True") in [
        (entry["client"], entry["action"]) for entry in wire.read_json("device://log")
    ]
    accepted(wire, "app_set", id="pump", to='{"on": false, "seconds": -1}')
    assert sim.level(PUMP) == 0


def test_an_apps_off_voids_an_open_question(sim, wire):
    asker = sim.wire().initialize(elicitation={})
    reply = asker.request("tools/call", name="pump_set", arguments={"on": True})
    question = reply.message()
    accepted(wire, "app_set", id="pump", to='{"on": false}')
    asker.answer(question, {"action": "accept", "content": {"confirm": True}})
    assert "switched it off" in text_of(reply.json()["result"])
    assert sim.level(PUMP) == 0


def test_a_listener_hears_of_changes_and_failures(sim):
    sim.control("set soil 0.6")
    sim.wait_for("soil: 60.0")
    sim.control("set soil 3")
    sim.wait_for("soil: None soil failed")
    sim.control("set soil 0.3")
    sim.wait_for("soil: 30.0")


def test_a_task_that_dies_shows_in_the_status_and_the_log(sim, wire):
    sim.control("hold tank")
    error = sim.until(lambda: wire.read_json("device://status").get("dead_task"))
    assert error == "ValueError: the listener broke"
    assert error in [entry["result"] for entry in wire.read_json("device://log")]
    assert "only_if" in refused(wire, "app_set", id="pump", to='{"on": true}')
    sim.control("release tank")
