"""The paced call and an idle second, with the ten parts and six routines of the greenhouse.

Its idle work varies by more than a call costs, so it cannot be subtracted as in `paced`. A call is
counted from just before its request until the board next sleeps after its reply.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

from bench.callers import Http
from bench.odometer import Odometer
from bench.report import Report, thousands
from bench.running import HERE
from bench.sections.paced import CASES, PAUSE_SECONDS, TOKEN, Case, set_volume
from bench.simulator import simulator

EXAMPLE = HERE.parent / "examples/greenhouse/device.toml"
# Mild and moist, so that every condition is known and none is true.
WEATHER = ("--do=set air 22 70 1013", "--do=set sun 500", "--do=set soil 1.8")
HEAP = "--heap=188k"  # an ESP32-C3's, since set_volume needs the built-in tools as well
CALLS = 9


def measure(case: Case, toml: str) -> tuple[list[int], list[int], list[int]]:
    """Each call's instructions and modules loaded, and those of a second in each pause."""
    calls, loads, seconds = [], [], []
    with tempfile.TemporaryDirectory() as place:
        odometer = Odometer(Path(place))
        options = "--under", odometer.command, HEAP, *WEATHER
        with (
            simulator(TOKEN, *options, wired=False, toml=toml) as board,
            Http(board, replace(case.dialect, token=TOKEN)) as caller,
        ):
            caller.ask("tools/list")
            set_volume(caller, 10)
            for turn in range(CALLS):
                start = odometer.instructions()
                time.sleep(PAUSE_SECONDS)
                loaded = odometer.loads()
                before = odometer.once_asleep()
                set_volume(caller, 11 + turn)
                calls.append(thousands(odometer.once_asleep() - before))
                loads.append(odometer.loads() - loaded)
                seconds.append(thousands((before - start) // PAUSE_SECONDS))
    return calls, loads, seconds


def run(report: Report) -> None:
    toml = EXAMPLE.read_text().replace("builtin_tools = false", "builtin_tools = true")
    without = toml.partition("[routines.")[0]
    kept, new, bare = measure(CASES[0], toml), measure(CASES[1], toml), measure(CASES[0], without)
    rows = []
    for name, figures, target in (
        (CASES[0].name, kept[0], CASES[0].target),
        (CASES[1].name, new[0], CASES[1].target),
        ("Modules loaded from flash", max(kept[1], new[1], key=median), 0),
        ("An idle second", kept[2], None),
        ("An idle second, without the routines", bare[2], None),
    ):
        middle, verdict = round(median(figures)), ("", "")
        if target is not None:
            verdict = target, report.verdict(f"Greenhouse: {name}", middle <= target)
        rows.append((name, middle, min(figures), max(figures), *verdict))
    columns = "Instructions", "Median", "Least", "Most", "Target", ""
    report.table("The paced call, with the greenhouse running", columns, rows)
