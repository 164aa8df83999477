"""Which boards a command is for: those named, else the one on USB, else the project's own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from chipmcp_tools import registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.project import load_config
from chipmcp_tools.registry import Board

BOARD_HELP = "A registered board's name, or its URL, to reach it over the network."
OneBoard = Annotated[str | None, typer.Option("--board", metavar="NAME_OR_URL", help=BOARD_HELP)]
Name = Annotated[
    str | None,
    typer.Option("--name", help="For a further board that shares this project: its own name."),
]


def on_cable(port: str) -> Board:
    return Board("board", port=port)


def choose(project: Path, port: str | None, words: Sequence[str]) -> list[Board]:
    """Raises `ports.NoBoard` if there is none."""
    from chipmcp_tools.board import ports

    if port and words:
        raise UserError("give --port for a board on the cable, or --board, but not both.")
    if words:
        return list({board.address: board for board in map(_named, words)}.values())
    try:
        return [on_cable(port or ports.find_port())]
    except ports.NoBoard:
        if not (own := _registered_for(project)):
            raise
    if len(own) > 1:
        options = " ".join(f"--board {board.name}" for board in own)
        raise UserError(f"this project runs on several boards. Choose among them: {options}")
    return own


def _named(word: str) -> Board:
    from chipmcp_tools.gateway.targets import find

    board = find(word, None)
    if not (board.port or str(board.url).startswith("http")):
        raise UserError(f"{board.name} is reached neither by HTTP nor by a serial port.")
    return board


def _registered_for(project: Path) -> list[Board]:
    """Those deployed from this folder. Failing that, the one that has the project's name."""
    boards = [board for board in registry.load().values() if str(board.url).startswith("http")]
    own = [board for board in boards if board.project == str(project.resolve())]
    if own or not (project / "device.toml").exists():
        return own
    name = load_config(project)["name"]
    unclaimed = (board for board in boards if not (board.project and Path(board.project).is_dir()))
    return [board for board in unclaimed if board.name.lower() == name]
