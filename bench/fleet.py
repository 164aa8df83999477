"""Puts many boards on a broker."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.mosquitto import Mosquitto
from chipmcp_tools.program import HEAP, Running, serving

CROWD = Path(__file__).parent / "programs/crowd.py"


@contextlib.contextmanager
def crowd(
    broker: Mosquitto,
    names: Sequence[str],
    runtime: str = "cpython",
    heap: str = HEAP,
    wrapper: Sequence[str] = (),
) -> Iterator[Running]:
    """One process with all of these boards, once each is present. The first also serves HTTP."""
    urls = map(broker.board_url, names)
    with serving(CROWD, *urls, runtime=runtime, heap=heap, wrapper=wrapper) as running:
        deadline = time.monotonic() + 120
        while running.console().count(": connected") < len(names):
            if time.monotonic() > deadline:
                raise TimeoutError(f"the boards did not connect: {running.console()[-500:]}")
            time.sleep(0.05)
        yield running
