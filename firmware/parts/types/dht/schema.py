"""A DHT11 or DHT22 thermometer and hygrometer."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.pin("pin", "output", pull="up")
    low, high = (0, 50) if part.choice("model", 22, (11, 22)) == 11 else (-40, 80)
    part.settings |= {"low": low, "high": high}
    part.field("humidity", "the relative humidity", "%")
    reads = f"the temperature at {{id}}, {low} to {high}"
    part.sensor(reads, "°C", threshold=0.5, interval="10s")
