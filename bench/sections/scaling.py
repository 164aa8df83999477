"""Whether cost grows faster than the job, and whether large results fit a small heap."""

import base64
import random

from bench import dialects
from bench.callers import Http
from bench.counting import metered
from bench.operations import Operation, call, list_tools, set_level
from bench.report import Report, in_parallel, thousands
from bench.running import PROBE, PROGRAMS, TOKEN, WORKLOAD, compiled, started
from soak.client import Client

OWN_TOOLS = 13  # the workload's, besides those that are asked for
KILOBYTE = {
    "plain text": "x" * 1000,
    "text with escapes and accents": "a café\n" * 77,
    "numbers": [123] * 250,
}


def instructions(tools: int, *operations: Operation) -> list[int]:
    files = compiled(WORKLOAD, PROBE)
    with metered(files, "workload", str(tools - OWN_TOOLS), heap="8M") as meter:
        with Http(meter.served, dialects.REFERENCE) as caller:
            assert len(caller.ask("tools/list")["result"]["tools"]) == tools
            costs = [meter.cost(operation(caller), 10) for operation in operations]
    return [thousands(cost.instructions) for cost in costs]


def at_scale(factor: int) -> list[int]:
    large = [
        call("string" if type(value) is str else "array", value=value * factor)
        for value in KILOBYTE.values()
    ]
    return instructions(OWN_TOOLS * factor, set_level, list_tools) + instructions(OWN_TOOLS, *large)


def large_results() -> dict[str, bool]:
    """Whether each arrives whole, three times running."""
    dice = random.Random(1)
    data = {"file": dice.randbytes(200 * 1024), "image": dice.randbytes(60 * 1024)}
    whole = dict.fromkeys(data, False)
    with started(compiled(PROGRAMS / "media.py") | data, "media", heap="160k") as served:
        for name, method, params, member, field in (
            ("file", "resources/read", {"uri": "bench://file"}, "contents", "blob"),
            ("image", "tools/call", {"name": "photo"}, "content", "data"),
        ):
            with Client(served.port, TOKEN, "modern") as client:
                try:
                    got = [client.result(method, **params)[member][0][field] for _ in range(3)]
                except (AssertionError, KeyError, OSError):
                    continue
            whole[name] = got == [base64.b64encode(data[name]).decode()] * 3
    return whole


def run(report: Report) -> None:
    tools = f"{OWN_TOOLS} and {OWN_TOOLS * 10} tools"
    limits = {f"Call, {tools}": 1.1, f"List, {tools}": 10}
    limits |= {f"1 KB and 10 KB of {name}": 11 for name in KILOBYTE}
    rows = []
    for (name, limit), small, large in zip(limits.items(), *in_parallel(at_scale, (1, 10))):
        ratio = large / small
        rows.append(
            (name, small, large, f"{ratio:.1f}", limit, report.verdict(name, ratio <= limit))
        )
    report.table("Scaling", ("Instructions", "Small", "Large", "Ratio", "At most", ""), rows)

    names = {"file": "A 200 KB file as a resource", "image": "A 60 KB image in RAM as a result"}
    rows = [(names[key], report.verdict(names[key], met)) for key, met in large_results().items()]
    report.table("Large results", ("Served whole in 160k", ""), rows)
