"""What has gone wrong: in a task, in the network, or in the runs before this one.

The count of short-lived boots and the last error are kept in RTC memory, which outlasts a reset,
costs no flash wear, and is forgotten at power-on. This file also runs before the library is loaded.
"""

import machine

import firmware
from firmware import STATUS_URI, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PAGEABLE = True

CRASH_LIMIT = 3
_STARVED_SECONDS = 10  # for which the network may lack memory before the board restarts


def describe(error: BaseException) -> str:
    return ("%s: %s" % (type(error).__name__, error))[:160]


def of_set_up(what: str, error: BaseException) -> Exception:
    """Print why the user's app or parts did not load, and return what to raise."""
    from chipmcp.base.port import print_exception

    print_exception(error)
    return firmware.supervisor.SetupError("%s failed: %s" % (what, describe(error)))


def remember(boots: int, error: str = "") -> None:
    console = machine.RTC().memory()[-system.CONSOLE_BYTES :]
    if len(console) < system.CONSOLE_BYTES or console[0]:
        console = b""
    machine.RTC().memory(b"chipmcp%d%s" % (boots, error.encode()) + console)


def recall() -> "tuple[int, str]":
    memory = machine.RTC().memory().partition(b"\0")[0]
    try:
        return (int(memory[7:8]), memory[8:].decode()) if memory[:7] == b"chipmcp" else (0, "")
    except ValueError:  # a brownout may leave it garbled
        return 0, ""


def report(message: str, error: "BaseException | None", task: "Any" = None) -> None:
    """Print an error that nobody awaits. asyncio would not name the library's files."""
    say(message)
    if error:
        from chipmcp.base.port import print_exception

        print_exception(error)
        if system.server and task not in system.tasks:  # those end in a restart
            _note_dead_task(describe(error))


def _note_dead_task(error: str) -> None:
    from firmware import action_log

    for secret in action_log.secrets:
        error = error.replace(secret.decode(), "***")
    system.dead_task = error
    action_log.record("device", "a background task died", error, True)
    system.server.resource_updated(STATUS_URI)


def watch_network(seconds: int) -> int:
    """The last defence, since a starved network only falls silent. Counts the seconds of it."""
    from chipmcp.base import memory

    if not memory.is_starved():
        say("memory: the network has recovered")
        return 0
    if not seconds:
        say("memory: the network has only %d bytes left, so letting go" % memory.network()[0])
    if seconds >= _STARVED_SECONDS:
        raise MemoryError("the network ran out of memory")
    memory.release()
    return seconds + 1
