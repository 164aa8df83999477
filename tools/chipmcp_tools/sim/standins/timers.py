"""`machine.Timer` and `machine.WDT`. They tick here, whatever the device is busy with."""

import asyncio
from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.standins.base import Callback, StandIn, integer

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board


class Timer(StandIn):
    ONE_SHOT, PERIODIC = 0, 1
    _quick = ("deinit",)

    def __init__(self, board: "Board", id: Any = -1, /, **kwargs: Any) -> None:
        count = board.peripherals.timers
        if integer(id) >= count:
            raise ValueError(f"Timer({id}) doesn't exist, there are only {count} hardware timers")
        super().__init__(board, id if id >= 0 else object())  # a negative id is a new virtual one
        if kwargs:
            self.init(**kwargs)

    def init(
        self,
        *,
        mode: Any = PERIODIC,
        callback: Any = None,
        period: Any = 2**31 - 1,
        tick_hz: Any = 1000,
        freq: Any = None,
        hard: Any = False,
    ) -> None:
        self.deinit()
        if hard:
            raise ValueError("hard Timers are not implemented")
        seconds = integer(period) % 2**64 / integer(tick_hz) if freq is None else 1 / freq
        if seconds < 1e-7:
            raise ValueError("Timer period is too short for this timer")
        if isinstance(callback, Callback):
            repeat = seconds if integer(mode) else None
            self._arm(self._board.clock.monotonic() + seconds, repeat)

    def deinit(self) -> None:
        if alarm := self._board.alarms.pop(self._identity, None):
            alarm.cancel()
        self._board.withdraw(self)

    def _arm(self, when: float, repeat: float | None) -> None:
        alarm = self._board.clock.call_at(when, lambda: self._ring(when, repeat))
        self._board.alarms[self._identity] = alarm

    def _ring(self, when: float, repeat: float | None) -> None:
        self.deinit()
        self._board.interrupt(self)
        if repeat:
            self._arm(max(when + repeat, self._board.clock.monotonic() + 0.001), repeat)


class Watchdog:
    """Once started it cannot be stopped, and a soft reset leaves it running."""

    def __init__(self, board: "Board") -> None:
        self.speed = 1.0
        self.timeout_ms = 0
        self._board = board
        self._alarm: asyncio.TimerHandle | None = None

    def restart(self, timeout_ms: int) -> None:
        self.timeout_ms = timeout_ms
        if self._alarm:
            self._alarm.cancel()
        if timeout_ms:
            seconds = timeout_ms / 1000 / self.speed
            loop = asyncio.get_running_loop()
            self._alarm = loop.call_later(seconds, self._board.reset, "watchdog")


class WDT(StandIn):
    """What the device's `machine.WDT` starts and returns."""

    _quick = ("feed",)

    def _start(self, timeout: Any) -> None:
        if integer(timeout) <= 0:
            raise ValueError("WDT timeout too short")
        self._board.watchdog.restart(timeout)

    def feed(self) -> None:
        self._board.watchdog.restart(self._board.watchdog.timeout_ms)
