"""CPU time for a request to ten tools, beside a Microdot route and the official SDK's server."""

import contextlib
import statistics
from pathlib import Path

from bench.callers import Http
from bench.operations import Step
from bench.report import Report
from bench.running import HERE, TEN_TOOLS, compiled, microdot_route, started
from bench.sections.targets import OVER_HTTP
from chipmcp_tools import program

ROUNDS, REQUESTS = 7, 150


def nanoseconds(served: program.Running) -> int:
    threads = Path(f"/proc/{served.process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads)


def microseconds(served: program.Running, step: Step) -> float:
    before = nanoseconds(served)
    for _ in range(REQUESTS):
        step()
    return (nanoseconds(served) - before) / REQUESTS / 1000


def run(report: Report) -> None:
    files, rows = compiled(TEN_TOOLS) | microdot_route(), []
    with contextlib.ExitStack() as stack:
        servers = {
            "chipmcp": started(files, "ten_tools", heap="256k"),
            "Microdot route": started(files, "microdot_route", heap="256k"),
            "Official SDK, on CPython": program.serving(HERE / "sdk_server.py", runtime="cpython"),
        }
        running = [stack.enter_context(server) for server in servers.values()]
        for case in OVER_HTTP:
            rounds = []
            for _ in range(ROUNDS):  # in turn, so that all three meet the same load
                rounds.append([])
                for served in running:
                    with Http(served, case.dialect) as caller:
                        rounds[-1].append(microseconds(served, case.operation(caller)))
            rows.append((case.name, *(round(statistics.median(each)) for each in zip(*rounds))))
    report.table("Microseconds of CPU", ("Per request", *servers), rows)
