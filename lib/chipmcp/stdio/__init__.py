"""MCP over standard input and output, for a program that its client launches on a computer."""

import sys

from .. import transport
from ..transport.lines import Lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..server import Server

if TYPE_CHECKING or sys.implementation.name == "micropython":
    from .unix import Input, Output
else:
    from .cpython import Input, Output


async def serve(server: "Server", *, read_only: bool = False, portable: bool = False) -> None:
    """Serve until the input ends. Calls that are under way then get a second to finish.

    :param read_only: The client can read, but change nothing.
    :param portable: Lists tool names with `_` for `.`.
    """
    output = Output()
    channel = Lines(Input(), output, server.limits.body)
    try:
        await transport.serve(
            server, channel, read_only=read_only, portable=portable, grace_ms=1000
        )
    finally:
        output.close()
