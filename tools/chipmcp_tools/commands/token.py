from pathlib import Path
from typing import Annotated

import typer

from chipmcp_tools.board import targets
from chipmcp_tools.errors import UserError
from chipmcp_tools.project import load_config, secrets
from chipmcp_tools.project.options import BoardUrl, Port, Project, Timeout, Yes, file_errors

app = typer.Typer()


@app.command()
def token(
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Replace it, here and on the board.")
    ] = False,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="The second token, which can change nothing.")
    ] = False,
    board: targets.OneBoard = None,
    port: Port = None,
    project: Project = Path(),
    timeout: Timeout = 45,
    url: BoardUrl = None,
    yes: Yes = False,
) -> None:
    """Print the token that clients must send, or replace it."""
    from chipmcp_tools.board import siblings

    key = "read_token" if read_only else "token"
    if "token" not in secrets.load_secrets(project):
        raise UserError(f"{project.resolve()} has no token. Give --project, or run `chipmcp init`.")
    if rotate:
        with file_errors():
            _rotate(key, project, board, port, timeout, url, yes)
        return
    name = board and targets.choose(project, port, [board])[0].name.lower()
    sibling = name if name in siblings.names(project) else None
    if name and not sibling and name != load_config(project)["name"]:
        raise UserError(f"{name} is not one of the boards of {project.resolve()}.")
    if not (known := siblings.secrets_of(project, sibling).get(key)):
        raise UserError("there is no read-only token. Make one: chipmcp token --read-only --rotate")
    print(known)


def _rotate(
    key: str,
    project: Path,
    board: str | None,
    port: str | None,
    timeout: float,
    url: str | None,
    yes: bool,
) -> None:
    from chipmcp_tools.board import deploy, ports
    from chipmcp_tools.board.identity import Claim
    from chipmcp_tools.board.trial import Patience

    if key in secrets.environment_secrets():
        raise UserError(f"{secrets.variable(key)} would override the new token. Unset it first.")
    new, had_one = secrets.new_token(), key in secrets.load_secrets(project)
    try:
        (target,) = targets.choose(project, port, [board] if board else [])
    except ports.NoBoard:
        secrets.save_secrets(project, {key: new})
        effect = "STILL ACCEPTS THE OLD ONE" if had_one else "will not accept it"
        print(
            f"Saved a new {key} in {secrets.FILE}. No board is plugged in, so yours {effect} "
            "until you run `chipmcp deploy`."
        )
    else:
        options = deploy.Options(Patience(timeout), url)
        deploy.replace_token(project, target, Claim(project, yes), options, key, new)
        print(f"The board now has a new {key}. Set your clients up again with `chipmcp connect`.")
