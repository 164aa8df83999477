"""Many parts, and several clients at once."""

import re
from concurrent.futures import ThreadPoolExecutor

from bench.sections.parts import device, use
from chipmcp_tools.client import ERAS
from support.device import read_json, tool_names
from support.parts import EIGHT, SENSORS, accepted
from support.sim import C3_HEAP, simulator

TOKEN = "a-token-of-some-length"
IDS = ("relay", "bell", "fan", "vent", "strip", "soil", "air", "water")


def work(wire):
    for turn in range(15):
        assert {id + "_read" for id in IDS} <= set(tool_names(wire))
        accepted(wire, "fan_set", percent=turn)
        accepted(wire, "vent_set", angle=turn)
        accepted(wire, "strip_set", red=turn, green=0, blue=0)
        accepted(wire, "self.get_device_status")
        for id in IDS[:6] if turn else IDS:
            assert accepted(wire, id + "_read")["uri"] == SENSORS + id
        assert read_json(wire, SENSORS + "soil")["unit"] == "%"
        assert read_json(wire, "device://log")


def test_eight_parts_serve_four_clients(tmp_path):
    with simulator(tmp_path, EIGHT, token=TOKEN, heap=C3_HEAP) as sim:
        watcher, bare, session, modern = (sim.wire(token=TOKEN) for _ in range(4))
        stream = watcher.initialize().stream()
        for id in IDS:
            watcher.result("resources/subscribe", uri=SENSORS + id)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(work, (bare, session.initialize(), modern.modern())))
        sim.control("press bell")
        while stream.message()["params"]["uri"] != SENSORS + "bell":
            pass
        stream.close()
        assert "MemoryError" not in sim.console() and len(sim.events("boot")) == 1


def test_24_parts_serve_three_clients(tmp_path):
    with simulator(tmp_path, device(24)) as sim, ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda era: use(sim.wire("/mcp").in_era(era), turns=2), ERAS))
        assert not re.search("Error|safe mode", sim.console())
