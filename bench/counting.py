"""Counts what a request costs, with valgrind. The counts repeat on a busy machine."""

import contextlib
import re
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass

from bench.operations import Step
from bench.running import Running, started
from chipmcp_tools.errors import UserError

VALGRIND = ["valgrind", "--tool=callgrind", "--dump-before=unsetenv", "--callgrind-out-file=counts"]
VALGRIND += ["--trace-syscalls=yes", "--log-file=syscalls", "--dump-line=no", "--vgdb=no"]
_WAIT = re.compile(r"sys_p?poll \( \w+, \d+, (?!0 )")


@dataclass
class Cost:
    instructions: int
    allocated: int  # means something only once the collector has been stopped
    waits: float
    writes: float


class Meter:
    marks = 0

    def __init__(self, served: Running) -> None:
        self.served = served

    def _mark(self) -> int:
        self.marks += 1
        return int(self.served.ask("mark"))

    def _totals(self, step: Step, count: int) -> list[int]:
        before = self._mark()
        for _ in range(count):
            step()
        time.sleep(0.02)  # for the server to see a connection close
        allocated = self._mark() - before
        counts = (self.served.folder / f"counts.{self.marks}").read_text()
        syscalls = (self.served.folder / "syscalls").read_text().split("sys_recvfrom")[-2]
        instructions = int(re.findall(r"summary: (\d+)", counts)[0])
        return [instructions, allocated, len(_WAIT.findall(syscalls)), syscalls.count("sys_write")]

    def cost(self, step: Step, count: int, collecting: bool = False) -> Cost:
        """The mean for one step, after some to warm up, and less the probe's own share."""
        for _ in range(max(4, count // 5)):
            step()
        if not collecting:
            self.served.ask("stop_collecting")
        probe, total = self._totals(step, 0), self._totals(step, count)
        instructions, allocated, waits, writes = ((a - b) / count for a, b in zip(total, probe))
        return Cost(round(instructions), round(allocated), waits, writes)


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
        files, name, *arguments, heap=heap, probe="probe", transport=transport, wrapper=VALGRIND
    ) as served:
        yield Meter(served)
