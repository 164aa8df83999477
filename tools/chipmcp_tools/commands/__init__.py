"""The command line. Each module defines a typer `app`, and imports slow libraries on use."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def lasting_objects() -> Iterator[None]:
    """For importing the MCP SDK, whose models are slow to search for garbage and hold none."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
