"""The running device's state, kept here because the code that works on it comes and goes."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Task
    from typing import Any

    from machine import WDT
    from network import WLAN

    from chipmcp import Server
    from firmware.parts.guards import Output
    from firmware.parts.sensor import Sensor

CONSOLE_BYTES = 1000  # at the end of RTC memory, which `remote` fills

name = ""
server: "Server" = None  # from early in the boot  # pyright: ignore[reportAssignmentType]
safe_mode: "str | None" = None  # the reason
dead_task = ""  # the error of the last background task that died
reset_cause = ""
room = 0  # bytes of the heap that the project left over at boot
fault = ""  # what ended the run before this one, until that has been written down
trial = 0  # the uptime at which a release that is on trial gives up
is_restarting = False  # on purpose, so the end of the main task is no crash
uptime = 0  # seconds, counted by the supervisor: ticks wrap, and NTP moves the clock

tasks: "list[Task[None]]" = []  # run until shutdown; an error in one is a crash
cleanups: "list[tuple[Any, ...]]" = []  # (function, *arguments), run however the firmware ends
# Pageable modules, each with the uptime at which its chore() is due. That returns the seconds until
# its next turn. Unlike a task, one costs no heap in between. Add them during the boot only.
chores: "dict[str, int]" = {}
watchdog: "WDT | None" = None

wlan: "WLAN | None" = None
address: "str | None" = None
url = ""  # with %s for the address
is_listening = False

has_builtin_tools = False  # otherwise the release lacks their package
parts: "dict[str, Output | Sensor]" = {}  # by id
