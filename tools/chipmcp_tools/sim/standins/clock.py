"""The world's time, the chip's wall clock, and the skips in which days pass in seconds.

During a skip the device asks for a leap whenever its event loop is idle: see ../onchip/ticks.py.
All its clocks then move on together, and whatever fell due meanwhile runs once. So the device runs
its real code, as if it were woken once a step. The watchdog alone stays on the computer's time.
"""

import asyncio
import calendar
import datetime
import errno
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from chipmcp_tools.errors import UserError
from chipmcp_tools.project.parts.settings import milliseconds
from chipmcp_tools.sim.standins.base import Module, Slow

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board, Event

EPOCH = 946_684_800  # the chip's, in Unix time
NAME_NOT_FOUND = -202
DAY = 86_400
SETTLING_MS = (300, 300, 300)  # follow a long leap, so that sensors finish converting
CLOSE_SECONDS = 60  # after an output comes on, leaps are a second long for this long
LINGER_SECONDS = 0.5
PATIENCE_SECONDS = 20


class Alarm:
    """Calls a function at a time of `Clock.monotonic`."""

    def __init__(self, clock: "Clock", when: float, function: Callable[[], object]) -> None:
        self._clock, self._when, self._function = clock, when, function
        self._wait()

    def cancel(self) -> None:
        self._clock.alarms.pop(self, None)
        self._handle.cancel()

    def follow_leap(self) -> None:
        if self._when <= self._clock.monotonic():
            self._ring()
        else:
            self._handle.cancel()
            self._wait()

    def _wait(self) -> None:
        self._clock.alarms[self] = None
        delay = self._when - self._clock.monotonic()
        self._handle = asyncio.get_running_loop().call_later(delay, self._ring)

    def _ring(self) -> None:
        self.cancel()
        self._function()


class Skip:
    """Chooses the leaps up to `end`. Long ones land on multiples of `step` in the world's time."""

    def __init__(self, end: float, step: float) -> None:
        self.end, self.step = end, step
        self.over: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._settling: list[int] = []

    def next_leap(self, now: float, is_close: bool) -> int | None:
        if self._settling:
            return self._settling.pop()
        if now >= self.end:
            return None
        step = 1 if is_close else self.step
        target = min((now // step + 1) * step, self.end)
        if target - now > 1 or target == self.end:
            self._settling = list(SETTLING_MS)
        return math.ceil((target - now) * 1000)


class Clock:
    def __init__(self, board: "Board") -> None:
        self._board = board
        self._skipped = 0.0
        self._world_offset = time.time() - time.monotonic()
        self._chip_offset = -time.monotonic()
        self._skip: Skip | None = None
        self._at_boot: dict[int | None, float] = {}
        self._close_until = self._linger_until = 0.0
        self.alarms: dict[Alarm, None] = {}  # in the order in which they were set

    def monotonic(self) -> float:
        """Like `time.monotonic`, but it counts the skipped time too."""
        return time.monotonic() + self._skipped

    def world(self) -> float:
        """The true Unix time."""
        return self.monotonic() + self._world_offset

    def call_at(self, when: float, function: Callable[[], object]) -> Alarm:
        return Alarm(self, when, function)

    def set_chip(self, unix: float) -> None:
        self._chip_offset = unix - EPOCH - self.monotonic()

    def chip(self) -> datetime.datetime:
        unix = self.monotonic() + self._chip_offset + EPOCH
        return datetime.datetime.fromtimestamp(unix, datetime.UTC)

    def reset(self, cause: str) -> None:
        if cause in ("power", "button"):
            self.set_chip(EPOCH)
        self._at_boot.clear()
        self._end_skip("the board restarted, which ended the skip.")

    def notice(self, facts: "Event") -> None:
        """An output comes on when it leaves the state that the boot gave it."""
        state = facts.get("level", facts.get("duty"))
        if state is not None and self._at_boot.setdefault(facts.get("pin"), state) != state:
            self._close_until = self.monotonic() + CLOSE_SECONDS

    def linger(self) -> None:
        """Let time pass at its real pace for a moment, since the device talks to a real server."""
        self._linger_until = time.monotonic() + LINGER_SECONDS

    @property
    def is_skipping(self) -> bool:
        return self._skip is not None

    # The controls

    def jump(self, text: str) -> None:
        unix = _instant(text)
        if unix is None:
            raise UserError(f"{text!r} is not a time from 2000 to 2067, like 2027-03-28T00:59:50Z.")
        self._world_offset = unix - self.monotonic()
        self.set_chip(unix)
        self._board.record("clock", unix=unix)

    def black_out(self, span: str) -> None:
        length = _seconds(span)
        if length is None:
            raise UserError(f"{span!r} is not a span like 90m or 3d.")
        self._board.reset("power")
        self._skipped += length
        self.set_chip(EPOCH)

    async def skip(self, span: str, step: str = "1m") -> None:
        if self._board.runtime != "micropython":
            raise UserError("skip needs --runtime micropython.")
        length, stride = _seconds(span), _seconds(step)
        end = _instant(span) if length is None else self.world() + length
        if end is None:
            raise UserError(f"{span!r} is neither a span like 90m or 3d, nor a time in UTC.")
        if stride is None or not 1 <= stride <= 3600:
            raise UserError(f"the step must be from 1s to 1h, not {step!r}.")
        self._skip = skip = Skip(end, stride)
        self._board.interrupt(self)
        while not skip.over.done():
            before = self._skipped, self._linger_until
            await asyncio.wait([skip.over], timeout=PATIENCE_SECONDS)
            if before == (self._skipped, self._linger_until):
                self._end_skip("the device's event loop is never idle, so no time can be skipped.")
        if problem := skip.over.result():
            raise UserError(problem)
        self._board.record("clock", unix=self.world())

    def _end_skip(self, problem: str | None) -> None:
        if self._skip:
            self._skip.over.set_result(problem)
            self._skip = None

    # The device's calls

    def listen(self, handler: object) -> None:
        """The device keeps the handler, and runs it when a skip begins."""

    def seconds(self) -> int:
        return int(self.monotonic() + self._chip_offset)

    def mktime(self, fields: list[int]) -> int:
        return calendar.timegm(tuple(fields)) - EPOCH

    def leap(self) -> int | None:
        """How many ms have passed. 0 means to wait as usual, and None that the skip is over."""
        if not self._skip:
            return None
        if time.monotonic() < self._linger_until:
            return 0
        step = self._skip.next_leap(self.world(), self.monotonic() < self._close_until)
        if step is None:
            self._end_skip(None)
            return None
        self._skipped += step / 1000
        for alarm in list(self.alarms):
            if alarm in self.alarms:
                alarm.follow_leap()
        return step


class Ntptime(Module):
    """The `ntptime` module. It sends no packet."""

    host, timeout = "pool.ntp.org", 1

    def time(self) -> Slow:
        radio = self._board.wifi
        if not radio.connected:
            return Slow(0, OSError(NAME_NOT_FOUND))
        if not radio.time_server:
            return Slow(self.timeout, OSError(errno.ETIMEDOUT))
        return Slow(radio.time_seconds, int(self._board.clock.world()) - EPOCH)

    def settime(self) -> Slow:
        answer = self.time()
        if isinstance(answer.outcome, OSError):
            return answer
        self._board.clock.set_chip(self._board.clock.world())
        self._board.record("ntp")
        return Slow(answer.seconds)


def _instant(text: str) -> float | None:
    """The Unix time of an ISO date and time, which is in UTC unless it says otherwise."""
    try:
        moment = datetime.datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    unix = moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
    return unix if 2000 <= moment.year <= 2067 and unix >= EPOCH else None


def _seconds(text: str) -> float | None:
    days, unit, rest = text.lower().partition("d")
    if unit and days.isdecimal() and len(days) < 5 and not rest:
        return int(days) * DAY
    length = milliseconds(text)
    return None if length is None else length / 1000
