"""Instructions and bytes for a request to ten tools, beside the targets and a Microdot route."""

from dataclasses import dataclass

from bench import dialects
from bench.callers import Caller, Http, Stdio, WebSocket
from bench.counting import metered
from bench.operations import Operation, list_tools, set_level
from bench.report import Report, in_parallel, thousands
from bench.running import PROBE, TEN_TOOLS, compiled, microdot_route

REQUESTS = 300


@dataclass(frozen=True)
class Case:
    name: str
    target: int
    dialect: dialects.Dialect = dialects.REFERENCE
    operation: Operation = set_level
    caller: type[Caller] = Http
    figure: str = "instructions"


OVER_HTTP = (
    Case("Call", 200_000),
    Case("Call under 2026-07-28", 260_000, dialects.REFERENCE_2026),
    Case("Call on a new connection", 500_000, dialects.REFERENCE_RECONNECTING),
    Case("List", 190_000, operation=list_tools),
)
CASES = (
    *OVER_HTTP,
    Case("Call over stdio", 250_000, caller=Stdio),
    Case("Call over WebSocket", 250_000, caller=WebSocket),
    Case("Bytes allocated by a call", 3000, figure="allocated"),
)


def measure(case: Case, name: str = "ten_tools") -> int:
    files = compiled(TEN_TOOLS, PROBE) | microdot_route()
    collecting = case.figure == "instructions"
    heap = "256k" if collecting else "8M"
    with metered(files, name, heap=heap, transport=case.caller.transport) as meter:
        with case.caller(meter.served, case.dialect) as caller:
            cost = meter.cost(case.operation(caller), REQUESTS if collecting else 50, collecting)
    return thousands(cost.instructions) if collecting else cost.allocated


def run(report: Report) -> None:
    ours = in_parallel(measure, CASES)
    theirs = in_parallel(
        lambda case: case.caller is Http and measure(case, "microdot_route"), CASES
    )
    rows = [
        (case.name, other or "", own, case.target, report.verdict(case.name, own <= case.target))
        for case, own, other in zip(CASES, ours, theirs)
    ]
    report.table("Targets", ("Per request", "Microdot route", "chipmcp", "Target", ""), rows)
