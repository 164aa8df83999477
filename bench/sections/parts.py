"""The heap and the cost of a call with 1, 8 and 24 parts, and whether three clients are served."""

import re
import tempfile
import time
from pathlib import Path
from statistics import median

from bench import dialects
from bench.callers import Http
from bench.odometer import Odometer
from bench.operations import Step, call
from bench.report import Report, in_parallel, thousands
from bench.running import PROGRAMS, TOKEN
from bench.simulator import simulator
from chipmcp_tools.client import ERAS, LINK_ERRORS, Address, Client
from chipmcp_tools.errors import UserError

COUNTS = (1, 8, 24)
ROOMY = "--heap=256k"
STRETCH_SECONDS = 4  # an idle board collects its garbage this often
STRETCHES = 5
CALLS = 20  # in a stretch
MOST_GROWTH = 1.1


def device(count: int) -> str:
    head, heading, lines = (PROGRAMS / "many_parts.toml").read_text().partition("[parts]\n")
    return head + heading + "\n".join(lines.splitlines()[:count])


def switches(count: int) -> str:
    """For the meter, since a simulated sensor costs far more instructions than its driver does."""
    pins = [1, 2, *range(4, 19), 21, 33, 34, 38, 41, 42, 47]
    ids = ["light", *(f"switch_{pin}" for pin in pins[1:count])]
    lines = [f'{id} = {{ type = "switch", pin = {pin} }}' for id, pin in zip(ids, pins)]
    return "\n".join(['chip = "esp32s3"', "builtin_tools = false", "[parts]", *lines])


def need(count: int) -> int:
    with simulator(TOKEN, ROOMY, wired=False, toml=device(count)) as board:
        return int(re.findall(r"the project needs (\d+)", board.console())[0])


def use(client: Client, turns: int = 6) -> None:
    with client:
        for _ in range(turns):
            names = [tool["name"] for tool in client.listing("tools/list", "tools")]
            readings = client.call("self.get_readings")["structuredContent"]
            assert not [reading for reading in readings.values() if "error" in reading]
            for id in readings:
                assert f"{id}_read" in names
                assert client.call(f"{id}_read")["structuredContent"]["uri"].endswith(id)
            assert not client.call("light_set", on=True).get("isError")
            assert client.read_json("device://sensors/light") and client.read_json("device://log")


def serves(count: int) -> bool:
    """In the simulator's default heap, which stands for a plain ESP32's."""
    try:
        with simulator(TOKEN, wired=False, toml=device(count)) as board:
            clients = [Client(Address(board.port), token=TOKEN).in_era(era) for era in ERAS]
            in_parallel(use, clients)
            return not re.search("Error|NO GAP|safe mode", board.console())
    except (AssertionError, KeyError, UserError, *LINK_ERRORS):
        return False


def own_cost(odometer: Odometer, steps: list[Step]) -> int:
    """The lowest tenth of many calls has neither idle work nor a collection in it."""
    counts = []
    for step in steps * CALLS:
        before = odometer.once_asleep()
        step()
        counts.append(odometer.once_asleep() - before)
        time.sleep(0.1)
    return thousands(sorted(counts)[len(counts) // 10])


def costs(count: int) -> tuple[int, int, int, int]:
    """Instructions of a call alone, in all, and of an idle second. Then a call's flash reads."""
    dialect = dialects.PYTHON_SESSION
    with tempfile.TemporaryDirectory() as place:
        odometer = Odometer(Path(place))
        options = ROOMY, "--under", odometer.command
        with (
            simulator(dialect.token, *options, wired=False, toml=switches(count)) as board,
            Http(board, dialect) as caller,
        ):
            steps = [call("light_set", "value", on=on)(caller) for on in (True, False)]
            read = call("light_read", "value")(caller)
            read()
            time.sleep(STRETCH_SECONDS)
            before = odometer.loads()
            read()
            loads = odometer.loads() - before
            own = own_cost(odometer, steps)

            due, stretches = time.monotonic() + STRETCH_SECONDS, []
            steps[0]()
            start = odometer.smoothed(until=due)
            for calls in (0, CALLS) * STRETCHES:
                for turn in range(calls):
                    steps[turn % 2]()
                due += STRETCH_SECONDS
                end = odometer.smoothed(until=due)
                stretches.append(end - start)
                start = end
    idle, busy = median(stretches[::2]), median(stretches[1::2])
    in_all = thousands(round((busy - idle) / CALLS))
    return own, in_all, thousands(round(idle / STRETCH_SECONDS)), loads


def run(report: Report) -> None:
    needs, measured = in_parallel(need, COUNTS), [costs(count) for count in COUNTS]
    own, calls, idle, loads = zip(*measured)
    served = [report.verdict(f"{count} parts, three clients", serves(count)) for count in COUNTS]

    def is_flat(name: str, counts: tuple[int, ...]) -> str:
        return report.verdict(f"{name}, with more parts", max(counts) <= MOST_GROWTH * counts[0])

    rows = [
        ("Bytes of heap that the project needs", *needs, ""),
        ("Three clients are served in a plain ESP32's heap", *served, ""),
        ("Instructions to switch an output", *own, is_flat("A call's own cost", own)),
        ("The same, with collections and later work", *calls, is_flat("A call in all", calls)),
        ("Flash reads of a call that is repeated after a pause", *loads, ""),
        ("Instructions in an idle second", *idle, ""),
    ]
    report.table("Parts", ("Parts", *map(str, COUNTS), ""), rows)
