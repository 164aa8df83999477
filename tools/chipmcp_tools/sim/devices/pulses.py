"""What the board counts: a meter that gives pulses, and a rotary encoder."""

from collections import deque
from typing import TYPE_CHECKING, Any

from chipmcp_tools.errors import UserError
from chipmcp_tools.sim.devices.base import Device
from chipmcp_tools.sim.standins.clock import Alarm
from chipmcp_tools.sim.standins.pin import Wire

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

EDGE_SECONDS = 0.01  # a pace that a pin's callback can follow, through the simulator's link
MOST_EDGES = 100_000


class Contacts(Device):
    """Edges come at once for a hardware counter, and one by one for a callback."""

    def __init__(self, board: "Board", settings: dict[str, Any]) -> None:
        super().__init__(board, settings)
        self._waiting: deque[Wire] = deque()
        self._gap = max(EDGE_SECONDS, settings.get("debounce", 0) / 500)

    def detach(self) -> None:
        self._waiting.clear()

    def flip(self, wire: Wire) -> None:
        if not self.fault:
            wire.change(pressed=not wire.pressed)

    def play(self, cycle: list[Wire], times: int) -> None:
        if len(cycle) * times > MOST_EDGES:
            raise UserError(f"give at most {MOST_EDGES // len(cycle)} at a time.")
        was_idle = not self._waiting
        self._waiting.extend(cycle * times)
        if was_idle:
            self._go_on()

    def _go_on(self) -> None:
        while self._waiting:
            wire = self._waiting[0]
            self.flip(wire)
            if wire.trigger:
                self.board.clock.call_at(self.board.clock.monotonic() + self._gap, self._rested)
                return
            self._waiting.popleft()

    def _rested(self) -> None:
        if self._waiting:
            self._waiting.popleft()
            self._go_on()


class Meter(Contacts):
    keys = ("pin",)
    quantities = {"HERTZ": 0}
    _alarm: Alarm | None = None

    @property
    def _wire(self) -> Wire:
        return self.board.wires[self.settings["pin"]]

    def pulse(self, count: int) -> None:
        self.play([self._wire] * 2, count)

    def set(self, values: list[float]) -> None:
        if values[0] < 0:
            raise UserError("this part takes its pulses a second, which cannot be below 0.")
        super().set(values)
        self._stop()
        if values[0]:
            self._run(self.board.clock.monotonic(), 0)

    def detach(self) -> None:
        super().detach()
        self._stop()

    def _stop(self) -> None:
        if self._alarm:
            self._alarm.cancel()
            self._alarm = None
            self._wire.change(pressed=False)

    def _run(self, start: float, done: int) -> None:
        """Give the edges that are due by now, which after skipped time are many."""
        wire, now, rate = self._wire, self.board.clock.monotonic(), 2 * self.values[0]
        due = int((now - start) * rate)
        cycles, edges = divmod(due - done, 2)
        if wire.counter and not self.fault:
            wire.counter._add_cycles(cycles)
        elif cycles:  # a callback misses all but the first
            edges += 2
        for _ in range(edges):
            self.flip(wire)
        when = max(start + (due + 1) / rate, now + EDGE_SECONDS / 2)
        self._alarm = self.board.clock.call_at(when, lambda: self._run(start, due))


class Knob(Contacts):
    keys = ("a", "b", "edges")

    def __init__(self, board: "Board", settings: dict[str, Any]) -> None:
        super().__init__(board, settings)
        self._edges = 0  # from where it began

    def set(self, values: list[float]) -> None:
        if len(values) != 1 or values[0] % 1:
            raise UserError("this part takes its position, as a whole number.")
        self.turn(int(values[0]) - self._edges // self.settings["edges"])

    def turn(self, steps: int) -> None:
        """Forwards, a changes first when the two are level. Backwards, b does."""
        a, b = (self.board.wires[self.settings[key]] for key in "ab")
        edges = steps * self.settings["edges"]
        if abs(edges) > MOST_EDGES:
            raise UserError(f"turn at most {MOST_EDGES // self.settings['edges']} steps at a time.")
        between = range(self._edges, self._edges + edges, -1 if edges < 0 else 1)
        self.play([(a, b)[(edge + (edges < 0)) % 2] for edge in between], 1)
        self._edges += edges
