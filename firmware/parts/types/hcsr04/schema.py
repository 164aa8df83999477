"""An HC-SR04 ultrasonic range finder, which may look down into a tank."""

from chipmcp_tools.project.parts.description import Description


def describe(part: Description) -> None:
    part.pin("trigger", "output")
    part.pin("echo", "input", active_low=False)
    if "empty" not in part.table and "full" not in part.table:
        part.settings["span"] = None
        part.sensor("the distance from {id}, 2 to 400", "cm", threshold=2)
        return
    for key in "empty", "full":
        if key not in part.table:
            part.refuse(key, "is missing: a level needs both empty and full, in cm from the sensor")
        part.number(key, 0, 2, 400)
    empty, full = part.settings["span"] = [part.settings.pop(key) for key in ("empty", "full")]
    if empty - full < 1:
        part.refuse("full", "must be less than empty: both are in cm from the sensor")
    part.field("distance", "the distance to the surface", "cm")
    part.sensor("the level of {id}, 0 to 100", "%", threshold=2)
