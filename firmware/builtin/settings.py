"""The rules for changing the settings. A setter takes checked arguments, and returns True."""

from chipmcp import ToolError
from firmware import STATUS_URI, builtin, system

PAGEABLE = True


def update(**changes: object) -> bool:
    state = builtin.state
    before = state.copy()
    state.update(changes)
    if state != before:
        # Saved once changes pause, or after half a minute if they never do.
        builtin.save_by = builtin.save_by or system.uptime + 30
        system.chores["firmware.builtin.state_file"] = min(system.uptime + 2, builtin.save_by)
        system.server.resource_updated(STATUS_URI)
        if builtin.hardware:
            builtin.outputs.show(state["volume"] != before["volume"])
    return True


# Both views of the colour are kept, so that a hue outlasts a spell at value 0.
def set_hsv(HSV: "list[int | None]") -> bool:
    hsv = _merged("hsv", HSV)
    if max(hsv[1:]) > 100:
        raise ToolError("HSV: saturation and value must be from 0 to 100")
    return hsv == builtin.state["hsv"] or update(hsv=hsv, rgb=builtin.colour.to_rgb(*hsv))


def set_rgb(RGB: "dict[str, int | None]") -> bool:
    rgb = _merged("rgb", [RGB.get(name) for name in ("red", "green", "blue")])
    return rgb == builtin.state["rgb"] or update(rgb=rgb, hsv=builtin.colour.to_hsv(*rgb))


def _merged(name: str, given: "list[int | None]") -> "list[int]":
    if given.count(None) == len(given):
        raise ToolError(name.upper() + " must give at least one of its three values")
    pairs = zip(builtin.state[name], given + [None, None])
    return [old if new is None else new for old, new in pairs]
