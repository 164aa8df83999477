"""GPIO: the wire on each pin, and `machine.Pin`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.standins.base import ABSENT, Callback, StandIn, integer

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board
    from chipmcp_tools.sim.standins.counting import Unit
    from chipmcp_tools.sim.standins.pwm import PWM

_OUTPUT_BIT = 2


@dataclass
class Wire:
    """One pin: what the chip does with it, and what the world outside does."""

    board: "Board"
    number: int

    mode: int = 0
    pull: int = 0
    latch: int = 0
    trigger: int = 0
    pwm: "PWM | None" = None
    counter: "Unit | None" = None

    values: list[float] = field(default_factory=list)
    pressed: bool = False
    fault: str | None = None
    dht_clone: bool = False
    pulse_us: int = 0  # the length of every pulse that is timed here
    next_pulse_us: int = 0  # and of one that is on its way
    listener: Callable[[], None] | None = None  # a device that follows the level

    @property
    def driven(self) -> int | None:
        floats = not self.mode & _OUTPUT_BIT or (self.mode == Pin.OPEN_DRAIN and self.latch)
        return None if floats else self.latch

    @property
    def level(self) -> int:
        if self.driven is not None:
            return self.driven
        resting = bool(self.values[0] if self.values else self.pull & Pin.PULL_UP)
        return int(resting != self.pressed)

    def change(self, **changes: Any) -> None:
        driven, level = self.driven, self.level
        vars(self).update(changes)
        if self.driven != driven and not self.listener:  # whose signals would flood the console
            self.board.record("pin", pin=self.number, level=self.driven)
        if self.level != level:
            self._tell_of_edge()

    def _tell_of_edge(self) -> None:
        if self.trigger & (Pin.IRQ_RISING if self.level else Pin.IRQ_FALLING):
            self.board.interrupt(Pin(self.board, self.number))
        if self.counter:
            self.counter._edge(self)
        if self.listener:
            self.listener()

    def reset(self, soft: bool) -> None:
        self.trigger, self.counter = 0, None
        if self.pwm:
            self.pwm.deinit()
        if not soft:
            self.change(mode=0, pull=0, latch=0)


def wire_of(board: "Board", pin: Any) -> Wire:
    if isinstance(pin, Pin):
        return pin._wire
    if type(pin) is not int or pin not in board.wires:
        raise ValueError("invalid pin")
    return board.wires[pin]


def pin_object(pin: Any) -> "Pin":
    """For the drivers, which call methods on their pin and so take no bare number."""
    if not isinstance(pin, Pin):
        raise AttributeError(f"'{type(pin).__name__}' object has no attribute 'init'")
    return pin


class Pin(StandIn):
    IN, OUT, OPEN_DRAIN = 1, 3, 7
    PULL_DOWN, PULL_UP = 1, 2
    IRQ_RISING, IRQ_FALLING = 1, 2
    _quick = ("__call__", "value", "on", "off", "toggle")

    def __init__(self, board: "Board", id: Any, /, *args: Any, **kwargs: Any) -> None:
        self._wire = wire_of(board, id)
        super().__init__(board, self._wire.number)
        self.init(*args, **kwargs)

    def __repr__(self) -> str:
        return f"Pin({self._wire.number})"

    def init(
        self,
        mode: Any = None,
        pull: Any = -1,
        *,
        value: Any = ABSENT,
        drive: Any = 2,
        hold: Any = False,
    ) -> None:
        changes = {}
        if value is not ABSENT:
            changes["latch"] = int(bool(value))
        integer(drive)
        if mode is not None:
            if integer(mode) & _OUTPUT_BIT and self._wire.number in self._board.chip.input_only:
                raise ValueError("pin can only be input")
            changes["mode"] = mode
        if pull != -1:
            changes["pull"] = integer(pull or 0)
        if changes:
            self._wire.change(**changes)

    def value(self, level: Any = ABSENT, /) -> int | None:
        if level is ABSENT:
            return self._wire.level
        return self._wire.change(latch=int(bool(level)))

    __call__ = value

    def on(self) -> None:
        self.value(1)

    def off(self) -> None:
        self.value(0)

    def toggle(self) -> None:
        self.value(not self._wire.latch)

    def irq(self, handler: Any = None, trigger: Any = 3, wake: Any = None) -> None:
        integer(trigger)
        self._wire.trigger = trigger if isinstance(handler, Callback) else 0
