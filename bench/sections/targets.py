"""Instructions and bytes for a request to ten tools, beside the targets and a Microdot route."""

from dataclasses import dataclass

from bench import dialects
from bench.callers import Caller, Http, Stdio, WebSocket
from bench.counting import counted, instructions_at_exit, metered
from bench.operations import Operation, list_tools, set_level
from bench.report import Report, in_parallel
from bench.running import PROBE, TEN_TOOLS, compiled, microdot_route

FEW, MANY = 60, 360


@dataclass(frozen=True)
class Case:
    name: str
    target: int
    dialect: dialects.Dialect = dialects.REFERENCE
    operation: Operation = set_level
    caller: type[Caller] = Http


OVER_HTTP = (
    Case("Call", 200_000),
    Case("Call under 2026-07-28", 260_000, dialects.REFERENCE_2026),
    Case("Call on a new connection", 500_000, dialects.REFERENCE_RECONNECTING),
    Case("List", 190_000, operation=list_tools),
)
BYTES = Case("Bytes allocated by a call", 3000)
CASES = (
    *OVER_HTTP,
    Case("Call over stdio", 250_000, caller=Stdio),
    Case("Call over WebSocket", 250_000, caller=WebSocket),
    BYTES,
)


def measure(case: Case, name: str = "ten_tools") -> int:
    files, transport = compiled(TEN_TOOLS, PROBE) | microdot_route(), case.caller.transport
    if case is BYTES:
        with metered(files, name, heap="8M") as meter, Http(meter.served, case.dialect) as caller:
            return meter.cost(case.operation(caller), 20).allocated

    def total(count: int) -> int:
        with counted(files, name, transport) as served:
            with case.caller(served, case.dialect) as caller:
                step = case.operation(caller)
                for _ in range(count):
                    step()
                return instructions_at_exit(served)

    return round((total(MANY) - total(FEW)) / (MANY - FEW) / 100) * 100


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
