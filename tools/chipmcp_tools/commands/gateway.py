"""`chipmcp gateway`: one MCP server in front of many boards."""

import asyncio
import contextlib
from typing import Annotated

import typer

from chipmcp_tools.commands import lasting_objects
from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway import options, targets

app = typer.Typer()


@app.command()
def gateway(
    boards: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[URL_OR_PORT]...",
            help="URLs, brokers, serial ports or names. By default, all that are registered.",
        ),
    ] = None,
    token: options.Token = None,
    timeout: options.Timeout = options.TIMEOUT_SECONDS,
    most_tools: options.MostTools = options.MOST_TOOLS,
    http: Annotated[
        str | None, typer.Option(metavar="[HOST:]PORT", help="Serve HTTP instead of stdio.")
    ] = None,
    http_token: Annotated[
        str | None,
        typer.Option(envvar="CHIPMCP_GATEWAY_TOKEN", help="The token that HTTP clients must send."),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Allow HTTP beyond this computer with no token.")
    ] = False,
    origin: Annotated[
        list[str] | None, typer.Option(help="A web origin that may call the gateway.")
    ] = None,
) -> None:
    """Serve boards and local MCP servers as one server. This is how Claude Desktop reaches them."""
    with lasting_objects():
        from chipmcp_tools.gateway import http as web
        from chipmcp_tools.gateway import stdio
        from chipmcp_tools.gateway.directory import Directory
        from chipmcp_tools.gateway.server import Gateway

    if not http and (public or origin):
        raise UserError("--public and --origin need --http PORT")
    chosen = targets.choose(boards or (), token)
    fleet = Directory(chosen, timeout, follow=True, most_tools=most_tools)
    origins = [text.lower().rstrip("/") for text in origin or ()]
    access = web.Access((http_token or "").strip(), public, origins)
    listener = web.listen(http, access) if http else None
    options.log_to_stderr(outages=True)

    async def main() -> None:
        async with fleet.running():
            fleet.connect_all()
            server = Gateway(fleet)
            await (web.serve(server, listener, access) if listener else stdio.serve(server))

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main())
