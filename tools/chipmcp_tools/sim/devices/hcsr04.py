"""An HC-SR04, which answers a pulse on its trigger with one as long as the sound's round trip."""

from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.devices.base import Device

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

US_PER_CM = 58
NO_ECHO_US = 38_000


class Hcsr04(Device):
    keys = ("trigger", "echo")
    quantities = {"CM": 50}

    def __init__(self, board: "Board", settings: dict[str, Any]) -> None:
        super().__init__(board, settings)
        self._trigger, self._echo = (board.wires[settings[key]] for key in self.keys)
        self._trigger.listener = self._listen

    def detach(self) -> None:
        self._trigger.listener = None

    def _listen(self) -> None:
        if not self._trigger.level and not self.fault:
            self._echo.next_pulse_us = min(max(round(self.values[0] * US_PER_CM), 1), NO_ECHO_US)
