"""A button, a float switch or a door contact."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    pull = part.choice("pull", "up", ("up", "down", "none"))
    active_low = part.flag("active_low", pull != "down")
    pin = part.pin("pin", "input", active_low=active_low, pull=None if pull == "none" else pull)
    if pull != "none" and pin in part.chip.input_only:
        part.refuse("pull", f'must be "none": GPIO {pin} has no resistor inside, so add one')
    part.duration("debounce", "20ms", "1ms", "5s")
    part.states("released", "pressed")
    part.field("presses", "its presses since boot")
    part.input("whether {id} is pressed")
