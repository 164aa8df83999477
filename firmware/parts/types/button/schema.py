"""A button, a float switch or a door contact."""

from chipmcp_tools.project.parts.description import Description
from chipmcp_tools.project.parts.inputs import claim_input, read_pull


def describe(part: Description) -> None:
    pull = read_pull(part)
    claim_input(part, "pin", pull, part.flag("active_low", pull != "down"))
    part.duration("debounce", "20ms", "1ms", "5s")
    part.states("released", "pressed")
    part.field("presses", "its presses since boot")
    part.input("whether {id} is pressed")
