"""The firmware's code that is loaded on use and dropped when the heap is tight.

It follows the rules of `chipmcp.overlays`: plain functions, with all state in `firmware.system`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import (  # noqa: F401
        calls,
        colour,
        device,
        outputs,
        questions,
        sensors,
        ssd1306,
        state_file,
        status,
        wifi,
    )


def __getattr__(name: str) -> "Any":
    from chipmcp.heap import load

    return load(__name__, name)


def forward(*target: "Any") -> "Any":
    """Make a handler that does not keep its overlay loaded, from (module, function, *arguments)."""

    def handler(*args: "Any", **kwargs: "Any") -> "Any":
        overlay = globals().get(target[0]) or __getattr__(target[0])
        return getattr(overlay, target[1])(*(target[2:] + args), **kwargs)

    return handler


async def keyed(key: str, pending: "Any") -> "dict[str, Any]":
    """Wait for a value on an overlay's behalf, and return it under that key."""
    return {key: await pending}
