"""How the chips' peripherals differ. Their pins are in project/chips.py."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Peripherals:
    board_name: str
    mpy_arch: int
    top_mhz: int
    timers: int
    pwm_channels: int
    pwm_timers: int
    i2c_buses: int
    adc2: Collection[int]
    adc_widths: Collection[int] = (12,)


XTENSA, RISCV = 10, 11
PERIPHERALS = {
    "esp32": Peripherals(
        "Generic ESP32",
        XTENSA,
        240,
        4,
        16,
        8,
        2,
        (0, 2, 4, 12, 13, 14, 15, 25, 26, 27),
        range(9, 13),
    ),
    "esp32s2": Peripherals("Generic ESP32S2", XTENSA, 240, 4, 8, 4, 2, range(11, 21), (13,)),
    "esp32s3": Peripherals("Generic ESP32S3", XTENSA, 240, 4, 8, 4, 2, range(11, 21)),
    "esp32c3": Peripherals("ESP32C3", RISCV, 160, 2, 6, 4, 1, (5,)),
    "esp32c6": Peripherals("ESP32C6", RISCV, 160, 2, 6, 4, 2, ()),
}
