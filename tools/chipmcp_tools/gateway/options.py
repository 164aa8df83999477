"""The command-line options that every command which talks to boards shares."""

import logging
from typing import Annotated

import typer

TIMEOUT_SECONDS = 8.0
MOST_TOOLS = 100

Token = Annotated[
    str | None,
    typer.Option(help="The board's token. A registered board needs none. Or set CHIPMCP_TOKEN."),
]
Timeout = Annotated[
    float, typer.Option(min=0.1, help="Seconds without a sign of life until a board is offline.")
]
MostTools = Annotated[
    int, typer.Option(min=0, help="With more tools than this, list four that find and call boards.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def log_to_stderr(*, outages: bool) -> None:
    """The SDK's client logs failures that we already explain, and could quote a URL's secrets."""
    logging.basicConfig(format="chipmcp: %(message)s", level=logging.ERROR)
    logging.getLogger("chipmcp").setLevel(logging.INFO if outages else logging.WARNING)
    for name in ("client", "mcp.client", "mqtt", "uvicorn"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
