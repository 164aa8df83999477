"""The simulator's own share of the device's heap, and the code that it keeps outside."""

import re
import subprocess

import pytest

from chipmcp_tools import toolchain
from support.sim import serial_board

MAIN = """
import asyncio, gc, sys
if sys.platform == "esp32":
    import dht, ds18x20, esp32, ntptime, onewire, socket
    from machine import I2C, PWM, RTC, WDT, Pin, Timer
    from neopixel import NeoPixel
    from network import WLAN
gc.collect()
print("held", gc.mem_alloc(), "bytes")
"""


def held(output):
    return int(re.search(r"held (\d+)", output)[1])


@pytest.mark.parametrize(("storage", "limit"), [("state", 6900), ("flash", 8200)])
def test_the_simulator_takes_little_of_the_heap(tmp_path, storage, limit):
    (tmp_path / "main.py").write_text(MAIN)
    bare = subprocess.check_output([toolchain.micropython(), "main.py"], cwd=tmp_path, text=True)
    with serial_board(tmp_path, **{storage: tmp_path / "kept"}) as sim:
        sim.mpremote("cp", tmp_path / "main.py", ":", "+", "reset")
        sim.wait_for(" bytes")
        share = held(sim.console()) - held(bare)
    print(f"{storage}: {share} bytes")
    assert share < limit


def test_a_program_starts_with_none_of_its_names_taken(tmp_path):
    (tmp_path / "board").mkdir()
    (tmp_path / "board/main.py").write_text("import micropython; micropython.qstr_info(1); 1 / 0")
    with serial_board(tmp_path) as sim:
        sim.wait_for("ZeroDivisionError")
        assert re.findall(r"Q\((.*)\)", sim.console())[0] == "main.py"


def test_built_in_classes_survive_a_churned_heap_and_refuse_changes(board):
    board.exec("""
        import gc
        for _ in range(5):
            gc.collect()
            junk = []
            try:
                while True: junk.append(bytearray(b"?" * 30))
            except MemoryError:
                junk = None
        gc.collect()
    """)
    assert board.eval("Pin(2, Pin.OUT, value=1).value(), socket.socket().close()") == (1, None)
    assert board.error("Pin.OUT = []").startswith("AttributeError")
