"""Opens the outputs that are wired, and loads no driver for the rest. Dropped after start-up."""

from machine import I2C, PWM, Pin, Timer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NAMES = ("backlight", "colour", "speaker", "screen")


def open_output(name: str, pins: "dict[str, Any]", volume: int) -> "tuple[Any, Any] | None":
    """Return `show` and `hardware`, for show(hardware, state), or None when it is not wired."""
    if name == "colour":
        name = "rgb" if pins["neopixel"] is None else "neopixel"
    wiring = pins[name]
    if wiring is None:
        return None
    if name == "screen":
        from firmware import ssd1306

        bus = I2C(0, sda=Pin(wiring["sda"]), scl=Pin(wiring["scl"]), freq=400000)
        return ssd1306.show, (bus, wiring["address"], wiring["width"], wiring["height"])

    from firmware import outputs

    if name == "neopixel":
        from neopixel import NeoPixel

        return outputs.show_pixels, NeoPixel(Pin(wiring), pins["neopixel_count"])
    if name == "rgb":
        return outputs.show_channels, [_dark_pwm(pin) for pin in wiring]
    if name == "backlight":
        return outputs.show_backlight, _dark_pwm(wiring)
    return outputs.Speaker.show, outputs.Speaker(_dark_pwm(wiring), Timer(-1), volume)


def _dark_pwm(pin: int) -> PWM:
    return PWM(Pin(pin), freq=5000, duty_u16=0)  # the chip's default is half duty: a flash
