"""`chipmcp e2e`: checks a board, or the simulator, from end to end."""

import contextlib
import signal
import sys
import tempfile
import threading
from dataclasses import replace
from typing import Annotated
from urllib.parse import urlsplit

import typer

from chipmcp_tools import registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway import options, targets

app = typer.Typer()

DEFAULT_PATH = "/mcp_server"


@app.command()
def e2e(
    host: Annotated[str, typer.Argument(help="HOST[:PORT], a URL or a registered name.")],
    endpoint: Annotated[str | None, typer.Argument(help="The path. Default: mcp_server")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Count warnings as failures.")] = False,
    soak: Annotated[
        bool, typer.Option("--soak", help="Instead, check that the board lasts under long use.")
    ] = False,
    requests: Annotated[int, typer.Option(min=1, help="How many --soak makes, at least.")] = 1000,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Show every request, reply and event.")
    ] = False,
    keep_log: Annotated[
        bool, typer.Option("--keep-log", help="Save every request, reply and event to a file.")
    ] = False,
    token: options.Token = None,
) -> None:
    """Check everything that a board promises, and put its settings back."""
    from chipmcp_tools import finding
    from chipmcp_tools.e2e import run

    board = targets.find(host, token, DEFAULT_PATH)
    if not board.url or targets.is_broker(board):
        raise UserError("e2e checks a board's HTTP side. Give its address on the network.")
    if not registry.find(host):
        # To pass on a token that the user did not give would make a closed board look open.
        given = targets.with_default_token(targets.at(host, token))
        board = replace(board, token=given.token)
    board = finding.locate(board)
    paths = [urlsplit(board.url or "").path]
    if endpoint:
        paths = ["/" + endpoint.strip("/")]
    elif paths == [DEFAULT_PATH]:
        paths.append("/mcp")  # every board has it, whatever its own path is

    with contextlib.ExitStack() as stack:
        outputs = [sys.stderr] if verbose else []
        if keep_log:
            log = tempfile.NamedTemporaryFile(
                "w", encoding="utf-8", prefix="chipmcp-e2e-", suffix=".log", delete=False
            )
            outputs.append(stack.enter_context(log).file)
            stack.callback(print, f"The log is in {log.name}")

        turn = threading.Lock()  # streams are read by threads of their own

        def transcript(line: str) -> None:
            with turn:
                for output in outputs:
                    print(line, file=output)

        # Like Ctrl-C, being told to end must still put the settings back.
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        passed = run.Check(board, strict, transcript).run(
            [path.removesuffix("_sse") for path in paths],
            run.soak(board, requests) if soak else run.STEPS,
            run.SOAK_REPLY_SECONDS if soak else run.REPLY_SECONDS,
        )
    raise typer.Exit(0 if passed else 1)
