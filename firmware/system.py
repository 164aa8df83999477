"""The running device's state, kept here because the code that works on it comes and goes."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

name = ""
server: "Any" = None
safe_mode: "str | None" = None  # the reason
uptime = 0  # seconds, counted by the supervisor: ticks wrap, and NTP moves the clock

wlan: "Any" = None
address: "str | None" = None
url = ""  # with %s for the address; empty until the port is open
clock_due = 0  # the uptime at which to ask NTP

state: "dict[str, Any]" = {}  # the settings; empty when the built-in tools are left out
path: "str | None" = None  # where they are saved; None when that file must be left alone
save_due: "tuple[int, int] | None" = None  # the uptimes after a pause, and at the latest

outputs: "dict[str, Any]" = {}  # the hardware, by its key in [pins]
not_connected: "list[str]" = []
parts: "dict[str, Any]" = {}  # by id, filled by firmware.parts


def silence(timer: "Any" = None) -> None:
    """End a tone. A timer calls this, so it cannot wait for an overlay."""
    outputs["speaker"][0].duty_u16(0)
