"""`machine.Counter` and `machine.Encoder`, which count edges in hardware and so miss none."""

from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.standins.base import StandIn, integer
from chipmcp_tools.sim.standins.pin import Wire, wire_of

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board


class Unit(StandIn):
    def __init__(self, board: "Board", id: Any, *pins: Any) -> None:
        if integer(id) not in range(board.chip.pulse_counters):
            raise ValueError("invalid id")
        super().__init__(board)
        self._count = 0
        self._wires = [wire_of(board, pin) for pin in pins]
        for wire in self._wires:
            wire.counter = self

    def value(self, value: Any = None, /) -> int:
        count = self._count
        if value is not None:
            self._count = integer(value)
        return count

    def deinit(self) -> None:
        for wire in self._wires:
            wire.counter = None

    def _edge(self, wire: Wire) -> None:
        raise NotImplementedError

    def _add_cycles(self, count: int) -> None:
        """One line rose and fell that often, and the other stood still."""


class Counter(Unit):
    RISING, FALLING = 1, 2
    UP, DOWN = 1, 2

    def __init__(
        self,
        board: "Board",
        id: Any,
        /,
        src: Any,
        edge: Any = RISING,
        direction: Any = UP,
        *,
        filter_ns: Any = 0,
    ) -> None:
        integer(filter_ns)
        super().__init__(board, id, src)
        self._edges = integer(edge)
        self._step = 1 if direction == self.UP else -1

    def _edge(self, wire: Wire) -> None:
        if self._edges & (self.RISING if wire.level else self.FALLING):
            self._count += self._step

    def _add_cycles(self, count: int) -> None:
        self._count += count * self._edges.bit_count() * self._step


class Encoder(Unit):
    def __init__(
        self,
        board: "Board",
        id: Any,
        /,
        phase_a: Any,
        phase_b: Any,
        phases: Any = 1,
        *,
        filter_ns: Any = 0,
    ) -> None:
        integer(filter_ns)
        if phases not in (1, 2, 4):
            raise ValueError("phases")
        super().__init__(board, id, phase_a, phase_b)
        self._phases = phases

    def _edge(self, wire: Wire) -> None:
        a, b = self._wires
        if wire is a and (self._phases > 1 or b.level):
            self._count += 1 if a.level != b.level else -1
        elif wire is b and self._phases == 4:
            self._count += 1 if a.level == b.level else -1
