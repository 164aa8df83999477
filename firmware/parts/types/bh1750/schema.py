"""Rohm's BH1750 light meter."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.bus(0x23, 0x5C)
    part.sensor("the light at {id}, 0 to 121557", "lx", threshold=50)
