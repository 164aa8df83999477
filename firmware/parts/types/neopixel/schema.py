"""A strip or ring of WS2812 pixels, or SK6812 ones whose white stays dark."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.pin("pin", "output")
    part.flag("rgbw", False)
    count = part.integer("count", 1, 1, 1024)
    for colour in "red", "green", "blue":
        part.argument("Int", colour, "", min=0, max=255, off=0)
    if count > 1:
        part.argument("Int", "pixel", "Omit for all", min=0, max=count - 1, default=None)
    part.states("off", "on")
    reads = "whether {id} is lit, and the colour last set"
    part.output("Set the colour of {id}; 0, 0, 0 is off.", reads, harmless=True)
