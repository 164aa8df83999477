"""Puts the settings on the hardware that `wiring` opened."""

from firmware import overlays, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def show(before: "dict[str, Any] | None" = None) -> None:
    """Bring every output up to date. `before` holds the settings that have just been replaced."""
    state = system.state
    for name, output in system.outputs.items():
        if name == "backlight":
            output.duty_u16(state["brightness"] * 65535 // 100)
        elif name == "rgb":
            for pwm, level in zip(output, state["rgb"]):
                pwm.duty_u16(level * 257)
        elif name == "neopixel":
            output.fill(tuple(state["rgb"]))
            output.write()
        elif name == "speaker" and before and before["volume"] != state["volume"]:
            play_tone(880, 120)
    if "screen" not in system.outputs:
        return
    missing = system.not_connected
    try:  # last, because it is slow
        overlays.ssd1306.show(system.outputs["screen"], state)
        if "screen" in missing:
            missing.remove("screen")
    except OSError as error:
        if "screen" not in missing:
            missing.append("screen")
            say("the screen does not answer: %r" % error)


def play_tone(frequency: int, milliseconds: int) -> bool:
    """A square wave is loudest at half duty, and quieter as its pulses narrow."""
    pwm, timer = system.outputs["speaker"]
    timer.deinit()
    pwm.freq(frequency)
    pwm.duty_u16(system.state["volume"] * 32768 // 100)
    # A timer ends it on time even while a handler blocks the loop.
    timer.init(mode=timer.ONE_SHOT, period=milliseconds, callback=system.silence)
    return True
