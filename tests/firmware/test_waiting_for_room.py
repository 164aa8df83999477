"""The tools that need much heap wait for it, even in a project that only just fits."""

import json

import pytest

from support import greenhouse
from support.library import ROOT
from support.parts import accepted
from support.routines import DELETE, listed, make
from support.sim import C3_HEAP, simulator

PROJECT = (ROOT / "examples/greenhouse/device.toml").read_text()
FILLS_THE_HEAP = """
import asyncio
from chipmcp import Int
from chipmcp.base import memory
from firmware import system

kept, for_good = [], []

def ballast(size):
    chain = None
    for _ in range(size // 256):
        chain = (chain, bytes(160))  # 256 bytes in all
    return chain

async def let_go():
    await asyncio.sleep(0.3)
    kept.clear()

def setup(server):
    @server.tool("Fills the heap for a moment.", Int("leave", "Bytes"))
    def fill(leave):
        kept.clear()
        if not for_good:
            memory.release()
            for_good.append(ballast(system.room))
        kept.append(ballast(memory.release() - leave))
        memory.tidy()
        asyncio.create_task(let_go())
"""


def sets_a_routine(wire):
    assert make(wire, "dew", **greenhouse.DEW)["name"] == "dew"
    accepted(wire, DELETE, name="dew")


def lists_the_routines(wire):
    assert "water" in listed(wire)


def reads_the_history(wire):
    assert "points" in json.loads(wire.text("self.get_history", part="air", hours=24))


def reads_the_log(wire):
    assert "pump_set" in json.dumps(wire.read_json("device://log"))


@pytest.mark.parametrize(
    "use", [sets_a_routine, lists_the_routines, reads_the_history, reads_the_log]
)
def test_it_succeeds_and_the_heap_never_overflows(tmp_path, use):
    with simulator(tmp_path, PROJECT, FILLS_THE_HEAP, heap=C3_HEAP) as sim:
        wire = sim.wire().modern()
        accepted(wire, "pump_set", on=False)
        for leave in range(32_000, 21_000, -500):  # down to the reserve, which requests rely on
            wire.call("fill", leave=leave)
            use(wire)
            sim.control("skip 1s")
