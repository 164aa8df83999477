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
    from chipmcp.overlays import load

    return load(__name__, name)


def forward(module: str, name: str, *first: "Any") -> "Any":
    """A handler that calls an overlay's function without keeping the overlay loaded."""

    def handler(*args: "Any", **kwargs: "Any") -> "Any":
        overlay = globals().get(module) or __getattr__(module)
        return getattr(overlay, name)(*first, *args, **kwargs)

    return handler
