"""The device. It starts in `supervisor`, and `startup` puts it together from the config."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from . import (
        announcing,
        builtin,
        cipher,
        faults,
        late_status,
        log_entries,
        log_reader,
        panel,
        patience,
        sample_questions,
        sensors,
        shutdown,
        status,
        supervisor,
        timestamps,
        trial,
    )

VERSION = "0.3.1"
STATUS_URI = "device://status"


def say(message: str) -> None:
    """Print a line for the user."""
    print("chipmcp:", message)


def __getattr__(name: str) -> "Any":
    """Modules load on first use. The library pages them, but the first ones come before it."""
    if name.startswith("__"):
        raise AttributeError(name)
    if "chipmcp" in sys.modules:
        from chipmcp.base import memory

        return memory.load("firmware." + name)
    __import__("firmware." + name)
    return sys.modules["firmware." + name]


def forward(package: object, module: str, name: str) -> "Callable[..., Any]":
    """A handler that calls a pageable module's function, and does not keep that module loaded."""
    return lambda *args, **kwargs: getattr(getattr(package, module), name)(*args, **kwargs)
