"""The guards, judged by what reaches the pins."""

import pytest

from support.device import read_json, tool_names
from support.parts import YES, accepted, pulses, refused
from support.sim import C3_HEAP, simulator
from support.wire import text_of

TOML = """
[parts]
pump = { type = "switch", pin = 26, max_on = "1s" }
up = { type = "switch", pin = 27, interlock = "motor", confirm = true, description = "The blind" }
down = { type = "pwm", pin = 13, interlock = ["motor", "supply"], max_on = "2s" }
glow = { type = "neopixel", pin = 14, count = 2, interlock = "supply" }
valve = { type = "switch", pin = 23, active_low = true }
bell = { type = "button", pin = 25 }
"""
APP = """
import time

from firmware import system

def setup(server):
    @server.tool("Hold up the loop until the pump is off and the bell has rung.")
    def block():
        print("blocking")
        while system.parts["pump"].is_on() or not system.parts["bell"].read()["presses"]:
            time.sleep(0.01)
"""
PUMP, UP, DOWN, GLOW, VALVE = 26, 27, 13, 14, 23
SLACK = 0.5  # for a busy computer


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("guards"), TOML, APP, heap=C3_HEAP) as sim:
        yield sim


@pytest.fixture
def sim(board):
    wire = board.wire()
    for id in "pump", "up", "valve":
        accepted(wire, id + "_set", on=False)
    accepted(wire, "down_set", percent=0)
    accepted(wire, "glow_set", red=0, green=0, blue=0)
    return board


@pytest.fixture
def wire(sim):
    return sim.wire()


def last_run(sim):
    sim.until(lambda: sim.level(PUMP) == 0)
    return pulses(sim, PUMP)[-1]


def ask(sim):
    """Call for `up` in a session, as far as the question. Returns it, and a way to answer."""
    wire = sim.wire().initialize(elicitation={})
    reply = wire.request("tools/call", name="up_set", arguments={"on": True, "seconds": 20})
    question = reply.message()

    def answer(result):
        assert wire.answer(question, result).status == 202
        outcome = reply.json()
        return outcome.get("result") or outcome["error"]

    return question["params"], answer


def test_max_on_holds_with_the_client_and_wifi_gone(sim, wire):
    accepted(wire, "pump_set", on=True)
    sim.control("wifi down")
    assert 0.9 < last_run(sim) < 1 + SLACK
    sim.control("wifi up")
    sim.until(lambda: sim.last("wifi")["state"] == "connected")
    entry = read_json(wire, "device://log")[-1]
    assert (entry["client"], entry["action"], entry["result"]) == (
        "device",
        "pump off",
        "max_on reached",
    )
    assert accepted(wire, "pump_read")["value"] is False


@pytest.mark.parametrize("again", [{}, {"seconds": 1}])
def test_repeats_cannot_stretch_max_on(sim, wire, again):
    before = len(pulses(sim, PUMP))
    for _ in range(2000):
        accepted(wire, "pump_set", on=True, **again)
        if len(pulses(sim, PUMP)) > before:
            break
    assert 0.9 < pulses(sim, PUMP)[before] < 1 + SLACK


def test_max_on_and_buttons_work_while_a_handler_blocks(sim, wire):
    accepted(wire, "pump_set", on=True)
    blocked = wire.start("tools/call", name="block")
    sim.wait_for("blocking")
    assert 0.9 < last_run(sim) < 1 + SLACK
    sim.control("press bell 500")
    assert blocked.getresponse().status == 200
    blocked.close()


def test_seconds_ends_a_run_early_and_off_forgets_it(sim, wire):
    accepted(wire, "pump_set", on=True, seconds=0.3)
    assert 0.2 < last_run(sim) < 0.3 + SLACK
    accepted(wire, "valve_set", on=True, seconds=0.3)
    accepted(wire, "valve_set", on=False)
    accepted(wire, "valve_set", on=True)
    accepted(wire, "pump_set", on=True)
    assert last_run(sim) > 0.9
    assert sim.level(VALVE) == 0


def test_a_change_of_power_does_not_restart_max_on(sim, wire):
    accepted(wire, "down_set", percent=100)
    start = sim.last("pwm", pin=DOWN)["t"]
    accepted(wire, "pump_set", on=True)
    last_run(sim)
    accepted(wire, "down_set", percent=50)
    sim.until(lambda: sim.duty(DOWN) == 0)
    assert 1.9 < sim.last("pwm", pin=DOWN)["t"] - start < 2 + SLACK


def test_max_on_holds_across_the_wrap_of_the_ticks(tmp_path):
    toml = '[parts.pump]\ntype = "switch"\npin = 26\nmax_on = "5s"'
    with simulator(tmp_path, toml, options=["--wrap-in=4"]) as sim:
        accepted(sim.wire(), "pump_set", on=True)
        assert 4.9 < last_run(sim) < 5 + SLACK


def test_interlock(sim, wire):
    accepted(wire, "glow_set", red=9, green=0, blue=0)
    accepted(wire, "glow_set", red=0, green=0, blue=0, pixel=0)
    assert "switch glow off" in refused(wire, "down_set", percent=1)
    assert sim.duty(DOWN) == 0
    accepted(wire, "down_set", percent=0)
    accepted(wire, "glow_set", red=0, green=0, blue=0, pixel=1)
    accepted(wire, "down_set", percent=1)
    assert "switch down off" in refused(wire, "glow_set", red=0, green=0, blue=1)
    assert "switch down off" in refused(sim.wire().initialize(elicitation={}), "up_set", on=True)


def test_interlock_holds_across_a_pending_question(sim, wire):
    before = sim.events("pin", pin=UP)
    _, answer = ask(sim)
    accepted(wire, "down_set", percent=10)
    assert "switch down off" in text_of(answer(YES))
    assert sim.events("pin", pin=UP) == before


def test_confirm_waits_for_a_yes_and_off_needs_none(sim, wire):
    question, answer = ask(sim)
    assert question["message"] == "Switch on up? The blind. (seconds: 20)"
    assert sim.level(UP) == 0
    assert answer(YES)["structuredContent"]["value"] is True
    assert sim.level(UP) == 1
    accepted(wire, "up_set", on=False)
    assert sim.level(UP) == 0


@pytest.mark.parametrize(
    "result",
    [
        {"action": "decline"},
        {"action": "cancel"},
        {"action": "accept"},
        {"action": "accept", "content": {}},
        {"action": "accept", "content": {"confirm": None}},
        {"action": "accept", "content": {"confirm": 1}},
        {"action": "accept", "content": {"confirm": False}},
        {"action": "accept", "content": {"confirm": "perhaps"}},
        {},
    ],
)
def test_anything_but_yes_leaves_it_off(sim, result):
    assert ask(sim)[1](result)["isError"]
    assert sim.level(UP) == 0


def test_a_form_that_is_sent_back_as_it_came_is_no_yes(sim):
    question, answer = ask(sim)
    fields = question["requestedSchema"]["properties"]
    defaults = {name: field["default"] for name, field in fields.items()}
    assert "did not confirm" in text_of(answer({"action": "accept", "content": defaults}))
    assert sim.level(UP) == 0


def test_an_off_overtakes_an_on_that_waits_for_its_yes(sim, wire):
    before = sim.events("pin", pin=UP)
    _, answer = ask(sim)
    accepted(wire, "up_set", on=False)
    assert "switched it off" in answer(YES)["message"]
    assert sim.events("pin", pin=UP) == before
    assert ask(sim)[1](YES)["structuredContent"]["value"] is True


def test_a_yes_after_a_cancellation_does_nothing(sim):
    wire = sim.wire().initialize(elicitation={})
    reply = wire.request("tools/call", name="up_set", arguments={"on": True})
    question = reply.message()
    wire.notify("notifications/cancelled", requestId=wire.last_id)
    wire.answer(question, YES)
    reply.close()
    assert accepted(wire, "up_read")["value"] is False


def test_a_client_that_cannot_ask_is_refused(sim):
    for wire in sim.wire(), sim.wire().initialize(), sim.wire().modern():
        assert "cannot ask" in refused(wire, "up_set", on=True, seconds=1, confirm=True)
    assert sim.level(UP) == 0


def test_the_read_only_token_reads_and_switches_nothing(tmp_path):
    full, limited = "the-full-access-token", "the-read-only-token"
    with simulator(
        tmp_path, TOML, token=full, options=["--read-token", limited], heap=C3_HEAP
    ) as sim:
        accepted(sim.wire(token=full), "valve_set", on=True)
        wire = sim.wire(token=limited)
        assert "read-only" in refused(wire, "pump_set", on=True)
        assert "read-only" in refused(wire, "valve_set", on=False)
        assert accepted(wire, "valve_read")["value"] is True
        assert (sim.level(PUMP), sim.level(VALVE)) == (0, 0)


@pytest.mark.parametrize("runtime", ["micropython", "cpython"])
def test_shutdown_switches_everything_off(tmp_path, runtime):
    with simulator(tmp_path, TOML, runtime=runtime, heap=C3_HEAP) as sim:
        accepted(sim.wire(), "valve_set", on=True)
        accepted(sim.wire(), "glow_set", red=5, green=5, blue=5)
        assert sim.stop() == 0
        assert [event["level"] for event in sim.events("pin", pin=VALVE)][:3] == [1, 0, 1]
        assert sim.colours(GLOW) == [[0, 0, 0]] * 2


def test_safe_mode_holds_the_outputs_off_and_offers_none(tmp_path):
    app = """
from firmware import parts

async def setup(server):
    await parts.set("valve", on=True)
    raise ValueError("broken")
"""
    with simulator(tmp_path, TOML, app, heap=C3_HEAP) as sim:
        assert "safe mode" in sim.console()
        assert [event["level"] for event in sim.events("pin", pin=VALVE)] == [1, 0, 1, None, 1]
        assert (sim.level(PUMP), sim.duty(DOWN)) == (0, 0)
        assert "valve_set" not in tool_names(sim.wire())


def test_only_the_types_in_use_are_loaded(tmp_path):
    app = """
def setup(server):
    __import__("micropython").qstr_info(1)
"""
    with simulator(tmp_path, TOML, app, heap=C3_HEAP) as sim:
        assert "Q(firmware.parts.types.switch)" in sim.console()
        assert "Q(firmware.parts.types.dht)" not in sim.console()
