"""only_if, min_off and interlock_wait, judged by what reaches the pins."""

import pytest

from support.parts import YES, accepted, pulses, refused
from support.sim import C3_HEAP, simulator
from support.wire import text_of

TOML = """
builtin_tools = false

[parts]
pump = { type = "switch", pin = 26, only_if = "tank == false and soil < 50" }
tap = { type = "switch", pin = 18, only_if = "tank == false", confirm = true }
tank = { type = "button", pin = 25, states = ["full", "empty"], bad = "empty" }
soil = { type = "analog", pin = 34, scale = 100, min = 10, max = 90, interval = "100ms" }
slow = { type = "analog", pin = 35, interval = "1h" }
mist = { type = "switch", pin = 19, only_if = "slow > 1" }
fridge = { type = "switch", pin = 27, min_off = "5m" }
up = { type = "switch", pin = 32, interlock = "motor", interlock_wait = "1s" }
down = { type = "switch", pin = 33, interlock = "motor" }
heat = { type = "switch", pin = 21, interlock = "air", interlock_wait = "10m" }
cool = { type = "switch", pin = 22, interlock = "air" }
"""
PUMP, TAP, FRIDGE, UP, DOWN = 26, 18, 27, 32, 33


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("guards"), TOML, heap=C3_HEAP) as sim:
        yield sim


@pytest.fixture
def sim(board):
    board.control("release tank")
    board.control("set soil 0.3")
    wire = board.wire()
    for id in "pump", "up", "down":
        accepted(wire, id + "_set", on=False)
    board.until(lambda: accepted(wire, "tank_read")["value"] is False)
    return board


@pytest.fixture
def wire(sim):
    return sim.wire()


def test_a_tool_states_its_guards(wire):
    texts = {tool["name"]: tool["description"] for tool in wire.result("tools/list")["tools"]}
    assert "It runs only while tank == false and soil < 50." in texts["pump_set"]
    assert "it must rest for 5 min" in texts["fridge_set"]
    assert "Refused while up is on. After that, it waits 1 s." in texts["down_set"]
    assert texts["tank_read"].startswith("Read whether tank is empty (true) or full (false)")


def test_a_reading_names_its_state_and_says_when_that_is_bad(sim, wire):
    reading = accepted(wire, "tank_read")
    assert reading["state"] == "full" and "bad" not in reading
    sim.control("hold tank")
    assert sim.until(lambda: accepted(wire, "tank_read").get("bad"))
    assert accepted(wire, "tank_read")["state"] == "empty"


@pytest.mark.parametrize(
    ("control", "reason"),
    [("hold tank", "tank is true"), ("set soil 0.8", "soil is 80"), ("set soil 3", "soil failed")],
)
def test_only_if_switches_off_and_then_refuses(sim, wire, control, reason):
    accepted(wire, "pump_set", on=True)
    assert sim.level(PUMP) == 1
    sim.control(control)
    sim.until(lambda: sim.level(PUMP) == 0)
    sim.until(lambda: "only_if" in wire.read_json("device://log")[-1]["result"])
    before = sim.events("pin", pin=PUMP)
    complaint = refused(wire, "pump_set", on=True)
    assert "(only_if)" in complaint and reason in complaint
    assert sim.events("pin", pin=PUMP) == before


def test_only_if_asks_a_quick_sensor_afresh(sim, wire):
    assert accepted(wire, "slow_read")["value"] > 1
    sim.control("set slow 0.5")
    assert "slow is 0.5" in refused(wire, "mist_set", on=True)


def test_only_if_is_checked_again_after_the_yes(sim, wire):
    asker = sim.wire().initialize(elicitation={})
    reply = asker.request("tools/call", name="tap_set", arguments={"on": True})
    question = reply.message()
    sim.control("hold tank")
    sim.until(lambda: accepted(wire, "tank_read")["value"])
    asker.answer(question, YES)
    assert "only_if" in text_of(reply.json()["result"])
    assert not pulses(sim, TAP) and sim.level(TAP) == 0


def test_interlock_wait_pauses_both_ways(sim, wire):
    for first, second, pins in ("up", "down", (UP, DOWN)), ("down", "up", (DOWN, UP)):
        accepted(wire, first + "_set", on=True)
        accepted(wire, first + "_set", on=False)
        assert accepted(wire, second + "_set", on=True)["value"] is True
        off, on = (sim.last("pin", pin=pin) for pin in pins)
        assert (off["level"], on["level"]) == (0, 1) and on["t"] - off["t"] >= 1


def test_an_off_voids_an_on_that_pauses(sim, wire):
    accepted(wire, "up_set", on=True)
    before = sim.events("pin", pin=DOWN)
    calls = [("up_set", False), ("down_set", True), ("down_set", False)]
    batch = [
        {"jsonrpc": "2.0", "id": id, "method": "tools/call"}
        | {"params": {"name": name, "arguments": {"on": on}}}
        for id, (name, on) in enumerate(calls)
    ]
    assert "switched it off" in str(wire.post(batch).messages())
    sim.control("skip 3s 1s")
    assert sim.events("pin", pin=DOWN) == before


def test_rests_count_from_the_boot_and_from_going_off(sim):
    sim.reboot()
    wire = sim.wire()
    assert "(min_off). Try again in 29" in refused(wire, "fridge_set", on=True).replace("300", "29")
    assert "(interlock_wait). Try again in " in refused(wire, "cool_set", on=True)
    sim.control("skip 4m")
    accepted(wire, "fridge_set", on=False)  # which starts no new rest
    refused(wire, "fridge_set", on=True)
    sim.control("skip 1m")
    accepted(wire, "fridge_set", on=True)
    accepted(wire, "fridge_set", on=True)
    accepted(wire, "fridge_set", on=False)
    assert "min_off" in refused(wire, "fridge_set", on=True)
    assert sim.level(FRIDGE) == 0


def test_a_rest_does_not_come_back_when_the_ticks_wrap(sim, wire):
    accepted(wire, "fridge_set", on=False)
    sim.control("skip 7d 1h")
    accepted(sim.wire(), "fridge_set", on=True)
