"""Ends the firmware: for good after Ctrl-C, and for a restart after a crash."""

import asyncio
import time

from firmware import faults, say, supervisor, system


def stop() -> None:
    faults.remember(0)
    _shut_down()
    say("stopped")


def crash(error: BaseException) -> None:
    from chipmcp.base.port import print_exception

    if system.is_restarting:
        faults.remember(0)
        system.safe_mode = None
    elif isinstance(error, supervisor.SetupError):
        faults.remember(faults.CRASH_LIMIT, str(error))
    else:
        faults.remember(faults.recall()[0], faults.describe(error))
        print_exception(error)
    if system.trial and (reason := faults.recall()[1]):
        faults.remember(0, reason)  # the release that comes back is not to blame
        say("the trial failed: " + reason)
    _shut_down()
    say("restarting")
    time.sleep(10 if system.safe_mode else 0.1)


def _shut_down() -> None:
    try:
        supervisor.loop.run_until_complete(_cancel_tasks())
    finally:
        for cleanup in system.cleanups:
            cleanup[0](*cleanup[1:])


async def _cancel_tasks() -> None:
    """Give the transports a second to close their sockets and run the shutdown hooks."""
    for task in system.tasks:
        task.cancel()
    for _ in range(50):
        if not all(task.done() for task in system.tasks):
            await asyncio.sleep(0.02)
