"""The screen's and the speaker's settings, and the rules for changing them."""

from chipmcp import ToolError
from firmware.colour import to_hsv, to_rgb

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

CHANNELS = ("red", "green", "blue")


class Device:
    """Setters take checked arguments and return True, which is their tool's result."""

    def __init__(self, state: "dict[str, Any]") -> None:
        # Both views of the colour are kept, so that a hue outlasts a spell at value 0.
        self.state = state
        self.listeners: "list[Callable[[], Any]]" = []

    def _change(self, **changes: "Any") -> bool:
        before = self.state.copy()
        self.state.update(changes)
        if self.state != before:
            for listener in self.listeners:
                listener()
        return True

    def set_volume(self, volume: int) -> bool:
        return self._change(volume=volume)

    def set_brightness(self, brightness: int) -> bool:
        return self._change(brightness=brightness)

    def set_theme(self, theme: str) -> bool:
        return self._change(theme=theme)

    def set_hsv(self, HSV: "list[int | None]") -> bool:
        hsv = _overlay(self.state["hsv"], HSV, "HSV")
        if max(hsv[1:]) > 100:
            raise ToolError("HSV: saturation and value must be from 0 to 100")
        return hsv == self.state["hsv"] or self._change(hsv=hsv, rgb=to_rgb(*hsv))

    def set_rgb(self, RGB: "dict[str, int | None]") -> bool:
        rgb = _overlay(self.state["rgb"], [RGB.get(name) for name in CHANNELS], "RGB")
        return rgb == self.state["rgb"] or self._change(rgb=rgb, hsv=to_hsv(*rgb))

    def settings(self) -> "dict[str, Any]":
        """A copy of the state, as clients see it."""
        settings = self.state.copy()
        settings["rgb"] = dict(zip(CHANNELS, settings["rgb"]))
        return settings


def _overlay(current: "list[int]", given: "list[int | None]", name: str) -> "list[int]":
    if given.count(None) == len(given):
        raise ToolError(name + " must give at least one of its three values")
    return [old if new is None else new for old, new in zip(current, given + [None, None])]
