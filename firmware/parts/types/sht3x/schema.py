"""Sensirion's SHT30, SHT31 or SHT35 thermometer and hygrometer."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.bus(0x44, 0x45)
    part.field("humidity", "the relative humidity", "%")
    part.sensor("the temperature at {id}, -40 to 125", "°C", threshold=0.5)
