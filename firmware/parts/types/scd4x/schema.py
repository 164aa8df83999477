"""Sensirion's SCD40 or SCD41 CO2 meter."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.bus(0x62)
    part.flag("self_calibration", True)
    part.field("temperature", "the temperature", "°C")
    part.field("humidity", "the relative humidity", "%")
    part.sensor("the CO2 at {id}, 1 to 40000", "ppm", threshold=25, interval="30s")
