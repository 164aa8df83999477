from pathlib import Path
from typing import Annotated

import typer

from chipmcp_tools.errors import UserError
from chipmcp_tools.project.chips import supported_chip
from chipmcp_tools.project.config import NAME_RULE, is_host_name, load_config
from chipmcp_tools.project.create import complete_secrets, create_files, create_test
from chipmcp_tools.project.options import Project, file_errors

app = typer.Typer()


@app.command()
def init(
    name: Annotated[
        str | None, typer.Option(help="The board answers as NAME.local. By default, the folder's.")
    ] = None,
    chip: Annotated[str | None, typer.Option(help="Such as esp32 or esp32s3.")] = None,
    project: Project = Path(),
) -> None:
    """Create device.toml, app.py, its test and secrets.toml. Files that exist are kept."""
    if name is not None and not is_host_name(name):
        raise UserError(f"--name {NAME_RULE}.")
    chip = chip and supported_chip(chip).id
    with file_errors():
        project.mkdir(parents=True, exist_ok=True)
        if (project / "device.toml").exists():
            print(f"Kept {project / 'device.toml'} as it is.")
        create_files(project, name and name.lower(), chip)
        create_test(project)
        complete_secrets(project, load_config(project), need_wifi=False)
    print("Next: `chipmcp sim` to try it here, or `chipmcp flash` to set up a board.")
