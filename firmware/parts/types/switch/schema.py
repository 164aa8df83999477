"""A relay, a transistor or an LED: on or off."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.pin("pin", "output", active_low=part.flag("active_low", False))
    part.argument("Bool", "on", "true for on, false for off", off=False)
    part.states("off", "on")
    part.output("Switch {id} on or off.", "whether {id} is on", timed=True)
