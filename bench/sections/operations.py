"""Every operation through every transport: instructions, bytes, socket waits and writes."""

from bench import dialects
from bench.callers import Caller, Http, Serial, SseOnly, Stdio, WebSocket
from bench.counting import Cost, metered
from bench.operations import OPERATIONS
from bench.report import Report, in_parallel
from bench.running import PROBE, WORKLOAD, compiled

REQUESTS = 5


class HeadFirst(Http):
    """The Python SDK writes a request's head and its body apart, so they may arrive apart."""

    pause = 0.02


WAYS: dict[str, tuple[type[Caller], dialects.Dialect]] = {
    "Python SDK, 2026": (Http, dialects.PYTHON),
    "The same, body late": (HeadFirst, dialects.PYTHON),
    "Python SDK, session": (Http, dialects.PYTHON_SESSION),
    "TypeScript SDK, session": (Http, dialects.TYPESCRIPT),
    "curl": (Http, dialects.CURL),
    "SSE-only": (SseOnly, dialects.PYTHON_SESSION),
    "stdio": (Stdio, dialects.PYTHON_SESSION),
    "WebSocket": (WebSocket, dialects.PYTHON_SESSION),
    "Serial": (Serial, dialects.PYTHON_SESSION),
}


def measure(way: str) -> list[Cost]:
    kind, dialect = WAYS[way]
    files = compiled(WORKLOAD, PROBE)
    with metered(files, "workload", heap="640k", transport=kind.transport) as meter:
        with kind(meter.served, dialect) as caller:
            return [meter.cost(operation(caller), REQUESTS) for operation in OPERATIONS.values()]


def run(report: Report) -> None:
    rows = list(zip(OPERATIONS, zip(*in_parallel(measure, WAYS))))
    for title, cell in (
        ("Thousands of instructions", lambda cost: round(cost.instructions / 1000)),
        ("Bytes allocated", lambda cost: round(cost.allocated, -1)),
        ("Socket waits / writes", lambda cost: f"{cost.waits:.0f} / {cost.writes:.0f}"),
    ):
        report.table(title, ("", *WAYS), [(name, *map(cell, costs)) for name, costs in rows])
