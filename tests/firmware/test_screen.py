"""The screen is slow and may be stuck. No client waits for it."""

import time

import pytest

from chipmcp_tools.client.listener import Listener
from support.device import THEME, VOLUME, settings
from support.sim import simulator
from support.wire import eventually, text_of

SDA, HOLD = 21, 27
TOML = f"[pins]\nscreen = {{sda = {SDA}, scl = 22}}"
APP = f"""
from machine import Pin
from firmware import builtin

class Tap:
    "Sits on the screen's bus. It notes the failed writes, and stalls while a pin is held."

    def __init__(self, bus):
        self.bus, self.hold, self.failed = bus, Pin({HOLD}, Pin.IN), []

    def writeto(self, address, data):
        while self.hold():
            pass
        try:
            self.bus.writeto(address, data)
        except OSError:
            self.failed.append(len(data))
            raise

def setup(server):
    screen = builtin.hardware["screen"]
    tap = Tap(screen[0])
    builtin.hardware["screen"] = (tap,) + screen[1:]
    server.tool("Their sizes.", name="failed")(lambda: {{"sizes": tap.failed}})
"""


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("board"), toml=TOML, app=APP) as sim:
        sim.until(lambda: "127.0.0.1" in (sim.screen() or {}).get("text", ()))
        yield sim


def test_the_reply_goes_out_before_the_screen_is_drawn_or_the_state_is_saved(sim):
    sim.control(f"hold {HOLD}")
    try:
        assert sim.wire().text(VOLUME, volume=12) == "true"
        assert "Vol 50" in sim.screen()["text"][2] and "state.json" not in sim.files()
    finally:
        sim.control(f"release {HOLD}")
    sim.until(lambda: "Vol 12" in sim.screen()["text"][2] and "state.json" in sim.files())


def test_so_does_a_reply_on_the_stream_of_an_sse_only_client(sim):
    with Listener(sim.wire("/mcp").stream(), 20) as stream:
        wire = sim.wire(stream.first()["data"])
        sim.control(f"hold {HOLD}")
        try:
            wire.post(wire.message("tools/call", name=VOLUME, arguments={"volume": 13}))
            assert text_of(stream.message()["result"]) == "true"
        finally:
            sim.control(f"release {HOLD}")


def test_a_stuck_bus_is_tried_seldom_and_briefly_until_it_is_free(sim):
    wire = sim.wire()
    wire.call(VOLUME, volume=77)
    sim.until(lambda: "Vol 77" in sim.screen()["text"][2])
    settings(wire)  # answered once that picture is whole, so the bus sticks between two
    began = time.monotonic()
    sim.control(f"fail {SDA}")
    for volume in range(40):
        wire.call(VOLUME, volume=volume)
        time.sleep(0.02)
    sizes = wire.call("failed")["structuredContent"]["sizes"]
    assert 0 < len(sizes) <= 2 + time.monotonic() - began  # each takes 50 ms
    assert set(sizes) == {0}  # the older driver waits 100 ms for each byte
    assert settings(wire)["not_connected"][-1] == "screen"

    sim.control(f"fix {SDA}")
    wire.call(THEME, theme="dark")
    sim.until(lambda: not sim.screen()["light"] and "Vol 39" in sim.screen()["text"][2])
    eventually(lambda: "screen" not in settings(wire)["not_connected"])
