"""`chipmcp boards`: the boards and local servers that the other commands know by name."""

import json
import os
import shutil
import ssl
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from chipmcp_tools import registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway import options, targets
from chipmcp_tools.registry import Board

app = typer.Typer()
boards = typer.Typer(no_args_is_help=True)
app.add_typer(boards, name="boards", help="Register boards and local MCP servers by name.")


@boards.command()
def add(
    name: Annotated[str, typer.Argument(help="Also the prefix of its tools in the gateway.")],
    where: Annotated[
        list[str],
        typer.Argument(
            metavar="URL_OR_PORT | -- COMMAND...",
            help="A URL, an mqtt:// broker, a serial port, or the command of a stdio server.",
        ),
    ],
    token: options.Token = None,
    certificate: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="A PEM file to trust for TLS."),
    ] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A variable for the command.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a board of that name.")] = False,
) -> None:
    """Register a board, or a local stdio server."""
    if not force and registry.find(name):
        raise UserError(f"{name} is registered already. Add --force to replace it.")
    if len(where) > 1 or shutil.which(where[0]):
        board = _local_server(name, where, env or [])
    elif env:
        raise UserError("--env is for a command. A board at an address has no use for it.")
    else:
        board = replace(targets.with_default_token(targets.at(where[0], token)), name=name)
    if certificate:
        board = replace(board, certificate=_pem(certificate))
    registry.add(board)
    print(f"Registered {name}: {board.address}")


@boards.command("list")
def list_boards(as_json: options.AsJson = False) -> None:
    """Show what is registered. Tokens are never shown."""
    rows = [
        {
            "name": board.name,
            "kind": _kind(board),
            "address": board.address,
            "has_token": bool(board.token),
            "unique_id": board.unique_id,
        }
        for board in registry.load().values()
    ]
    if as_json:
        print(json.dumps(rows))
    elif not rows:
        print("No boards yet. `chipmcp deploy` or `chipmcp boards add NAME URL` registers one.")
    else:
        width = max(len(row["name"]) for row in rows)
        for row in rows:
            note = "  (with a token)" if row["has_token"] else ""
            note += f"  chip {row['unique_id']}" if row["unique_id"] else ""
            print(f"{row['name']:{width}}  {row['kind']:6}  {row['address']}{note}")


@boards.command()
def find(
    networks: Annotated[
        list[str] | None,
        typer.Argument(help="Ask each address of these, such as 192.168.1.0/24, and no others."),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the boards on the network, and note the new address of any that has moved."""
    from chipmcp_tools.finding import search, survey

    addresses = [each for network in networks or () for each in search.addresses_in(network)]
    rows = survey.rows(search.search(addresses or [*search.broadcast_addresses(), "127.0.0.1"]))
    if as_json:
        print(json.dumps(rows))
    elif not rows:
        print("No board answered. If broadcasts do not reach it, name its network: see --help.")
    else:
        names, urls = (max(len(row[key]) for row in rows) for key in ("name", "url"))
        for row in rows:
            where = f"{row['name']:{names}}  {row['url']:{urls}}  chip {row['unique_id']}"
            print(f"{where}  {survey.NOTES[row['status']].format(row['registered_as'])}")


@boards.command()
def remove(name: str) -> None:
    """Forget a board and its token. The board itself is not touched."""
    registry.remove(name)
    print(f"Removed {name}")


def _kind(board: Board) -> str:
    if board.url:
        return "mqtt" if targets.is_broker(board) else "http"
    return "serial" if board.port else "stdio"


def _local_server(name: str, command: list[str], env: list[str]) -> Board:
    """A desktop client starts the gateway in another folder and with a bare PATH, so pin both."""
    if not (program := shutil.which(command[0])):
        raise UserError("give one address, or after -- a command that is installed")
    if not all("=" in pair for pair in env):
        raise UserError("write --env as KEY=VALUE")
    variables = {"PATH": os.environ.get("PATH", os.defpath)}
    variables |= {key: value for key, _, value in (pair.partition("=") for pair in env)}
    command = [os.path.abspath(program), *command[1:]]
    return Board(name, command=command, folder=os.getcwd(), env=variables)


def _pem(path: Path) -> str:
    try:
        text = path.read_text("utf-8-sig")
        ssl.create_default_context(cadata=text)
    except (ValueError, TypeError, ssl.SSLError):
        raise UserError(f"{path} holds no PEM certificate") from None
    return text
