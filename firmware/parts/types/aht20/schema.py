"""Aosong's AHT20 thermometer and hygrometer."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.bus(0x38)
    part.field("humidity", "the relative humidity", "%")
    part.sensor("the temperature at {id}, -40 to 85", "°C", threshold=0.5)
