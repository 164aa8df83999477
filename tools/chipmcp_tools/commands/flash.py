from pathlib import Path
from typing import Annotated

import typer

from chipmcp_tools import registry
from chipmcp_tools.board import targets
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.chips import STANDARD
from chipmcp_tools.project.options import BoardUrl, Port, Project, Timeout, Yes, file_errors

app = typer.Typer()

FIRST_START_SECONDS = 10


@app.command()
def flash(
    port: Port = None,
    image: Annotated[
        Path | None, typer.Option(help="A MicroPython .bin, in place of the official one.")
    ] = None,
    variant: Annotated[
        str | None,
        typer.Option(
            help="standard, spiram, spiram_oct, unicore or d2wd. By default, what the chip reports."
        ),
    ] = None,
    yes: Yes = False,
    then_deploy: Annotated[
        bool, typer.Option("--deploy/--no-deploy", help="Also deploy the firmware.")
    ] = True,
    baud: Annotated[int, typer.Option(min=115200, help="The speed of writing.")] = 460800,
    mirror: Annotated[
        str, typer.Option(envvar="CHIPMCP_MIRROR", help="The URL of the folder of images.")
    ] = "https://micropython.org/resources/firmware",
    project: Project = Path(),
    name: targets.Name = None,
    timeout: Timeout = 45,
    url: BoardUrl = None,
) -> None:
    """Erase a board, install MicroPython, and deploy the firmware."""
    from chipmcp_tools.board import console, deploy, images, ports, siblings
    from chipmcp_tools.board.bootloader import Bootloader
    from chipmcp_tools.board.identity import Attached, Claim, agreed
    from chipmcp_tools.board.trial import Patience
    from chipmcp_tools.project import create, load_config
    from chipmcp_tools.project.config import named_variant
    from chipmcp_tools.project.secrets import setup_note

    with file_errors():
        deploy.check_project(project)
        claim = Claim(project, yes, name)
        with Bootloader(port or ports.find_port()) as bootloader:
            chip = bootloader.chip
            print(f"Found an {chip.name}.")
            variant = variant or named_variant(project)
            if variant or not image:
                chip = chip.with_variant(variant or bootloader.variant())
                print(f"Its variant of MicroPython is {chip.variant}.")
            if not variant and not image and (chip.id, chip.variant) == ("esp32", STANDARD):
                print("If its module has PSRAM, as a WROVER does, give --variant spiram.")
            config = load_config(project, chip.id, chip.variant)
            if then_deploy:
                deploy.check_fit(project, config, chip, None if image else chip.has_psram)
            content = (
                images.image_from(image, chip) if image else images.official_image(chip, mirror)
            )
            known = registry.with_id(bootloader.unique_id)
            if known and known.project == str(claim.folder):
                claim.keep_name(Attached(bootloader.unique_id, known.name.lower()))
            loss = ""
            if known and (known.name, known.project) != (claim.name, str(claim.folder)):
                loss = (
                    f" It runs the project {known.name} from {known.project},"
                    f" and {claim.folder} holds {claim.name}."
                )
            question = f"Erase everything on the {chip.name} at {bootloader.port}?{loss}"
            if not (yes or agreed(question)):
                raise UserError(
                    f"nothing was erased.{loss} "
                    "Answer y or give --yes; `chipmcp deploy` keeps its files."
                )
            if then_deploy:
                claim.require_name(Attached(bootloader.unique_id))
                secrets = siblings.complete(project, claim.sibling, config, {}, None)
                if "setup_password" in secrets:
                    print(setup_note(claim.name, secrets))
                if not (project / "device.toml").exists():
                    create.create_files(project, chip=chip.id)
            bootloader.erase_and_write(content, baud)
        print("MicroPython is installed.")
        if then_deploy:
            found = console.await_prompt(bootloader.plug, FIRST_START_SECONDS)
            if not found:  # a chip that was started with BOOT held can stay in its bootloader
                print("The board has not started. Tap its reset button.", flush=True)
                found = console.await_prompt(bootloader.plug, timeout)
            if not found:
                raise UserError("the board did not start. Reset it, then run `chipmcp deploy`.")
            options = deploy.Options(Patience(timeout), url)
            deploy.deploy(project, targets.on_cable(found), claim, options)
