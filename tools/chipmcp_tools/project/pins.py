"""Hands out a chip's pins, each once, and only for what it can do."""

from typing import Any, Literal

from chipmcp_tools.errors import UserError
from chipmcp_tools.project.chips import Chip

Use = Literal["output", "input", "analog"]
Pull = Literal["up", "down"]

# Never suggested: on some chip or module, each is read at a reset, taken by memory, or not wired.
_SELDOM_FREE = (0, 2, 3, 12, 14, 16, 17, 20, 37, 38, 46)


class Pins:
    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self.owners: dict[int, str] = {}
        self.buses: dict[tuple[int, int], dict[int, str]] = {}  # by SDA and SCL: who is where
        self._counters = list(range(chip.pulse_counters))

    def take_counter(self) -> int | None:
        """One of the chip's pulse counters, if any is left. Programs reach for the lowest."""
        return self._counters.pop() if self._counters else None

    def claim(
        self,
        pin: Any,
        owner: str,
        use: Use = "output",
        *,
        active_low: bool | None = None,
        pull: Pull | None = None,
    ) -> int:
        """Return `pin`, now taken by the setting `owner`. A bus line counts as an output.

        `active_low` is True or False for an output that switches a load by its level (a relay,
        a motor's PWM), and None for one that carries a signal (a servo, a pixel, a bus).
        `pull` is the level at which the line rests: "up" for I2C, 1-Wire and DHT lines. For an
        input it is the chip's own resistor; without one, `active_low` shows the user's.
        """
        if type(pin) is not int:
            raise UserError(f"device.toml: {owner} must be a GPIO number such as 4, not {pin!r}.")
        rests = _resting_level(use, active_low, pull)
        on_when_high = use == "output" and active_low is False
        if problem := self._problem(pin, use) or self._reset_problem(pin, rests, on_when_high):
            free = self._free_pin(use)
            advice = "" if free is None else f" GPIO {free} would do, if nothing else has it."
            raise UserError(f"device.toml: {owner}: GPIO {pin} {problem}.{advice}")
        self.owners[pin] = owner
        return pin

    def _free_pin(self, use: Use) -> int | None:
        """One that suits any wiring, and that the usual modules bring out."""
        chip = self.chip
        delicate = {chip.flash_voltage_pin, *chip.high_in_reset, *chip.input_only, *_SELDOM_FREE}
        usable = (pin for pin in sorted(chip.gpios) if not self._problem(pin, use))
        return next((pin for pin in usable if pin not in delicate), None)

    def _reset_problem(self, pin: int, rests: Pull | None, on_when_high: bool) -> str | None:
        chip = self.chip
        if pin == chip.flash_voltage_pin and rests == "up":
            return f"is pulled up by this wiring, which stops the {chip.name} from booting"
        if pin == chip.boot_pin and rests == "down":
            return f"is pulled down by this wiring, which stops the {chip.name} from booting"
        if pin in chip.high_in_reset and on_when_high:
            return f"is high while the {chip.name} resets, which would switch this load on"
        return None

    def _problem(self, pin: int, use: Use) -> str | None:
        chip = self.chip
        if pin not in chip.gpios:
            return f"does not exist on the {chip.name}"
        if pin in chip.flash:
            return f"belongs to the flash memory of the {chip.name}"
        if pin in chip.variants.get(chip.variant, ()):
            return f"belongs to the memory of an {chip.name} of the variant {chip.variant}"
        if pin in chip.console:
            return f"carries the serial console of the {chip.name}"
        if pin in self.owners:
            return f"is used twice: {self.owners[pin]} has it too"
        if use == "output" and pin in chip.input_only:
            return f"is input-only on the {chip.name}"
        if use == "analog" and pin not in chip.analog:
            usable = f"GPIO {min(chip.analog)} to {max(chip.analog)}"
            return f"cannot measure a voltage beside Wi-Fi on the {chip.name}; use {usable}"
        return None


def _resting_level(use: Use, active_low: bool | None, pull: Pull | None) -> Pull | None:
    """Where the wiring holds a pin during a reset, when an input's own resistor is not yet on."""
    if use != "output" and pull:
        return None
    if active_low is None:
        return pull
    return "up" if active_low else "down"  # a load's driver, or a button's resistor, holds it off
