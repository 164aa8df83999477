"""History with 24 parts: the flash wear of sixteen days, and the cost of a query after them."""

import contextlib
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.counting import require_valgrind
from bench.odometer import Odometer
from bench.report import Report, thousands
from bench.running import await_text
from chipmcp_tools.client import Address, Client
from chipmcp_tools.program import Running, free_port

DAYS = 16
CYCLES = 100_000  # the erases that a block of such flash is rated for
SPANS = {"7 days": 168, "A day": 24, "An hour": 1}
APP = Path(__file__).parents[1] / "programs" / "wear.py"
SWITCHES = (4, 13, 16, 17, 18, 19, 23, 25, 26, 27, 32, 33)
PROJECT = "\n".join(
    ['chip = "esp32"', "builtin_tools = false", "[parts]"]
    + [f'switch_{pin} = {{ type = "switch", pin = {pin} }}' for pin in SWITCHES]
    + [
        f'soil_{pin} = {{ type = "analog", pin = {pin}, interval = "1h" }}'
        for pin in (34, 35, 36, 39)
    ]
    + [f'door_{pin} = {{ type = "button", pin = {pin} }}' for pin in (5, 14, 15)]
    + [
        f'{kind} = {{ type = "{kind}", sda = 21, scl = 22, interval = "1h" }}'
        for kind in ("bme280", "sht4x", "aht20", "bh1750", "scd4x")
    ]
)


@contextlib.contextmanager
def board(folder: Path, clock: str, *options: str) -> Iterator[Running]:
    port = free_port()
    command = [sys.executable, "-m", "chipmcp_tools", "sim", *options, f"--do=clock {clock}"]
    command += [f"--port={port}", f"--project={folder / 'project'}", f"--state={folder / 'board'}"]
    with (
        open(folder / "console", "wb") as console,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=console, stderr=console) as process,
    ):
        try:
            running = Running(process, port, folder)
            await_text(running, folder / "console", "ready at")
            yield running
        finally:
            process.send_signal(signal.SIGINT)


def wear(folder: Path) -> list[tuple[str, object]]:
    (app := folder / "project" / "app.py").write_text(APP.read_text())
    with board(folder, "2027-03-01T00:00Z", "--heap=4M") as running:
        assert running.process.stdin
        for day in range(2, DAYS + 2):
            running.process.stdin.write(b"skip 2027-03-%02dT00:00Z 5m\n" % day)
            running.process.stdin.flush()
            await_text(running, folder / "console", f"2027-03-{day:02}")
        with Client(Address(running.port)) as client:
            counts = client.call("wear")["structuredContent"]
    app.unlink()
    erases = counts["erases"]
    return [
        ("Bytes on flash", counts["size"]),
        ("Erases a day", round(sum(erases) / DAYS)),
        ("Blocks that share them", sum(map(bool, erases))),
        ("Erases a day of the most worn block", f"{max(erases) / DAYS:.1f}"),
        (f"Years until that has had {CYCLES:,}", round(CYCLES * DAYS / max(erases) / 365)),
    ]


def query_costs(folder: Path, heap: int) -> tuple[list[int], int]:
    """The instructions for each span, and the heap that the project needs."""
    odometer, medians = Odometer(Path(tempfile.mkdtemp(dir=folder))), []
    clock = f"2027-03-{DAYS + 1}T00:01Z"
    with (
        board(folder, clock, f"--heap={heap // 1024}k", "--under", odometer.command) as running,
        Client(Address(running.port)).initialize() as client,
    ):
        for hours in SPANS.values():
            costs = []
            for _ in range(3):
                before = odometer.instructions()
                result = client.call("self.get_history", part="sht4x", hours=hours)
                time.sleep(0.1)  # until the board sleeps, which is when it is counted
                costs.append(odometer.instructions() - before)
                assert result["structuredContent"].get("missing_seconds", 0) < 600, result
            medians.append(thousands(round(median(costs))))
        return medians, int(re.findall(r"needs (\d+)", running.console())[0])


def run(report: Report) -> None:
    require_valgrind()
    with tempfile.TemporaryDirectory() as place:
        (project := Path(place, "project")).mkdir()
        (project / "device.toml").write_text(PROJECT)
        report.table("Flash wear", ("24 parts", "chipmcp"), wear(Path(place)))
        roomy, needed = query_costs(Path(place), 400_000)
        full, _ = query_costs(Path(place), needed + 4000)
    columns = ("Instructions", "With room for all its code", "In a full heap")
    report.table("A history query", columns, zip(SPANS, roomy, full))
