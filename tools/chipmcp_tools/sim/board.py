"""The hardware, which outlives each run of the device's program."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any

from chipmcp_tools.project.chips import CHIPS
from chipmcp_tools.sim.devices.base import Chip, Device
from chipmcp_tools.sim.standins.chips import PERIPHERALS
from chipmcp_tools.sim.standins.clock import Alarm, Clock
from chipmcp_tools.sim.standins.i2c import Target
from chipmcp_tools.sim.standins.memory import NetworkMemory
from chipmcp_tools.sim.standins.pin import Wire
from chipmcp_tools.sim.standins.ssd1306 import Ssd1306
from chipmcp_tools.sim.standins.timers import Watchdog
from chipmcp_tools.sim.standins.uart import Receiver
from chipmcp_tools.sim.standins.wifi import Wifi

Event = dict[str, Any]
SCHEDULER_DEPTH = 8


class Board:
    def __init__(
        self, chip: str, runtime: str, join_seconds: float, on_event: Callable[[Event], None]
    ) -> None:
        self.chip, self.peripherals, self.runtime = CHIPS[chip], PERIPHERALS[chip], runtime
        self._on_event = on_event
        self._latest: dict[Hashable, Event] = {}

        self.clock = Clock(self)
        self.wires = {number: Wire(self, number) for number in self.chip.gpios}
        self.devices: dict[str, Device] = {}  # by the id of their part
        self.i2c: dict[int, Target] = {}  # the chips that are no part's, such as the screen
        self.spi_answers = bytearray()
        self.uarts: dict[int, Receiver] = {}  # those that are open
        self.wifi = Wifi(self, join_seconds)
        self.watchdog = Watchdog(self)
        self.alarms: dict[Hashable, Alarm] = {}
        self.pwm_timers: set[int] = set()  # the frequency of each that is taken
        self.network_memory = NetworkMemory()
        self.unique_id = bytes(6)
        self.chip_celsius = 42.0
        self.is_adc_calibrated = True
        self.rtc_memory = b""
        self.reset_cause = "power"

        self.irq_enabled = True
        self.callbacks_on_threads = False
        self.interrupts: deque[Any] = deque()
        self.interrupted = asyncio.Event()
        self.on_reset: Callable[[str], None] = lambda cause: None

    def record(self, kind: str, **facts: Any) -> None:
        self._on_event({"t": self.clock.monotonic(), "kind": kind, **facts})
        self.clock.notice(facts)

    def record_change(self, kind: str, **facts: Any) -> None:
        """Record the state of an output, unless it is as it was."""
        key = kind, facts.get("pin")
        if self._latest.get(key) != facts:
            self._latest[key] = facts
            self.record(kind, **facts)

    def i2c_targets(self) -> list[tuple[int, Target]]:
        """The chips that are plugged in, each with its address."""
        chips = (device for device in self.devices.values() if isinstance(device, Chip))
        plugged = [(chip.settings["address"], chip) for chip in chips if chip.fault != "absent"]
        return [*self.i2c.items(), *plugged]

    def interrupt(self, source: Any) -> None:
        if len(self.interrupts) < SCHEDULER_DEPTH:  # like the chip, lose the rest
            self.interrupts.append(source)
        self.interrupted.set()

    def withdraw(self, source: Any) -> None:
        """Forget an interrupt that the device has yet to hear of."""
        others = [
            waiting
            for waiting in self.interrupts
            if getattr(waiting, "_identity", None) != source._identity
        ]
        self.interrupts = deque(others)

    def reset(self, cause: str) -> None:
        """Stop the program where it stands, and clear what this kind of reset clears."""
        self.on_reset(cause)
        self.reset_cause = cause
        self.clock.reset(cause)
        while self.alarms:
            self.alarms.popitem()[1].cancel()
        for wire in self.wires.values():
            wire.reset(soft=cause == "soft")
        self.pwm_timers.clear()
        self.uarts.clear()
        self.network_memory.reset()
        self.interrupts.clear()
        self.irq_enabled = True
        if cause != "soft":
            self.watchdog.restart(0)
            self.wifi.reset()
        if cause in ("power", "button", "saved"):  # the last two switch only the chip off
            self.rtc_memory = b""
        if cause == "power":
            for target in self.i2c.values():
                if isinstance(target, Ssd1306):
                    target.power_up()
            for device in self.devices.values():
                device.power_up()
        self._latest.clear()
