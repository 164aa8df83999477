"""Waits for a good moment to interrupt the device.

The unix port raises KeyboardInterrupt straight from its signal handler, even amid a garbage
collection, which ruins the heap. A chip waits for the next bytecode. So Ctrl-C is held back until
the process sleeps.
"""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

PATIENCE_SECONDS = 2.0
SAMPLES = 3


async def wait_until_idle(pid: int, calls: Callable[[], int]) -> None:
    """`calls` counts the device's requests: waiting for a reply is not being idle."""
    deadline, asleep, seen = time.monotonic() + PATIENCE_SECONDS, 0, calls()
    while asleep < SAMPLES and time.monotonic() < deadline:
        await asyncio.sleep(0.002)
        asleep = asleep + 1 if calls() == seen and _sleeping(pid) else 0
        seen = calls()


def _sleeping(pid: int) -> bool:
    """True, too, where there is no /proc to ask."""
    try:
        threads = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/stat")]
    except OSError:
        return True
    return all(status.rpartition(") ")[2].startswith("S") for status in threads)
