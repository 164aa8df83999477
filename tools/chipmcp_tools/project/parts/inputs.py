"""For schemas: the key `pull`, and the pins that it holds for."""

from chipmcp_tools.project.parts.description import Description


def read_pull(part: Description) -> str:
    return part.choice("pull", "up", ("up", "down", "none"))


def claim_input(part: Description, key: str, pull: str, active_low: bool | None = None) -> None:
    resistor = "up" if pull == "up" else "down" if pull == "down" else None
    pin = part.pin(key, "input", active_low=active_low, pull=resistor)
    if resistor and pin in part.chip.input_only:
        part.refuse("pull", f'must be "none": GPIO {pin} has no resistor inside, so add one')
