"""Sets a pin's duty."""

from machine import PWM, Pin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.guards import Write
    from firmware.parts.part import Reading

_OFF = {"value": 0}


def connect(pin: int, frequency: int, active_low: bool) -> "Write":
    line = Pin(pin, Pin.OUT, value=active_low)
    pwm = PWM(line, freq=frequency, duty_u16=0, invert=active_low)  # the default is half duty

    def write(percent: float = 0, pwm: PWM = pwm) -> "Reading":
        if not percent:
            pwm.duty_u16(0)
            return _OFF
        pwm.duty_u16(round(percent * 65535 / 100))
        return {"value": percent}

    return write
