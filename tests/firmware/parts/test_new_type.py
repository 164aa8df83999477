"""The type that docs/parts.md shows is all it takes."""

import re
from pathlib import Path

from chipmcp_tools.bytecode import compile_file, write_files
from chipmcp_tools.project import load_config, parts
from chipmcp_tools.release import board_files
from support.parts import accepted, refused
from support.sim import serial_board
from support.wire import text_of

DOCS = Path(__file__).parents[3] / "docs/parts.md"
TOML = 'public = true\n[parts.oven]\ntype = "tmp102"\nsda = 21\nscl = 22'
APP = """
from machine import SoftI2C

def setup(server):
    @server.tool("Put -12.5 degrees in the chip's register.")
    def chill():
        SoftI2C(sda=21, scl=22).writeto_mem(0x48, 0, bytes((243, 128)))
        return "done"
"""


def test_the_documented_type_works(tmp_path, monkeypatch):
    source = tmp_path / "tmp102.py"
    source.write_text(re.search(r"(?s)```python\n(.*?)```", DOCS.read_text())[1])
    (tmp_path / "device.toml").write_text(TOML)
    monkeypatch.setattr(parts, "TYPES", tmp_path)
    config = load_config(tmp_path)
    (tmp_path / "app.py").write_text(APP)
    files = board_files(config, {"format": 1, "wifi_ssid": "home"}, tmp_path)
    compiled = files["a/firmware/parts/tmp102.mpy"] = compile_file(source, source.name)
    assert b"describe" not in compiled
    write_files(files, tmp_path / "board")

    with serial_board(tmp_path) as sim:
        sim.wait_event("wifi", state="connected")
        wire = sim.wire()
        assert "oven failed" in refused(wire, "oven_read")
        sim.control("i2c add 0x48")
        assert text_of(wire.call("chill")) == "done"
        assert accepted(wire, "oven_read")["value"] == -12.5
