import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from chipmcp_tools import registry
from chipmcp_tools.board.clients import Client, SetUp, set_up, set_up_for_all
from chipmcp_tools.errors import UserError
from chipmcp_tools.project import load_config, load_secrets
from chipmcp_tools.project.config import Config
from chipmcp_tools.project.options import Project

app = typer.Typer()


@app.command()
def connect(
    client: Annotated[Client, typer.Argument(case_sensitive=False, help="Your AI client.")],
    url: Annotated[
        str | None, typer.Option(help="The server's URL, if not the deployed board's.")
    ] = None,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Use the token that can change nothing.")
    ] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Reach every registered board and broker, by the gateway.")
    ] = False,
    project: Project = Path(),
) -> None:
    """Print what an AI client needs in order to reach the board, or all boards."""
    if everything and (url or read_only):
        raise UserError("--url and --read-only are for one board, so they cannot go with --all.")
    result = _for_all(client) if everything else _for_one(client, url, read_only, project)
    print(result.instruction, file=sys.stderr)
    print(result.text)


def _for_all(client: Client) -> SetUp:
    if not registry.load():
        raise UserError("nothing is registered yet. Run `chipmcp deploy` or `chipmcp boards add`.")
    return set_up_for_all(client)


def _for_one(client: Client, url: str | None, read_only: bool, project: Path) -> SetUp:
    if url and not re.fullmatch(r"https?://[!-~]+", url):
        raise UserError("--url must look like http://192.168.1.50/mcp")
    board = _board(project, url)
    if read_only:
        token = load_secrets(project).get("read_token")
        if not (token and board.token and board.url) or client == Client.CLAUDE_DESKTOP:
            raise UserError(
                "--read-only needs a client that uses HTTP, and a token from "
                "`chipmcp token --read-only --rotate`."
            )
        board = replace(board, token=token)
    result = set_up(client, board)
    if client == Client.CLAUDE_DESKTOP:
        _register(board)
    return result


def _register(board: registry.Board) -> None:
    """The gateway finds boards by name. One that is registered already is never replaced."""
    known = registry.find(board.name)
    if not known:
        registry.add(board)
        print(f"Registered {board.name} at {board.url} for the gateway.", file=sys.stderr)
    elif known.url != board.url:
        raise UserError(
            f"{known.name} is registered at another address. Add this one under a new name with "
            "`chipmcp boards add`, then connect without --url."
        )


def _board(project: Path, url: str | None) -> registry.Board:
    """The address is the one last deployed to, and the token is the project's."""
    config = load_config(project)
    name = config["name"]
    token = None if config["public"] else load_secrets(project).get("token")
    if not url and (known := registry.find(name)):
        return replace(known, token=token or known.token)
    if not (url or token or config["public"]):
        raise UserError(
            "there is no board here yet. Run `chipmcp flash`, or give --project or --url."
        )
    return registry.Board(name, url or _own_url(config), token=token)


def _own_url(config: Config) -> str:
    scheme, usual_port = ("https", 443) if config["tls"] else ("http", 80)
    port = "" if config["port"] == usual_port else f":{config['port']}"
    return f"{scheme}://{config['name']}.local{port}/mcp"
