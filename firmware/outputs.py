"""The backlight, the colour light and the speaker. Loaded only when one is wired."""

from machine import PWM, Pin, Timer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Backlight:
    def __init__(self, pin: int) -> None:
        self.pwm = _dark_pwm(pin)

    def show(self, state: "dict[str, Any]") -> None:
        self.pwm.duty_u16(state["brightness"] * 65535 // 100)


class PwmColour:
    def __init__(self, pins: "list[int]") -> None:
        self.pwms = [_dark_pwm(pin) for pin in pins]

    def show(self, state: "dict[str, Any]") -> None:
        for pwm, level in zip(self.pwms, state["rgb"]):
            pwm.duty_u16(level * 257)


class PixelColour:
    def __init__(self, pin: int, count: int) -> None:
        from neopixel import NeoPixel

        self.pixels = NeoPixel(Pin(pin), count)

    def show(self, state: "dict[str, Any]") -> None:
        self.pixels.fill(tuple(state["rgb"]))
        self.pixels.write()


class Speaker:
    """A square wave. It is loudest at half duty, and quieter as its pulses narrow."""

    def __init__(self, pin: int, volume: int) -> None:
        self.pwm = _dark_pwm(pin)
        self.timer = Timer(-1)  # ends a tone on time even while a handler blocks the loop
        self.volume = volume

    def show(self, state: "dict[str, Any]") -> None:
        if state["volume"] != self.volume:
            self.volume = state["volume"]
            self.play_tone(880, 120)

    def play_tone(self, frequency: int, milliseconds: int) -> bool:
        self.timer.deinit()
        self.pwm.freq(frequency)
        self.pwm.duty_u16(self.volume * 32768 // 100)
        self.timer.init(mode=Timer.ONE_SHOT, period=milliseconds, callback=self.silence)
        return True

    def silence(self, timer: "Timer | None" = None) -> None:
        self.pwm.duty_u16(0)


def _dark_pwm(pin: int) -> PWM:
    return PWM(Pin(pin), freq=5000, duty_u16=0)  # the chip's default is half duty: a flash
