"""The supported chips, as MicroPython's generic images present them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from chipmcp_tools.errors import UserError

STANDARD = "standard"


@dataclass(frozen=True)
class Chip:
    name: str
    image_offset: int
    gpios: Collection[int]
    flash: Collection[int]
    console: Collection[int]  # USB, and UART0, which every boot drives and the REPL listens to
    analog: Collection[int]  # ADC1 only: ADC2 is shared with the radio
    pwm_channels: int
    pwm_timers: int
    high_in_reset: Collection[int]  # pulled up until the firmware takes the pin
    boot_pin: int  # if low at a reset, the chip waits for a download
    network_bytes: int  # what the heap's budget leaves to a network that is joined and idle
    finds_psram: bool = False  # its standard image uses PSRAM if there is any
    flash_voltage_pin: int | None = None  # if high at a reset, the flash gets 1.8 V and fails
    pwm_least_hz: int = 1  # 80 MHz over the largest divider, where there is no slower clock
    input_only: Collection[int] = ()
    pulse_counters: int = 4
    # The images besides the standard one, each with the pins that its boards' memory takes.
    variants: Mapping[str, Collection[int]] = field(default_factory=dict)
    variant: str = STANDARD

    @property
    def id(self) -> str:
        """How device.toml and esptool spell it."""
        return chip_id(self.name)

    @property
    def has_psram(self) -> bool | None:
        """As far as its image tells. None if that runs with PSRAM or without."""
        return self.variant.startswith("spiram") or (None if self.finds_psram else False)

    def with_variant(self, variant: str) -> "Chip":
        known, variant = (STANDARD, *self.variants), variant.lower().replace("-", "_")
        if variant not in known:
            raise UserError(
                f"the {self.name} has no variant {variant!r}. Use one of: {', '.join(known)}."
            )
        return replace(self, variant=variant)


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
            high_in_reset=(0, 5, 14, 15),
            boot_pin=0,
            network_bytes=34_500,
            flash_voltage_pin=12,
            input_only=range(34, 40),
            pulse_counters=8,
            variants={"spiram": (16, 17), "d2wd": (16, 17), "unicore": ()},
        ),
        Chip(
            "ESP32-S2",
            image_offset=0x1000,
            gpios={*range(22), *range(26, 47)},
            flash=range(26, 33),
            console=(19, 20, 43, 44),
            analog=range(1, 11),
            pwm_channels=8,
            pwm_timers=4,
            high_in_reset=(0,),
            boot_pin=0,
            network_bytes=64_000,
            finds_psram=True,
            flash_voltage_pin=45,
            input_only=(46,),
        ),
        Chip(
            "ESP32-S3",
            image_offset=0,
            gpios={*range(22), *range(26, 49)},
            flash=range(26, 33),
            console=(19, 20, 43, 44),
            analog=range(1, 11),
            pwm_channels=8,
            pwm_timers=4,
            pwm_least_hz=10,
            high_in_reset=(0, 39),
            boot_pin=0,
            network_bytes=55_000,
            finds_psram=True,
            flash_voltage_pin=45,
            variants={"spiram_oct": range(33, 38)},
        ),
        Chip(
            "ESP32-C3",
            image_offset=0,
            gpios=range(22),
            flash=range(14, 18),  # 11 to 13 are free with the images' two-wire flash mode
            console=(18, 19, 20, 21),
            analog=range(5),
            pwm_channels=6,
            pwm_timers=4,
            pwm_least_hz=10,
            high_in_reset=(6, 8, 9, 11),  # boards pull 8 up for flashing, and 11 feeds the flash
            boot_pin=9,
            network_bytes=24_000,
            pulse_counters=0,
        ),
        Chip(
            "ESP32-C6",
            image_offset=0,
            gpios=range(31),
            flash=range(24, 31),
            console=(12, 13, 16, 17),
            analog=range(7),
            pwm_channels=6,
            pwm_timers=4,
            pwm_least_hz=2,
            high_in_reset=(6, 8, 9, *range(18, 24)),
            boot_pin=9,
            network_bytes=65_000,
        ),
    )
}


def variant_of(machine: str) -> str:
    """The image that a board runs, from its `sys.implementation._machine`."""
    endings = {
        "with Octal-SPIRAM with ESP32S3": "spiram_oct",
        "with SPIRAM with ESP32": "spiram",
        "with ESP32D2WD": "d2wd",
        "with ESP32UNICORE": "unicore",
    }
    found = (name for end, name in endings.items() if chip_id(machine).endswith(chip_id(end)))
    return next(found, STANDARD)


def supported_chip(name: str) -> Chip:
    if chip_id(name) not in CHIPS:
        raise UserError(f"the chip {name!r} is not supported. Use one of: {', '.join(CHIPS)}.")
    return CHIPS[chip_id(name)]
