"""What a person waits for: the commands, the simulator's start, a deploy, and the panel."""

import contextlib
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median_low
from unittest.mock import patch

from playwright.sync_api import Browser, sync_playwright

from bench.report import Report
from bench.running import HERE
from chipmcp_tools import toolchain
from chipmcp_tools.errors import UserError
from chipmcp_tools.sim.testing import SimulatedBoard

Figures = tuple[int, ...]
Row = tuple[object, ...]

RUNS = 5
SLOW_RUNS = 3
GREENHOUSE = HERE.parent / "examples/greenhouse"
APP = 'def setup(server):\n    server.tool("A count.", name="count")(lambda: %d)\n'
TIMES = "Waited, ms", "CPU, ms"


def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as place, patch.dict(os.environ):
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its .pyc files
        os.environ.pop("CHIPMCP_TRIAL", None)
        scratch = Path(place)
        project = new_project(scratch)
        report.table("Commands", ("Command", *TIMES), commands(project))
        report.table("The simulator", ("Simulator", *TIMES), starts(project, scratch))
        columns = "Deploy", *TIMES, "Round trips", "Bytes on the cable"
        report.table("Deploys", columns, deploys(scratch))
        columns = "Panel", "First paint, ms", "Readings, ms", "Requests by then", "Bytes by then"
        report.table("The panel", columns, panel())


def commands(project: Path) -> list[Row]:
    with SimulatedBoard(project) as board:
        board.wait_ready()
        where = f"--board={board.port}"
        lines = {
            "`python -c pass`, for scale": ("-c", "pass"),
            "`chipmcp --help`": chipmcp("--help"),
            "`chipmcp tools`": chipmcp("tools", where),
            "`chipmcp call`": chipmcp("call", where, "count"),
            "`chipmcp read`": chipmcp("read", where, "device://status"),
        }
        return [
            (name, *medians([python(*line) for _ in range(RUNS)])) for name, line in lines.items()
        ]


def starts(project: Path, scratch: Path) -> list[Row]:
    def edited() -> Figures:
        edit(project)
        return start(project)

    def cold() -> Figures:
        with empty_cache(scratch):
            return start(project)

    with SimulatedBoard(project) as board:
        board.wait_ready()
        boots = [boot(board) for _ in range(RUNS)]
    return [
        ("`chipmcp sim`, with nothing compiled yet", *repeated(cold, SLOW_RUNS)),
        ("`chipmcp sim`, after a line of app.py has changed", *repeated(edited)),
        ("`chipmcp sim`, again", *repeated(lambda: start(project))),
        ("A boot, after a power cut", *medians(boots)),
        ("Its end, after Ctrl-C", *repeated(lambda: stop(project))),
    ]


def start(project: Path) -> Figures:
    began = time.monotonic()
    with SimulatedBoard(project) as board:
        board.wait_ready()
        return milliseconds(time.monotonic() - began, cpu_seconds(board.process.pid))


def stop(project: Path) -> Figures:
    with SimulatedBoard(project, "--watch") as board:
        board.wait_ready()
        began, cpu = time.monotonic(), ended_cpu_seconds() + cpu_seconds(board.process.pid)
        board.stop()
        return milliseconds(time.monotonic() - began, ended_cpu_seconds() - cpu)


def boot(board: SimulatedBoard) -> Figures:
    began, cpu = time.monotonic(), cpu_seconds(board.process.pid)
    board.reboot()
    return milliseconds(time.monotonic() - began, cpu_seconds(board.process.pid) - cpu)


def deploys(scratch: Path) -> list[Row]:
    runs = [deploy_to_new_board(scratch) for _ in range(SLOW_RUNS)]
    return [(name, *medians([each[name] for each in runs])) for name in runs[0]]


def deploy_to_new_board(scratch: Path) -> dict[str, Figures]:
    project, counts, figures = new_project(scratch), scratch / "traffic.json", {}

    def deploy(option: str) -> Figures:
        times = python("-m", "bench.traffic", counts, "deploy", f"--project={project}", option)
        traffic = json.loads(counts.read_text())
        return *times, traffic["trips"], traffic.get("bytes", 0)

    with empty_cache(scratch), SimulatedBoard(project, "--serial") as board:
        port = project / "port"  # under another name, mpremote takes it for a real one
        port.symlink_to(board.until(lambda: re.search(r"port: (\S+)\n", board.console()))[1])
        ways = {"by cable": f"--port={port}", "over the network": f"--board={board.url}"}
        figures["The first, by cable, with nothing compiled yet"] = deploy(ways["by cable"])
        for way, option in ways.items():
            edit(project)
            figures[f"One line, {way}"] = deploy(option)
            figures[f"No change, {way}"] = deploy(option)
    return figures


def panel() -> list[Row]:
    if not (path := shutil.which(os.environ.get("CHROMIUM", "chromium"))):
        raise UserError("install chromium, or set CHROMIUM to the browser's path.")
    with sync_playwright() as playwright, SimulatedBoard(GREENHOUSE) as board:
        board.wait_ready()
        browser = playwright.chromium.launch(executable_path=path)
        return [("The greenhouse", *repeated(lambda: visit(browser, board.port)))]


# By the page's own clock, since Playwright hears of everything late.
NOTE_READINGS = """
window.shown = new Promise((resolve) => new MutationObserver(() => {
  if (document.querySelector("#main:not([hidden]) #tiles .value")) resolve(performance.now());
}).observe(document, {subtree: true, childList: true, attributes: true}));
"""
PAGE_FIGURES = """async () => {
  const shown = await window.shown;
  const paint = await new Promise((resolve) => new PerformanceObserver(
    (list) => resolve(list.getEntries()[0].startTime)).observe({type: "paint", buffered: true}));
  const loaded = performance.getEntries().filter((each) => each.responseEnd <= shown);
  return [paint, shown, loaded.length, loaded.reduce((sum, each) => sum + each.encodedBodySize, 0)];
}"""


def visit(browser: Browser, port: int) -> Figures:
    with browser.new_page() as page:
        page.add_init_script(NOTE_READINGS)
        page.goto(f"http://127.0.0.1:{port}/")
        return tuple(map(round, page.evaluate(PAGE_FIGURES)))


def new_project(scratch: Path) -> Path:
    """What `chipmcp init` makes, with Wi-Fi and one tool, for a user who has no boards yet."""
    os.environ["CHIPMCP_CONFIG_DIR"] = tempfile.mkdtemp(dir=scratch)
    project = Path(tempfile.mkdtemp(dir=scratch))
    (project / "secrets.toml").write_text('wifi_ssid = "Home"\nwifi_password = "correct horse"\n')
    python(*chipmcp("init", "--name=bench", f"--project={project}"))
    edit(project)
    return project


def edit(project: Path) -> None:
    """Give app.py a line that no cache has seen."""
    (project / "app.py").write_text(APP % time.time_ns())


@contextlib.contextmanager
def empty_cache(scratch: Path) -> Iterator[None]:
    """But for MicroPython itself, whose download would time the network."""
    home, installed = Path(tempfile.mkdtemp(dir=scratch)), toolchain.micropython().parents[1]
    (home / "chipmcp").mkdir()
    (home / "chipmcp" / installed.name).symlink_to(installed)
    with patch.dict(os.environ, XDG_CACHE_HOME=str(home)):
        yield


def chipmcp(*arguments: str) -> tuple[str, ...]:
    return "-m", "chipmcp_tools", *arguments


def python(*arguments: object) -> Figures:
    began, cpu = time.monotonic(), ended_cpu_seconds()
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"{' '.join(command[1:])} failed: {done.stderr.strip()}")
    return milliseconds(time.monotonic() - began, ended_cpu_seconds() - cpu)


def ended_cpu_seconds() -> float:
    """Of all the programs that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(pid: int) -> float:
    """Of a running process and of its children, past and present."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    own = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in children)


def milliseconds(*seconds: float) -> Figures:
    return tuple(round(1000 * each) for each in seconds)


def repeated(measure: Callable[[], Figures], runs: int = RUNS) -> Figures:
    return medians([measure() for _ in range(runs)])


def medians(runs: list[Figures]) -> Figures:
    return tuple(map(median_low, zip(*runs)))
