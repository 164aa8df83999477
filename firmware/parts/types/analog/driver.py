"""Scales the mean of eight samples, since the converter is noisy."""

from machine import ADC, Pin
from micropython import const

from firmware.parts.sensor import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

_NO_CALIBRATION = const(-258)  # ESP_ERR_INVALID_ARG, from a chip whose maker stored none


def connect(
    pin: int, scale: float, offset: float, min: float, max: float, decimals: int
) -> "Sample":
    adc = ADC(Pin(pin), atten=ADC.ATTN_11DB)
    try:
        adc.read_uv()
    except OSError as error:
        if error.errno == _NO_CALIBRATION:  # each further try would leak the network's memory
            return _refuse
    kept = adc, scale, offset, min, max, decimals  # in a third of the heap that six captures take

    def sample() -> "Reading":
        adc, scale, offset, min, max, decimals = kept
        slack = (max - min) / 5  # this far outside is calibration; further is a loose wire
        microvolts = 0
        for _ in range(8):
            microvolts += adc.read_uv()
        value = within(microvolts / 8e6 * scale + offset, min - slack, max + slack)
        if value < min:
            value = min
        elif value > max:
            value = max
        return {"value": round(float(value), decimals) or 0.0}  # never -0.0

    return sample


def _refuse() -> "Reading":
    raise ValueError("this chip has no analog calibration")
