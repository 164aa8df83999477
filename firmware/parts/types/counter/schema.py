"""Anything that gives pulses: a flow meter, a rain gauge, a fan's tachometer."""

from chipmcp_tools.project.parts.description import Description
from chipmcp_tools.project.parts.inputs import claim_input, read_pull

PERIODS = {"second": (1000, "s"), "minute": (60_000, "min"), "hour": (3_600_000, "h")}


def describe(part: Description) -> None:
    claim_input(part, "pin", read_pull(part))
    if part.duration("debounce", "0ms", "0ms", "5s"):  # the chip's own filter ends at 13 µs
        part.settings["counter"] = None
    else:
        part.pulse_counter()
    if part.number("scale", 1) <= 0:
        part.refuse("scale", "must be above 0")
    per = part.choice("per", "minute", list(PERIODS))
    part.settings["per"], symbol = PERIODS[per]
    part.duration("window", "2s", "100ms", "24h")
    unit = part.label("unit", "")
    part.field("rate", "the rate", f"{unit or 'pulses'}/{symbol}")
    part.sensor("the total at {id} since boot", unit, interval="1s")
