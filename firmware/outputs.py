"""Puts the settings on the backlight, the colour light and the speaker. See `wiring`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from machine import PWM, Timer
    from neopixel import NeoPixel


def show_backlight(pwm: "PWM", state: "dict[str, Any]") -> None:
    pwm.duty_u16(state["brightness"] * 65535 // 100)


def show_channels(pwms: "list[PWM]", state: "dict[str, Any]") -> None:
    for pwm, level in zip(pwms, state["rgb"]):
        pwm.duty_u16(level * 257)


def show_pixels(pixels: "NeoPixel", state: "dict[str, Any]") -> None:
    pixels.fill(tuple(state["rgb"]))
    pixels.write()


class Speaker:
    """A square wave. It is loudest at half duty, and quieter as its pulses narrow."""

    def __init__(self, pwm: "PWM", timer: "Timer", volume: int) -> None:
        self.pwm = pwm
        self.timer = timer  # ends a tone on time even while a handler blocks the loop
        self.volume = volume

    def show(self, state: "dict[str, Any]") -> None:
        if state["volume"] != self.volume:
            self.volume = state["volume"]
            self.play_tone(880, 120)

    def play_tone(self, frequency: int, milliseconds: int) -> bool:
        self.timer.deinit()
        self.pwm.freq(frequency)
        self.pwm.duty_u16(self.volume * 32768 // 100)
        self.timer.init(mode=self.timer.ONE_SHOT, period=milliseconds, callback=self.silence)
        return True

    def silence(self, timer: "Timer | None" = None) -> None:
        self.pwm.duty_u16(0)
