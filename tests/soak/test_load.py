"""The mixed load on the whole firmware. `python -m soak` sets the count and the seed."""

import os
import re
import time

from soak.load import ACTIONS, Load
from support.sim import PINS, simulator
from support.soak import FIRMWARE_TOKEN as TOKEN
from support.soak import LONG

REQUESTS = int(os.environ.get("CHIPMCP_SOAK_REQUESTS", 1000))
SECONDS = float(os.environ.get("CHIPMCP_SOAK_MINUTES", "inf")) * 60
SEED = int(os.environ.get("CHIPMCP_SOAK_SEED", 1))
WRAP_SECONDS = 120 if LONG else 45
# What is abandoned must expire while the test waits. Every other limit has its default.
TOML = f"""
[pins]
backlight = {PINS["backlight"]}
neopixel = {PINS["neopixel"]}

[limits]
question_seconds = 5
task_seconds = 5
replay_seconds = 2
session_seconds = 2
"""
# The list of ended sessions grows to 1 KB, and the tables of sockets and sessions by less.
SLACK = 2048


def at_rest(sim, ceiling=None):
    """The least that the firmware holds, once what clients left behind has expired."""
    samples, began = [], time.monotonic()
    while time.monotonic() - began < (30 if ceiling else 12):
        time.sleep(0.5)
        samples.append(sim.stats())
        if ceiling and samples[-1]["heap"] <= ceiling:
            break
    return min(samples, key=lambda figures: figures["heap"])


def test_a_mixed_load_gets_right_replies_and_leaves_nothing_behind(tmp_path):
    options = [f"--wrap-in={WRAP_SECONDS}"]
    with simulator(tmp_path, TOML, token=TOKEN, options=options) as sim:
        booted, load = sim.last("boot")["t"], Load(sim.port, TOKEN, SEED)
        sockets = sim.stats()["sockets"]
        try:
            load.run(300)  # the names in code that has run once stay in the heap
            before = at_rest(sim)
            resumed = time.monotonic()
            load.run(REQUESTS, SECONDS)
            while time.monotonic() < booted + WRAP_SECONDS + 3:
                load.run(200)
            after = at_rest(sim, before["heap"] + SLACK)
        finally:
            print(*re.findall(r"Traceback.*\n(?: .*\n)*.*", sim.console())[-5:], sep="\n")
        print(f"{load.requests:,} requests with seed {SEED}. Before: {before}. After: {after}.")
        assert not load.failures
        assert resumed < booted + WRAP_SECONDS, "the counter wrapped before the load began"
        assert len(load.done) == len(ACTIONS)
        assert after["heap"] <= before["heap"] + SLACK
        assert after["sockets"] == before["sockets"] == sockets
        assert "Error" not in sim.console() and len(sim.events("boot")) == 1
