"""The mixed load of `chipmcp e2e --soak` on the whole firmware. `python -m soak` makes it long."""

import contextlib
import math
import os
from statistics import median

import pytest

from chipmcp_tools.e2e.device import SYSTEM, Device
from chipmcp_tools.e2e.load import Load
from support.sim import C3_HEAP, PINS, simulator
from support.soak import FIRMWARE_TOKEN as TOKEN
from support.soak import LONG, connected

REQUESTS = int(os.environ.get("CHIPMCP_SOAK_REQUESTS", 1000))
SECONDS = float(os.environ.get("CHIPMCP_SOAK_MINUTES", "inf")) * 60
SEED = int(os.environ.get("CHIPMCP_SOAK_SEED", 1))
HEAPS = ["default", C3_HEAP, "256k", "380k", "400k"]
if LONG:
    HEAPS = ["default", *(f"{size}k" for size in sorted({*range(180, 521, 20), 256})), "1m", "4m"]
WRAP_SECONDS = 3
WIRING = f"[pins]\nbacklight = {PINS['backlight']}\nneopixel = {PINS['neopixel']}\n"
ROOMY = "1m"  # all code stays loaded in it, so only a leak makes the heap grow for good
# The bounded tables of tasks, questions and sessions are fuller at some times than at others.
SLACK = 8 * 1024


@contextlib.contextmanager
def loaded(tmp_path, seed, **options):
    """A board, a client and a load. At the end, nothing may have gone wrong."""
    with (
        simulator(tmp_path, WIRING, token=TOKEN, **options) as sim,
        connected(sim.port, TOKEN, "bare") as client,
    ):
        device = Device(client)
        client.text("self.screen.set_hsv", HSV=[0, 0, 100])  # the load makes nothing brighter
        device.found = device.settings()
        load = Load(device, seed)
        yield sim, client, load
        assert "Error" not in sim.console(), sim.console()[-3000:]
        assert len(sim.events("boot")) == 1


def run(load, count, seconds=math.inf):
    load.run(count, seconds)
    assert not load.failures, "\n".join(load.failures)


@pytest.mark.parametrize("heap", HEAPS)
def test_every_reply_is_right_in_a_heap_of_any_size(tmp_path, heap):
    """It also goes on until the tick counter has wrapped, however soon or late that is."""
    sized = {} if heap == "default" else {"heap": heap}
    seed, options = SEED + HEAPS.index(heap), [f"--wrap-in={WRAP_SECONDS}"]
    with loaded(tmp_path, seed, options=options, **sized) as (_, client, load):
        run(load, min(REQUESTS, 100_000 if heap == "default" else 4000), SECONDS)
        while client.read_json(SYSTEM)["uptime_s"] <= WRAP_SECONDS + 1:
            run(load, 1)


def test_it_leaves_nothing_behind(tmp_path):
    """The slack is two bytes for each request of the short form, and far less in the long one."""
    with loaded(tmp_path, SEED, heap=ROOMY) as (sim, client, load):
        client.close()

        def heap_after(count):
            run(load, count, SECONDS)
            sim.until(lambda: sim.stats()["sockets"] == 2)
            return sim.stats()["heap"]

        heap_after(500)  # fills the tables, and the names in code that has run stay in the heap
        before = [heap_after(1) for _ in range(5)]
        heap_after(max(REQUESTS, 3000))
        after = [heap_after(1) for _ in range(5)]
        print(
            f"{load.requests:,} requests with seed {SEED}. Heap before: {before}. After: {after}."
        )
        assert median(after) <= median(before) + SLACK
