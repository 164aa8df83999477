from pathlib import Path
from typing import Annotated

import typer

from chipmcp_tools.board import targets
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.options import BoardUrl, Port, Project, Timeout, Yes, file_errors

app = typer.Typer()


@app.command()
def deploy(
    boards: Annotated[
        list[str] | None,
        typer.Option("--board", metavar="NAME_OR_URL", help=f"{targets.BOARD_HELP} Repeatable."),
    ] = None,
    port: Port = None,
    project: Project = Path(),
    name: targets.Name = None,
    timeout: Timeout = 45,
    trial: Annotated[
        int,
        typer.Option(
            min=0,
            max=3600,
            envvar="CHIPMCP_TRIAL",
            help="Seconds for which a new release must serve before it is kept.",
        ),
    ] = 5,
    rollback: Annotated[
        bool, typer.Option(help="By cable, --no-rollback keeps a release that fails.")
    ] = True,
    url: BoardUrl = None,
    yes: Yes = False,
) -> None:
    """Put the firmware and your project on a board, by cable or over the network."""
    from chipmcp_tools.board import deploy
    from chipmcp_tools.board.identity import Claim
    from chipmcp_tools.board.trial import Patience

    options = deploy.Options(Patience(timeout, trial), url, rollback)
    with file_errors():
        deploy.check_project(project)
        chosen = targets.choose(project, port, boards or ())
        if name and len(chosen) > 1:
            raise UserError("--name is for one board.")
        for done, board in enumerate(chosen, 1):
            if len(chosen) > 1:
                print(f"== {board.name} ({done} of {len(chosen)}) ==")
            try:
                deploy.deploy(project, board, Claim(project, yes, name), options)
            except UserError as error:
                if left := ", ".join(each.name for each in chosen[done:]):
                    raise UserError(f"{error} Not deployed to: {left}.") from None
                raise
