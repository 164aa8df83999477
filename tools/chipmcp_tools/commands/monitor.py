import contextlib
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import typer

from chipmcp_tools.board import targets
from chipmcp_tools.project import load_secrets
from chipmcp_tools.project.options import Port, Project
from chipmcp_tools.registry import Board

app = typer.Typer()


@app.command()
def monitor(board: targets.OneBoard = None, port: Port = None, project: Project = Path()) -> None:
    """Show the board's log, without disturbing it, until Ctrl-C."""
    (target,) = targets.choose(project, port, [board] if board else [])
    with contextlib.suppress(KeyboardInterrupt):
        for line in _by_cable(target.port) if target.port else _over_network(target, project):
            print(line, flush=True)


def _by_cable(name: str) -> Iterator[str]:
    from chipmcp_tools.board import console, ports

    opened = ports.open_port(name)
    print(f"Listening on {name}. Reset the board to see it start; Ctrl-C stops.", file=sys.stderr)
    try:
        yield from console.lines(ports.Plug.at(name), opened)
    finally:
        console.close(opened)


def _over_network(board: Board, project: Path) -> Iterator[str]:
    from chipmcp_tools.board import following

    if not (board.token or board.unique_id):
        board = replace(board, token=load_secrets(project).get("token"))
    return following.lines(board)
