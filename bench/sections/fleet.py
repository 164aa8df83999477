"""The gateway before 10, 100 and 1,000 boards on Mosquitto."""

import contextlib
import itertools
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import astuple, dataclass
from pathlib import Path

from bench.fleet import crowd
from bench.gateway import Exchange, chipmcp, megabytes, over_http, over_stdio, timed
from bench.mosquitto import Mosquitto
from bench.report import Report

SIZES = 10, 100, 1000
ON_MICROPYTHON = 3
TO_A_PROCESS = 250
CALLS = 300
LABELS = (
    "From launch until all are found, s",
    "First call to a board, ms",
    "Added to a later call, ms",
    "Read across all, s",
    "Resident memory, MB",
)


@dataclass
class Figures:
    discovery: float
    first_call: float
    added: float
    read: float
    memory: float


def call(exchange: Exchange, name: str, /, **arguments: object) -> tuple[float, dict]:
    milliseconds, result = timed(exchange, "tools/call", name=name, arguments=arguments)
    if result.get("isError"):
        raise RuntimeError(f"{name} gave {result}")
    return milliseconds, result.get("structuredContent", {})


def measure(broker: Mosquitto, size: int, direct: dict[str, Exchange]) -> Figures:
    """`direct` reaches the boards on MicroPython over HTTP, with no gateway or broker between."""
    with tempfile.TemporaryDirectory() as folder:
        began, arguments = time.perf_counter(), ("gateway", broker.client_url, "--most-tools", 0)
        with chipmcp(Path(folder), *arguments, stdout=subprocess.PIPE) as process:
            gateway = over_stdio(process)
            found = call(gateway, "find_boards")[1]["total"]
            discovery = time.perf_counter() - began

            def through(board: str) -> float:
                level = {"level": 50}
                return call(gateway, "call_board", board=board, tool="lamp_set", arguments=level)[0]

            first = statistics.median(map(through, direct))
            added = statistics.median(
                through(board) - call(direct[board], "lamp_set", level=50)[0]
                for board in itertools.islice(itertools.cycle(direct), CALLS)
            )
            reads = [call(gateway, "read_boards", part="soil") for _ in range(3)]
            if {found, *(len(result["readings"]) for _, result in reads)} != {size}:
                raise RuntimeError(f"of {size} boards, {found} were found, or some were not read")
            read = statistics.median(milliseconds for milliseconds, _ in reads) / 1000
            memory = megabytes(process)
    return Figures(discovery, first, added, read, memory)


def run(report: Report) -> None:
    names = [f"board-{number}" for number in range(SIZES[-1])]
    columns, present = [], ON_MICROPYTHON
    with Mosquitto(names) as broker, contextlib.ExitStack() as boards:
        direct = {
            name: over_http(boards.enter_context(crowd(broker, [name], "micropython")).port)
            for name in names[:present]
        }
        for size in SIZES:
            for start in range(present, size, TO_A_PROCESS):
                boards.enter_context(crowd(broker, names[start : min(start + TO_A_PROCESS, size)]))
            present = size
            columns.append(measure(broker, size, direct))
    least, most = columns[0], columns[-1]
    verdicts = {
        0: report.verdict("discovery within 5 s", most.discovery <= 5),
        2: report.verdict("a call's cost does not grow", most.added <= 1.5 * least.added),
        3: report.verdict("a read across all within 5 s", most.read <= 5),
    }
    rows = [
        (label, *(f"{astuple(each)[row]:.2f}" for each in columns), verdicts.get(row, ""))
        for row, label in enumerate(LABELS)
    ]
    title = f"Fleet (load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)"
    report.table(title, ("Boards", *(f"{size:,}" for size in SIZES), ""), rows)
