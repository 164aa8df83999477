"""What the commands that work on a project have in common."""

import contextlib
import errno
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from chipmcp_tools.errors import UserError

Project = Annotated[
    Path, typer.Option("--project", help="The folder of device.toml, app.py and secrets.toml.")
]
Port = Annotated[
    str | None,
    typer.Option("--port", help="The board's serial port. By default, the only one on USB."),
]
Timeout = Annotated[
    float, typer.Option("--timeout", min=1, help="Seconds to wait for the board to come up.")
]


@contextlib.contextmanager
def file_errors() -> Iterator[None]:
    """Report a project file that cannot be read or written in one line."""
    try:
        yield
    except OSError as error:
        if not (error.filename or error.errno == errno.ENOSPC):  # a failed write names no file
            raise
        raise UserError(f"cannot use {error.filename or 'the disk'}: {error.strerror}.") from None
