"""One board for the tests that make their own routines. Each begins with none, and all off."""

import pytest

from support.parts import accepted
from support.routines import DELETE, listed
from support.sim import C3_HEAP, simulator

PARTS = """
timezone = "Europe/Berlin"
builtin_tools = false
[parts.air]
type = "bme280"
sda = 21
scl = 22
interval = "1s"
[parts.door]
type = "button"
pin = 25
[parts.heater]
type = "switch"
pin = 18
max_on = "1h"
only_if = "air < 40 and air.humidity < 95"
interlock = "climate"
[parts.cooler]
type = "switch"
pin = 19
min_off = "5m"
interlock = "climate"
[parts.lamp]
type = "switch"
pin = 27
[parts.valve]
type = "switch"
pin = 26
confirm = true
"""


@pytest.fixture(scope="package")
def board(tmp_path_factory):
    folder = tmp_path_factory.mktemp("routines")
    with simulator(folder, PARTS, flash=folder / "flash.img", heap=C3_HEAP) as sim:
        yield sim


@pytest.fixture
def sim(board):
    for line in "ntp up", "fix air", "set air 21 50", "release door", "clock 2027-01-11T11:00Z":
        board.control(line)
    board.control("skip 3s")
    yield board
    wire = board.wire()
    for name in listed(wire):
        accepted(wire, DELETE, name=name)
    for output in "heater", "cooler", "lamp", "valve":
        accepted(wire, f"{output}_set", on=False)


@pytest.fixture
def wire(sim):
    return sim.wire()
