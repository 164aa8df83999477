"""Texas Instruments' INA219 current and voltage meter."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.bus(*range(0x40, 0x50))
    ohms = part.number("shunt", 0.1)
    if not 0.0001 <= ohms <= 10:
        part.refuse("shunt", "must be a resistance from 0.0001 to 10 ohms")
    most = 0.32 / ohms
    part.field("volts", "the voltage at the load", "V")
    part.field("watts", "the power", "W")
    reads = f"the current through {{id}}, -{most:.4g} to {most:.4g}"
    part.sensor(reads, "A", threshold=most / 32, interval="1s")
