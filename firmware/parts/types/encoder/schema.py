"""A rotary encoder: a knob, or a disc on a shaft."""

from chipmcp_tools.project.parts.description import Description
from chipmcp_tools.project.parts.inputs import claim_input, read_pull


def describe(part: Description) -> None:
    pull = read_pull(part)
    claim_input(part, "a", pull)
    claim_input(part, "b", pull)
    part.pulse_counter()
    part.choice("edges", 4, (1, 2, 4))
    part.input("the position of {id}, in steps from where it was at boot")
