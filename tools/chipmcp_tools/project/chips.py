"""The supported chips, as MicroPython's generic images present them."""

from collections.abc import Collection
from dataclasses import dataclass

from chipmcp_tools.errors import UserError


@dataclass(frozen=True)
class Chip:
    name: str
    image_offset: int
    gpios: Collection[int]
    flash: Collection[int]
    console: Collection[int]  # the link to the computer, which a deploy needs
    analog: Collection[int]  # ADC1 only: ADC2 is shared with the radio
    pwm_channels: int
    pwm_timers: int
    input_only: Collection[int] = ()

    @property
    def id(self) -> str:
        """How device.toml and esptool spell it."""
        return chip_id(self.name)


def chip_id(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "").replace(" ", "")


CHIPS = {
    chip.id: chip
    for chip in (
        Chip(
            "ESP32",
            image_offset=0x1000,
            gpios={*range(24), 25, 26, 27, *range(32, 40)},
            flash=range(6, 12),
            console=(1, 3),
            analog=range(32, 40),
            pwm_channels=16,
            pwm_timers=8,
            input_only=range(34, 40),
        ),
        Chip(
            "ESP32-S2",
            image_offset=0x1000,
            gpios={*range(22), *range(26, 47)},
            flash=range(26, 33),
            console=(19, 20),
            analog=range(1, 11),
            pwm_channels=8,
            pwm_timers=4,
            input_only=(46,),
        ),
        Chip(
            "ESP32-S3",
            image_offset=0,
            gpios={*range(22), *range(26, 49)},
            flash=range(26, 33),
            console=(19, 20),
            analog=range(1, 11),
            pwm_channels=8,
            pwm_timers=4,
        ),
        Chip(
            "ESP32-C3",
            image_offset=0,
            gpios=range(22),
            flash=range(14, 18),  # 11 to 13 are free with the images' two-wire flash mode
            console=(18, 19),
            analog=range(5),
            pwm_channels=6,
            pwm_timers=4,
        ),
        Chip(
            "ESP32-C6",
            image_offset=0,
            gpios=range(31),
            flash=range(24, 31),
            console=(12, 13),
            analog=range(7),
            pwm_channels=6,
            pwm_timers=4,
        ),
    )
}


def supported_chip(name: str) -> Chip:
    if chip_id(name) not in CHIPS:
        raise UserError(f"the chip {name!r} is not supported. Use one of: {', '.join(CHIPS)}.")
    return CHIPS[chip_id(name)]
