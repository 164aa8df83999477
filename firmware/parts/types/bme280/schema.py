"""Bosch's BME280 thermometer, hygrometer and barometer, or a BMP280, which has no hygrometer."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.bus(0x76, 0x77)
    if part.choice("model", part.type, ("bme280", "bmp280")) == "bme280":
        part.field("humidity", "the relative humidity", "%")
    part.field("pressure", "the air pressure", "hPa")
    part.sensor("the temperature at {id}, -40 to 85", "°C", threshold=0.5)
