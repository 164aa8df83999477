"""The rules for changing the settings. A setter takes checked arguments, and returns True."""

from chipmcp import ToolError
from firmware import STATUS_URI, overlays, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def update(**changes: "Any") -> bool:
    state = system.state
    before = state.copy()
    state.update(changes)
    if state != before:
        # Saved once changes pause, or after half a minute if they never do.
        latest = system.save_due[1] if system.save_due else system.uptime + 30
        system.save_due = system.uptime + 2, latest
        system.server.resource_updated(STATUS_URI)
        if system.outputs:
            overlays.outputs.show(before)
    return True


# Both views of the colour are kept, so that a hue outlasts a spell at value 0.
def set_hsv(HSV: "list[int | None]") -> bool:
    hsv = _merge("hsv", HSV)
    if max(hsv[1:]) > 100:
        raise ToolError("HSV: saturation and value must be from 0 to 100")
    return hsv == system.state["hsv"] or update(hsv=hsv, rgb=overlays.colour.to_rgb(*hsv))


def set_rgb(RGB: "dict[str, int | None]") -> bool:
    rgb = _merge("rgb", [RGB.get(name) for name in ("red", "green", "blue")])
    return rgb == system.state["rgb"] or update(rgb=rgb, hsv=overlays.colour.to_hsv(*rgb))


def _merge(name: str, given: "list[int | None]") -> "list[int]":
    if given.count(None) == len(given):
        raise ToolError(name.upper() + " must give at least one of its three values")
    pairs = zip(system.state[name], given + [None, None])
    return [old if new is None else new for old, new in pairs]
