"""Each feature of `examples/greenhouse`, after a pause, in a plain ESP32's heap and in an S3's.

The features take turns, so in the small heap each finds that its code has been paged out.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

from bench import dialects
from bench.callers import Caller, Http, SseOnly, WebSocket
from bench.odometer import Odometer
from bench.operations import Operation, call, request
from bench.report import Report, thousands
from bench.running import TOKEN
from bench.sections.greenhouse import EXAMPLE, WEATHER
from bench.simulator import simulator

PAUSE_SECONDS = 1.5
ROUNDS = 3
FEATURES: dict[str, Operation] = {
    "Switch an output": call("lamp_set", "value", on=True),
    "Read a sensor on I2C": call("air_read", "humidity"),
    "Read all ten parts": call("self_get_readings", "tank_empty", fresh=False),
    "Read a part's resource": request("resources/read", "value", uri="device://sensors/soil"),
    "List the tools": request("tools/list", "pump_set"),
    "List six routines": call("self_routines_list", "water"),
    "A day's history": call("self_get_history", "points", part="air", hours=24),
    "Read the log": request("resources/read", "lamp_set", uri="device://log"),
}
WAYS: dict[str, tuple[str, type[Caller], dialects.Dialect]] = {
    "ESP32, session": ("esp32", Http, dialects.PYTHON_SESSION),
    "ESP32, 2026": ("esp32", Http, dialects.PYTHON),
    "S3, session": ("esp32s3", Http, dialects.PYTHON_SESSION),
    "S3, curl": ("esp32s3", Http, dialects.CURL),
    "S3, SSE-only": ("esp32s3", SseOnly, dialects.PYTHON_SESSION),
    "S3, WebSocket": ("esp32s3", WebSocket, dialects.PYTHON_SESSION),
}
HEAPS = {"esp32": (), "esp32s3": ("--heap=258k",)}


def measure(way: str) -> list[str]:
    """For each feature: thousands of instructions, and in brackets the reads of code or facts."""
    chip, kind, dialect = WAYS[way]
    toml = "websocket = true\n" * (kind is WebSocket) + EXAMPLE.read_text()
    costs: dict[str, list[tuple[int, int]]] = {name: [] for name in FEATURES}
    with tempfile.TemporaryDirectory() as place:
        odometer = Odometer(Path(place))
        options = "--under", odometer.command, *HEAPS[chip], *WEATHER
        with (
            simulator(TOKEN, *options, wired=False, toml=toml) as board,
            kind(board, dialect) as caller,
        ):
            for name in list(FEATURES) * ROUNDS:
                time.sleep(PAUSE_SECONDS)
                loads, before = odometer.loads(), odometer.once_asleep()
                FEATURES[name](caller)()
                costs[name].append((odometer.once_asleep() - before, odometer.loads() - loads))
    middles = [[round(median(column)) for column in zip(*rounds)] for rounds in costs.values()]
    return [f"{thousands(count) // 1000:,} ({loads})" for count, loads in middles]


def run(report: Report) -> None:
    rows = zip(FEATURES, *map(measure, WAYS))
    title = "The greenhouse's features: thousands of instructions (places read on flash)"
    report.table(title, ("", *WAYS), list(rows))
