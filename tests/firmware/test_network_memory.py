"""The network has a heap of its own, and few places for connections."""

import contextlib
import re
import time
from concurrent.futures import ThreadPoolExecutor

from chipmcp_tools.sim.standins.memory import SOCKET_BYTES
from support.device import STATUS, read_json
from support.sim import simulator

PUMP = 26
TOML = f'builtin_tools = false\n[parts.pump]\ntype = "switch"\npin = {PUMP}'


def system_of(sim):
    return read_json(sim.wire(), "device://system")


def test_both_heaps_are_reported_as_they_are(tmp_path):
    with simulator(tmp_path, toml="") as sim:
        before = system_of(sim)
        heap = before["heap"]
        assert heap["used"] + heap["free"] == heap["budget"] <= 164 * 1024
        assert heap["free"] == before["free_heap"]

        with contextlib.closing(sim.wire().stream()):
            sim.until(lambda: sim.stats()["sockets"] == 3)
            network = system_of(sim)["network_heap"]
        assert network["free"] == 34_570 - 4 * SOCKET_BYTES
        assert network["largest"] < network["free"] and network["lowest"] <= network["free"]


def test_the_heap_in_use_is_what_the_simulator_measures(tmp_path):
    with simulator(tmp_path, toml="", heap="300k") as sim:  # so that no code leaves in between
        sim.wire().call(STATUS)
        system_of(sim)  # its own code is now loaded
        used = system_of(sim)["heap"]["used"]
        assert 0 <= used - sim.stats()["heap"] < 8000  # the request itself


def test_a_starved_network_is_told_of_then_recovers_or_restarts_with_outputs_off(tmp_path):
    with simulator(tmp_path, toml=TOML) as sim:
        sim.wire().call("pump_set", on=True)
        sim.control("memory starve")
        sim.wait_for("chipmcp: memory: the network has only 1000 bytes left")
        sim.control("memory restore")
        sim.wait_for("chipmcp: memory: the network has recovered")
        assert system_of(sim)["network_heap"]["lowest"] == 1000
        assert sim.level(PUMP) == 1 and len(sim.events("boot")) == 1

        sim.control("memory starve")
        sim.wait_ready()
        off = sim.events("pin", pin=PUMP)[2]
        assert off["level"] == 0 and off["t"] < sim.last("boot")["t"] and sim.level(PUMP) == 0
        assert "MemoryError: the network ran out of memory" in sim.console()
        system = system_of(sim)
        assert (system["reset_cause"], system["safe_mode"]) == ("hard reset", None)


CONGESTED = """
import esp32

def setup(server):
    esp32.idf_heap_info = lambda kind: [(100_000, 20_000, 20_000, 20_000)]
    server.tool("A long text.", name="long")(lambda: "x" * 4000)
"""


def test_a_long_reply_waits_for_the_network_but_not_for_ever(tmp_path):
    with simulator(tmp_path, toml="", app=CONGESTED) as sim:
        wire, start = sim.wire(), time.monotonic()
        assert wire.text("long") == "x" * 4000
        assert time.monotonic() - start > 3 * 0.25  # for each of its segments


def test_a_burst_of_more_connections_than_the_backlog_holds_is_served(board):
    with ThreadPoolExecutor(14) as threads:
        results = list(threads.map(lambda _: board.wire().call(STATUS), range(14)))
    assert [result["structuredContent"]["audio"] for result in results] == [{"volume": 50}] * 14


def test_a_16_kb_listing_is_served_and_one_too_large_gives_safe_mode_at_once(tmp_path):
    app = """
def setup(server):
    for number in range(%d):
        server.tool("%%d " %% number + "word " * 100, name="tool%%d" %% number)(print)
"""
    with simulator(tmp_path, toml="", app=app % 23) as sim:
        listing = sim.wire().request("tools/list")
        assert len(listing.body) > 16_384 and "tool22" in listing.body.decode()
        assert len(sim.events("boot")) == 1
    with simulator(tmp_path, toml="", app=app % 400, overflows=True, state=tmp_path / "b") as sim:
        assert re.search("MemoryError|the project needs", system_of(sim)["safe_mode"])
        assert len(sim.events("boot")) == 2
