"""How the chips differ, beyond what project/chips.py holds to check a project's wiring."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Peripherals:
    board_name: str
    mpy_arch: int
    top_mhz: int
    timers: int
    i2c_buses: int
    adc2: Collection[int]
    uarts: int = 2
    spi_buses: int = 2
    adc_widths: Collection[int] = (12,)
    least_pwm_hz: int = 1  # 80 MHz, over the steps of a period and the largest divider, 1024


XTENSA, RISCV = 10, 11
PERIPHERALS = {
    "esp32": Peripherals(
        "Generic ESP32",
        XTENSA,
        top_mhz=240,
        timers=4,
        i2c_buses=2,
        adc2=(0, 2, 4, 12, 13, 14, 15, 25, 26, 27),
        uarts=3,
        adc_widths=range(9, 13),
    ),
    "esp32s2": Peripherals(
        "Generic ESP32S2",
        XTENSA,
        top_mhz=240,
        timers=4,
        i2c_buses=2,
        adc2=range(11, 21),
        adc_widths=(13,),
    ),
    "esp32s3": Peripherals(
        "Generic ESP32S3",
        XTENSA,
        top_mhz=240,
        timers=4,
        i2c_buses=2,
        adc2=range(11, 21),
        uarts=3,
        least_pwm_hz=10,
    ),
    "esp32c3": Peripherals(
        "ESP32C3",
        RISCV,
        top_mhz=160,
        timers=2,
        i2c_buses=1,
        adc2=(5,),
        spi_buses=1,
        least_pwm_hz=10,
    ),
    "esp32c6": Peripherals(
        "ESP32C6", RISCV, top_mhz=160, timers=2, i2c_buses=2, adc2=(), spi_buses=1, least_pwm_hz=2
    ),
}
