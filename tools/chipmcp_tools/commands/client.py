"""`chipmcp tools`, `call`, `read` and `watch`: an MCP client at the command line."""

import contextlib
from functools import partial
from typing import Annotated, Any

import typer

from chipmcp_tools.commands import lasting_objects
from chipmcp_tools.gateway import options, targets

app = typer.Typer()

Boards = Annotated[
    list[str] | None,
    typer.Option(
        "--board",
        "-b",
        help="A registered name, URL, broker or serial port. By default, all registered.",
    ),
]
Uri = Annotated[str, typer.Argument(help="Such as device://status, or BOARD+device://status.")]


@app.command()
def tools(
    where: Annotated[
        list[str] | None, typer.Argument(metavar="[BOARD]...", help="The same as --board.")
    ] = None,
    board: Boards = None,
    token: options.Token = None,
    timeout: options.Timeout = options.TIMEOUT_SECONDS,
    as_json: options.AsJson = False,
    most_tools: options.MostTools = options.MOST_TOOLS,
) -> None:
    """List the boards' tools and their arguments."""
    with lasting_objects():
        from chipmcp_tools.gateway import terminal

    boards = [*(where or ()), *(board or ())]
    _run(partial(terminal.tools, as_json), boards, token, timeout, most_tools=most_tools)


@app.command()
def call(
    name: Annotated[str, typer.Argument(help="A name from `chipmcp tools`.")],
    pairs: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...")] = None,
    board: Boards = None,
    token: options.Token = None,
    timeout: options.Timeout = options.TIMEOUT_SECONDS,
    as_json: options.AsJson = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Agree if the tool asks for confirmation.")
    ] = False,
) -> None:
    """Call a tool."""
    with lasting_objects():
        from chipmcp_tools.gateway import terminal

    _run(partial(terminal.call, name, pairs or (), as_json, yes), board, token, timeout)


@app.command()
def read(
    uri: Uri,
    board: Boards = None,
    token: options.Token = None,
    timeout: options.Timeout = options.TIMEOUT_SECONDS,
    as_json: options.AsJson = False,
) -> None:
    """Print a resource."""
    with lasting_objects():
        from chipmcp_tools.gateway import terminal

    _run(partial(terminal.read, uri, as_json), board, token, timeout)


@app.command()
def watch(
    uri: Uri,
    board: Boards = None,
    token: options.Token = None,
    timeout: options.Timeout = options.TIMEOUT_SECONDS,
    as_json: options.AsJson = False,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many values.")] = None,
) -> None:
    """Print a resource, and again whenever it changes, until Ctrl-C."""
    with lasting_objects():
        from chipmcp_tools.gateway import terminal

    with contextlib.suppress(KeyboardInterrupt):
        _run(partial(terminal.watch, uri, as_json, count), board, token, timeout, follow=True)


def _run(
    job: Any,
    boards: list[str] | None,
    token: str | None,
    timeout: float,
    follow: bool = False,
    most_tools: int = options.MOST_TOOLS,
) -> None:
    from chipmcp_tools.gateway import terminal
    from chipmcp_tools.gateway.directory import Directory

    options.log_to_stderr(outages=follow)
    chosen = targets.choose(boards or (), token)
    if not terminal.run(Directory(chosen, timeout, follow=follow, most_tools=most_tools), job):
        raise typer.Exit(1)
