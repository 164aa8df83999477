"""Outputs, and all that switches them off. `control` switches them on, and is paged.

Three things keep a time limit. The ticker does while a handler holds up the event loop, and the
event loop does while ticks are held up on another thread. If neither can run, the chip's watchdog
resets it just after the limit, and the boot switches everything off.

The path from `check` to a pin allocates nothing, and calls only code that is in this file or in a
driver. Logging and notifying come afterwards, from the event loop.
"""

import time

from machine import WDT
from micropython import const

from firmware import parts, system, ticker
from firmware.parts.part import RECONNECT_MS, Part, holds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from firmware.parts.conditions import Comparison
    from firmware.parts.part import Reading

    Write = Callable[..., Reading]  # takes the tool's arguments, or none for off

_GRACE_MS = const(1500)  # from a limit to the reset: longer than a flash write holds up ticks
_COARSE_MS = const(250)  # the watchdog follows a limit in steps of this
_SUPERVISED_MS = const(30000)  # the supervisor's time-out
_PARKED_MS = const(0x3FFFFFFF)  # twelve days, since a watchdog cannot be stopped
_LONG_AGO_MS = const(72 * 3600_000)  # the longest that any guard counts

outputs: "list[Output]" = []
timed: "list[Output]" = []  # those that have a limit now
# Makes a tick skip its turn. A lock would let another thread in, with callbacks still shut out.
busy = False
_watchdog: "WDT | None" = None  # once its time-out has been changed here
_timeout = 0


class Output(Part):
    condition: "Sequence[Comparison]" = ()  # only_if

    def __init__(self, id: str) -> None:
        super().__init__(id)
        # A tick stores these three, so they exist from the start: a new attribute allocates.
        self.since = 0  # the tick at which it went on, or off
        self.limit = 0  # counts from `since`; 0 while off, or on without a limit
        self.ended = 0  # until it is logged: the limit that switched it off, or -1 for only_if
        self.offs = 0  # how often it was told to go off, which voids an "on" that waits
        if not outputs:
            system.cleanups.append((_shut_down,))
        outputs.append(self)
        self.recover()

    def is_on(self) -> bool:
        reading = self.reading
        return not isinstance(reading, str) and bool(reading.get("on", reading["value"]))

    def off(self) -> None:
        if self.is_on() or isinstance(self.reading, str):
            self.since = time.ticks_ms()
        self.limit = 0
        try:
            self.reading = self.driver()
        except Exception:
            self.reading = "it could not be switched off"

    def recover(self) -> None:
        """Try to bring an output whose state is unknown to off."""
        self.since = time.ticks_ms()
        if self.driver or parts.connecting.connect(self):
            self.off()

    def age(self) -> int:
        """For how long it has been on, or off."""
        return time.ticks_diff(time.ticks_ms(), self.since)

    def expire(self) -> None:
        """Switch off at the last tick before the limit."""
        if self.limit and self.limit - self.age() < ticker.PERIOD_MS:
            self.ended = self.limit
            self.off()

    def step(self, elapsed: int) -> None:
        if self.limit:
            check()
        elif self in timed:
            timed.remove(self)
        elif self.age() > _LONG_AGO_MS:  # before the ticks wrap
            self.since = time.ticks_add(time.ticks_ms(), -_LONG_AGO_MS)
        if isinstance(self.reading, str):
            if self.age() >= (1000 if self.driver else RECONNECT_MS):
                self.recover()
                self.note(not isinstance(self.reading, str))
        elif self.condition and self.is_on() and not holds(self.condition):
            self.off()
            self.ended = -1
        if self.ended:
            parts.control.log_end(self)
        Part.step(self, elapsed)


def check() -> None:
    global busy
    if not busy:
        try:
            busy = True
            _expire_all()
            set_watchdog()
        finally:
            busy = False


def _expire_all() -> None:
    # Apart from `check`, because a frame of more than 11 words is put on the heap.
    for output in timed:
        output.expire()


def _wanted_timeout(timeout: int) -> int:
    """The usual time-out, or one that ends just after the nearest limit."""
    for output in timed:
        if output.limit:
            timeout = min(_just_after(output.limit - output.age()), timeout)
    return timeout


def _just_after(left: int) -> int:
    return max(left, 0) // _COARSE_MS * _COARSE_MS + _GRACE_MS


def set_watchdog() -> None:
    """It follows the limit rather than the ticks, so that a pause before then costs no reset."""
    global _watchdog, _timeout
    usual = _SUPERVISED_MS if system.watchdog else _PARKED_MS
    timeout = _wanted_timeout(usual)
    if timeout != (_timeout or usual):
        _watchdog = WDT(timeout=timeout)
        _timeout = timeout
    elif _watchdog and not system.watchdog:
        _watchdog.feed()  # nobody else does


def _shut_down() -> None:
    """Switch every output off, and leave the watchdog harmless."""
    global busy
    busy = True  # for good: the ticker runs on
    for output in outputs:
        output.off()
    if _watchdog:
        WDT(timeout=_PARKED_MS)
