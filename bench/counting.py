"""Counts what a request costs, with valgrind. The counts repeat on a busy machine."""

import contextlib
import re
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.operations import Step
from bench.running import Running, started
from chipmcp_tools.errors import UserError

CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"]
CALLGRIND = [
    "valgrind",
    "--tool=callgrind",
    "--dump-before=unsetenv",
    "--callgrind-out-file=counts",
]
CALLGRIND += ["--trace-syscalls=yes", "--log-file=syscalls", "--dump-line=no", "--vgdb=no"]
_WAIT = re.compile(r"sys_p?poll \( \w+, \d+, (?!0 )")


@dataclass
class Cost:
    instructions: int
    allocated: int  # means nothing while the collector runs
    waits: float
    writes: float


class Meter:
    """Counts one stretch of a run after another."""

    marks = 0

    def __init__(self, served: Running) -> None:
        self.served = served
        self.own: list[int] = []

    def _mark(self) -> int:
        self.marks += 1
        return int(self.served.ask("mark"))

    def _totals(self, step: Step, count: int) -> list[int]:
        before = self._mark()
        for _ in range(count):
            step()
        time.sleep(0.02)  # for the server to see a connection close
        allocated = self._mark() - before
        syscalls = (self.served.folder / "syscalls").read_text().split("sys_recvfrom")[-2]
        instructions = _instructions(self.served.folder / f"counts.{self.marks}")
        return [instructions, allocated, len(_WAIT.findall(syscalls)), syscalls.count("sys_write")]

    def cost(self, step: Step, count: int, collecting: bool = False) -> Cost:
        """For one step, less the probe's own share, from three stretches of `count` steps.

        The server's chores fall in some stretches, so the least is taken, or with collections
        counted, the middle one.
        """
        for _ in range(2):  # loads the code, and fills the caches
            step()
        self.own = self.own or min(self._totals(step, 0) for _ in range(4))
        stretches = []
        for _ in range(3):
            if not collecting:
                self.served.ask("stop_collecting")
            stretches.append(self._totals(step, count))
        totals = sorted(stretches)[collecting]
        instructions, allocated, waits, writes = ((a - b) / count for a, b in zip(totals, self.own))
        return Cost(round(instructions), round(allocated), waits, writes)


def _instructions(counts: Path) -> int:
    return int(re.findall(r"summary: (\d+)", counts.read_text())[0])


def counted(
    files: dict[str, bytes], name: str, transport: str
) -> contextlib.AbstractContextManager[Running]:
    """A run that is counted whole, collections included. Over HTTP it needs no probe."""
    probe = None if transport == "http" else "probe"
    return started(files, name, heap="256k", probe=probe, transport=transport, wrapper=CACHEGRIND)


def instructions_at_exit(served: Running) -> int:
    time.sleep(0.1)  # for the server to finish with the last request
    served.process.terminate()
    served.process.wait()
    return _instructions(served.folder / "counts")


def require_valgrind() -> None:
    if not shutil.which("valgrind"):
        raise UserError(
            "counting instructions needs valgrind: install it with your package manager"
        )


@contextlib.contextmanager
def metered(
    files: dict[str, bytes], name: str, *arguments: str, heap: str, transport: str = "http"
) -> Iterator[Meter]:
    with started(
        files, name, *arguments, heap=heap, probe="probe", transport=transport, wrapper=CALLGRIND
    ) as served:
        yield Meter(served)
