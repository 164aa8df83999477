"""Time limits hold when the heap is locked or full, and when callbacks are blocked."""

import time

import pytest

from chipmcp_tools.bytecode import write_files
from chipmcp_tools.project import load_config
from chipmcp_tools.release import board_files
from support.parts import accepted, pulses
from support.sim import C3_HEAP, serial_board, simulator
from support.wire import text_of

PUMP, FAN, VENT, STRIP = 26, 27, 13, 14
SLACK = 0.5  # for a busy computer
GRACE = 1.5  # from a limit to the reset

OUTPUTS = """
builtin_tools = false

[parts]
pump = { type = "switch", pin = 26, max_on = "1s" }
fan = { type = "pwm", pin = 27, max_on = "1s" }
vent = { type = "servo", pin = 13, max_on = "1s" }
strip = { type = "neopixel", pin = 14, count = 40, max_on = "1s" }
bell = { type = "button", pin = 25 }
soil = { type = "analog", pin = 34, interval = "1h" }
"""
HEAP_APP = """
import asyncio, micropython, time

import firmware
from chipmcp import Str
from firmware import system

def locked(done):
    start = time.ticks_ms()
    micropython.heap_lock()
    try:
        while not done() and time.ticks_diff(time.ticks_ms(), start) < 5000:
            time.sleep_ms(5)
    finally:
        micropython.heap_unlock()
    return str(done())

async def hoard():
    chain, start = None, time.ticks_ms()
    while time.ticks_diff(time.ticks_ms(), start) < 2500:
        try:
            while True:
                chain = (chain,)
        except MemoryError:
            await asyncio.sleep_ms(10)

def setup(server):
    parts = list(system.parts.values())

    @server.tool("Lock the heap until the output is off.", Str("id"))
    async def lock_until_off(id):
        part = system.parts[id]
        await firmware.parts.set(id, **ON[id])
        return locked(lambda: not part.is_on())

    @server.tool("Take an idle step with the heap locked.")
    def idle_step():
        micropython.heap_lock()
        try:
            for part in parts:
                part.step(1)
        finally:
            micropython.heap_unlock()
        return "done"

    @server.tool("Keep the heap full for a while.")
    def fill():
        asyncio.create_task(hoard())
        return "filling"

ON = {
    "pump": {"on": True},
    "fan": {"percent": 33.3},
    "vent": {"angle": 20.5, "hold": True},
    "strip": {"red": 1, "green": 2, "blue": 3},
}
"""
BLOCKING_APP = """
import time

from machine import Timer

from chipmcp import Int

def setup(server):
    @server.tool("Block in a timer's callback.", Int("ms"))
    def block_callback(ms):
        Timer(0, mode=Timer.ONE_SHOT, period=100, callback=lambda timer: time.sleep_ms(ms))
        return "soon"

    @server.tool("Block in a handler.", Int("ms"))
    def block_handler(ms):
        time.sleep_ms(ms)
        return "done"

    @server.tool("Take the firmware's timer away.")
    def stop_ticks():
        Timer(1).deinit()
        return "done"
"""


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("heap"), OUTPUTS, HEAP_APP, heap=C3_HEAP) as sim:
        yield sim


@pytest.mark.parametrize(
    ("id", "kind", "pin", "key", "off"),
    [
        ("pump", "pin", PUMP, "level", 0),
        ("fan", "pwm", FAN, "duty", 0),
        ("vent", "pwm", VENT, "duty", 0),
        ("strip", "neopixel", STRIP, "colours", [[0, 0, 0]] * 40),
    ],
)
def test_an_output_goes_off_while_the_heap_is_locked(sim, id, kind, pin, key, off):
    wire = sim.wire()
    assert text_of(wire.call("lock_until_off", id=id)) == "True"
    start, end = sim.events(kind, pin=pin)[-2:]
    assert start[key] != off and end[key] == off
    assert 0.9 < end["t"] - start["t"] < 1 + SLACK
    assert "MemoryError" not in sim.console()
    sim.until(lambda: f"{id} off" in text_of(wire.call("self.get_log")))


def test_an_idle_step_allocates_nothing(sim):
    time.sleep(0.3)  # for the last change to be announced
    assert text_of(sim.wire().call("idle_step")) == "done"


def test_a_limit_holds_while_a_task_keeps_the_heap_full(tmp_path):
    """A short one, since the firmware restarts within a second of running out of memory."""
    with simulator(tmp_path, OUTPUTS, HEAP_APP, overflows=True, heap=C3_HEAP) as sim:
        wire = sim.wire()
        accepted(wire, "pump_set", on=True, seconds=0.2)
        wire.start("tools/call", name="fill")
        (run,) = sim.until(lambda: pulses(sim, PUMP))
        assert run < 0.2 + SLACK


@pytest.fixture(scope="module", params=["true", "false"])
def blocked(request, tmp_path_factory):
    toml = f'watchdog = {request.param}\n[parts.pump]\ntype = "switch"\npin = 26\nmax_on = "3s"'
    with simulator(tmp_path_factory.mktemp("blocked"), toml, BLOCKING_APP) as sim:
        yield sim


def run_pump(sim, *calls, **options):
    """Switch the pump on and make the calls. Returns how long it ran."""
    wire, before = sim.wire(), len(pulses(sim, PUMP))
    accepted(wire, "pump_set", on=True, **options)
    for tool, arguments in calls:
        assert not wire.call(tool, **arguments).get("isError")
    return sim.until(lambda: pulses(sim, PUMP)[before:])[0]


def test_a_pause_before_the_limit_or_a_slow_handler_causes_no_reset(blocked):
    boots = len(blocked.events("boot"))
    assert 2.9 < run_pump(blocked, ("block_callback", {"ms": 2000})) < 3 + SLACK
    assert run_pump(blocked, ("block_handler", {"ms": 2500}), seconds=0.3) < 0.3 + SLACK
    assert len(blocked.events("boot")) == boots


def test_a_callback_that_blocks_past_the_limit_resets_the_board_to_off(blocked):
    boots = len(blocked.events("boot"))
    run = run_pump(blocked, ("block_callback", {"ms": 60_000}), seconds=1)
    assert 1 < run < 1 + GRACE + SLACK
    blocked.wait_ready()
    assert len(blocked.events("boot")) == boots + 1
    assert blocked.level(PUMP) == 0
    assert accepted(blocked.wire(), "pump_read")["value"] is False


def test_a_limit_holds_when_ticks_run_on_a_sensors_thread(tmp_path):
    toml = OUTPUTS + 'air = { type = "dht", pin = 32, interval = "100ms" }'
    with simulator(tmp_path, toml, before=["callbacks threads"], heap=C3_HEAP) as sim:
        for _ in range(15):  # which outlasts the sensor's rest
            assert run_pump(sim, seconds=0.15) < 0.15 + SLACK
        assert "Traceback" not in sim.console() and len(sim.events("boot")) == 1


def test_ctrl_c_near_a_limit_leaves_the_watchdog_harmless(tmp_path):
    (tmp_path / "device.toml").write_text("public = true" + OUTPUTS)
    secrets = {"format": 1, "wifi_ssid": "home"}
    write_files(board_files(load_config(tmp_path), secrets, tmp_path), tmp_path / "board")
    with serial_board(tmp_path) as sim:
        sim.wait_event("wifi", state="connected")
        accepted(sim.wire(), "pump_set", on=True)
        sim.mpremote("resume", "exec", "import time; time.sleep(3)")
        assert sim.level(PUMP) == 0 and len(sim.events("boot")) == 1


def test_the_event_loop_keeps_a_limit_when_no_ticks_come(blocked):
    assert run_pump(blocked, ("stop_ticks", {}), seconds=0.5) < 0.5 + SLACK
