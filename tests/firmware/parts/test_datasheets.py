"""The I2C drivers against published figures, in the chip's single precision.

The simulator's floats are doubles. So here each driver runs on CPython, with every sum and product
rounded to 32 bits, against either recorded bytes or the simulator's model of its chip.
"""

import ast
import asyncio
import builtins
import functools
import struct
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chipmcp_tools.sim import devices
from chipmcp_tools.sim.board import Board
from chipmcp_tools.sim.devices.base import with_crc
from chipmcp_tools.sim.standins.i2c import SoftI2C
from chipmcp_tools.sim.standins.pin import Pin

PARTS = Path(__file__).parents[3] / "firmware/parts"
SETTINGS = {
    "bme280": {"model": "bme280"},
    "scd4x": {"self_calibration": False},
    "ina219": {"shunt": 0.002},
}


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0] if type(value) is float else value


class InSinglePrecision(ast.NodeTransformer):
    def visit(self, node):
        node = self.generic_visit(node)
        if isinstance(node, ast.BinOp) or type(getattr(node, "value", None)) is float:
            return ast.Call(ast.Name("single", ast.Load()), [node], [])
        return node


@functools.cache
def compiled(path):
    tree = InSinglePrecision().visit(ast.parse((PARTS / path).read_text()))
    return compile(ast.fix_missing_locations(tree), path, "exec")


class Bus(SoftI2C):
    def writeto(self, address, data):
        return super().writeto(address, bytearray(data))


class Bench:
    """A driver wired to its model, on a clock that moves only while the driver sleeps."""

    def __init__(self, type):
        self.now = 0.0
        board = Board("esp32", "cpython", 0, lambda event: None)
        board.clock.monotonic = lambda: self.now
        self.settings = {"sda": 21, "scl": 22, "shared": False, "address": 0x40}
        self.settings |= SETTINGS.get(type, {})
        devices.attach(board, [{"id": "x", "type": type, "settings": self.settings}])
        self.chip = board.devices["x"]
        pin, bus = functools.partial(Pin, board), functools.partial(Bus, board)
        self.modules = {
            "machine": SimpleNamespace(Pin=pin, SoftI2C=bus, I2C=None),
            "micropython": SimpleNamespace(const=lambda value: value),
            "asyncio": SimpleNamespace(sleep_ms=self.sleep_ms),
            "firmware": SimpleNamespace(parts=SimpleNamespace(buses={})),
            "firmware.parts.sensor": SimpleNamespace(within=lambda value, low, high: value),
        }
        self.i2c = self.modules["firmware.parts.i2c"] = self.load("i2c.py")
        self.driver = self.load(f"types/{type}/driver.py")
        self.boot()

    def load(self, path):
        def find(name, *rest):
            return self.modules.get(name) or __import__(name, *rest)

        scope = {"__builtins__": vars(builtins) | {"__import__": find}, "single": single}
        exec(compiled(path), scope)
        return SimpleNamespace(**scope)

    async def sleep_ms(self, milliseconds):
        self.now += (milliseconds - 0.9) / 1000  # the chip's sleep may end most of a tick early

    def boot(self):
        self.sample = self.driver.connect(**self.settings)

    def read(self):
        return asyncio.run(self.sample())

    def reply(self, *answers):
        """From now on, the chip gives these answers, in hex, one for each read."""
        queue = list(map(bytes.fromhex, answers))
        self.chip.answer = lambda size: queue.pop(0)


def test_the_crc_of_sensirions_datasheets():
    assert with_crc(b"\xbe\xef") == b"\xbe\xef\x92"
    words = Bench("sht3x").i2c.words
    assert words(b"\xbe\xef\x92") == [0xBEEF]
    for bit in range(24):
        with pytest.raises(OSError, match="checksum"):
            words((0xBEEF92 ^ 1 << bit).to_bytes(3))


TRIM = 27504, 26435, -1000, 36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000
CALIBRATION = struct.pack("<HhhHhhhhhhhhxB", *TRIM, 75).hex()


def test_the_worked_example_of_the_bmp280s_datasheet():
    bench = Bench("bme280")
    bench.reply("58", "24", f"{415148:05x}0{519888:05x}0 8000", CALIBRATION)
    assert bench.read() == {"value": 25.08, "pressure": 1006.5}
    fine = bench.driver._fine_temperature(519888, TRIM)
    assert bench.driver._pressure(415148, fine, TRIM) == pytest.approx(100653.27, abs=0.05)


@pytest.mark.parametrize(
    ("temperature", "calibration", "reading"),
    [
        (519888, "6a01 00 132903 1e", {"value": 25.08, "pressure": 1006.5, "humidity": 55.0}),
        (420000, "5c01 20 15e7fc e2", {"value": -6.33, "pressure": 958.7, "humidity": 40.4}),
    ],
)
def test_a_bme280_reads_as_in_boschs_reference_code(temperature, calibration, reading):
    """The figures are what `bme280_compensate_data` of BME280_SensorAPI gives for these bytes."""
    bench = Bench("bme280")
    bench.reply("60", "24", f"{415148:05x}0{temperature:05x}0{30000:04x}", CALIBRATION, calibration)
    assert bench.read() == reading


def test_a_bme280_that_lost_power_while_it_measured_gives_no_reading():
    bench = Bench("bme280")
    bench.chip.start = lambda seconds, finish: bench.chip.power_up()
    with pytest.raises(OSError, match="did not measure"):
        bench.read()


def test_another_chip_does_not_pass_for_a_bme280():
    bench = Bench("bme280")
    bench.reply("61")
    with pytest.raises(OSError, match="0x61"):
        bench.read()


def test_the_example_of_the_scd4xs_datasheet():
    bench = Bench("scd4x")
    bench.read()
    bench.now += 5
    bench.reply(with_crc(b"\x80\x06").hex(), "01f433 6667a2 5eb93c")
    assert bench.read() == {"value": 500, "temperature": 25.0, "humidity": 37.0}


@pytest.mark.parametrize(
    ("type", "answers", "reading"),
    [
        # The two words of the SCD4x's example. The SHT4x has another scale for humidity.
        ("sht3x", ["6667a2 5eb93c"], {"value": 25.0, "humidity": 37.0}),
        ("sht4x", ["6667a2 5eb93c"], {"value": 25.0, "humidity": 40.3}),
        # The middle of both of the datasheet's scales.
        ("aht20", ["18", with_crc(b"\x18\x80\0\x08\0\0").hex()], {"value": 50, "humidity": 50}),
        # The datasheets' examples.
        ("bh1750", ["8390"], {"value": 28067}),
        ("bh1750", ["0110"], {"value": 227}),
        ("ina219", ["5d9a", "07d0"], {"value": 10, "volts": 11.98, "watts": 119.8}),
    ],
)
def test_published_figures(type, answers, reading):
    bench = Bench(type)
    bench.reply(*answers)
    assert bench.read() == reading


def test_an_scd4x_is_started_again_after_it_or_the_board_lost_power():
    bench = Bench("scd4x")
    for upset in bench.boot, bench.chip.power_up, bench.boot:
        upset()
        start = bench.now
        assert bench.read()["value"] == 600
        assert bench.now - start < 13
        assert not bench.chip.self_calibration


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(-40, 85), st.floats(0, 100), st.floats(300, 1100))
def test_the_whole_range_reads_as_the_models_were_set(celsius, humidity, pressure):
    for type in "bme280", "sht3x", "sht4x", "aht20":
        bench = Bench(type)
        bench.chip.set([celsius, humidity, pressure][: len(bench.chip.values)])
        reading = bench.read()
        assert reading["value"] == pytest.approx(celsius, abs=0.01)
        assert reading["humidity"] == pytest.approx(humidity, abs=0.07)
        assert reading.get("pressure", pressure) == pytest.approx(pressure, abs=0.06)
