from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.bus(0x48, 0x49, 0x4A, 0x4B)
    part.number("offset", 0, -10, 10)
    part.sensor("the temperature at {id}, -40 to 125", "°C", threshold=0.2)
