"""The `machine` module."""

import calendar
from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.standins import adc, counting, i2c, pin, pwm, spi, timers, uart
from chipmcp_tools.sim.standins.base import ABSENT, Module, Slow, StandIn, buffer, integer

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

RESET_CAUSES: dict[str, int] = dict.fromkeys(("power", "button", "saved", "brownout"), 1)
RESET_CAUSES |= {"hard": 2, "watchdog": 3, "soft": 5}


class RTC(StandIn):
    def __init__(self, board: "Board", /) -> None:
        super().__init__(board, 0)

    def memory(self, data: Any = ABSENT, /) -> bytes | None:
        if data is ABSENT:
            return self._board.rtc_memory
        if len(buffer(data)) > 2048:
            raise ValueError("buffer too long")
        self._board.rtc_memory = bytes(buffer(data))
        return None

    def datetime(self, fields: Any = ABSENT, /) -> tuple[int, ...] | None:
        if fields is not ABSENT:
            self._board.clock.set_chip(calendar.timegm((*fields[:3], *fields[4:7])))
            return None
        now = self._board.clock.chip()
        return (*now.timetuple()[:3], now.weekday(), *now.timetuple()[3:6], now.microsecond)


class Machine(Module):
    ADC, I2C, SoftI2C, Pin, PWM = adc.ADC, i2c.I2C, i2c.SoftI2C, pin.Pin, pwm.PWM
    RTC, Timer, WDT = RTC, timers.Timer, timers.WDT
    PWRON_RESET, HARD_RESET, WDT_RESET, DEEPSLEEP_RESET, SOFT_RESET = range(1, 6)
    _quick = ("reset", "disable_irq", "enable_irq")
    _mhz = 160

    def __getattr__(self, name: str) -> type:
        """The rarer classes, which take a little of the device's heap once they are asked for."""
        rare = {"SPI": spi.SPI, "SoftSPI": spi.SoftSPI, "UART": uart.UART}
        if self._board.chip.pulse_counters:
            rare |= {"Counter": counting.Counter, "Encoder": counting.Encoder}
        if name not in rare:
            raise AttributeError(f"'module' object has no attribute '{name}'")
        return rare[name]

    def time_pulse_us(self, source: Any, level: Any, timeout_us: Any = 1_000_000, /) -> Slow:
        wire = pin.wire_of(self._board, source)
        length, wire.next_pulse_us = wire.next_pulse_us or wire.pulse_us, 0
        if 0 < length <= integer(timeout_us):
            return Slow(length / 1e6, length, holds_callbacks=True)
        has_begun = length or wire.level == bool(level)
        return Slow(integer(timeout_us) / 1e6, -1 if has_begun else -2, holds_callbacks=True)

    def reset(self) -> None:
        self._board.reset("hard")

    def soft_reset(self) -> SystemExit:
        return SystemExit()  # raised on the device, like every exception that is returned

    def reset_cause(self) -> int:
        return RESET_CAUSES[self._board.reset_cause]

    def unique_id(self) -> bytes:
        return self._board.unique_id

    def freq(self, hertz: Any = ABSENT, /) -> int | None:
        if hertz is ABSENT:
            return self._mhz * 1_000_000
        allowed = [mhz for mhz in (20, 40, 80, 160, 240) if mhz <= self._board.peripherals.top_mhz]
        if integer(hertz) // 1_000_000 not in allowed:
            raise ValueError("frequency must be " + ", ".join(f"{mhz}MHz" for mhz in allowed))
        self._mhz = hertz // 1_000_000
        return None

    def idle(self) -> None:
        """Returns at once, as on a chip that has nothing else to do."""

    def disable_irq(self) -> int:
        state, self._board.irq_enabled = self._board.irq_enabled, False
        return int(state)

    def enable_irq(self, state: Any, /) -> None:
        self._board.irq_enabled = bool(integer(state))
