"""`chipmcp sim`: the firmware on this computer, with simulated hardware."""

import enum
import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

app = typer.Typer()


class Runtime(enum.StrEnum):
    MICROPYTHON = "micropython"
    CPYTHON = "cpython"


@app.command()
def sim(
    port: Annotated[
        int | None, Option(min=1, max=65535, help="The port on 127.0.0.1.", show_default="8080")
    ] = None,
    project: Annotated[Path, Option(help="The folder with device.toml and app.py.")] = Path("."),
    token: Annotated[str | None, Option(help="Require this token.")] = None,
    read_token: Annotated[str | None, Option(help="Also accept this read-only token.")] = None,
    runtime: Annotated[
        Runtime, Option(case_sensitive=False, help="cpython needs no MicroPython build.")
    ] = Runtime.MICROPYTHON,
    heap: Annotated[
        str | None, Option(help="MicroPython's heap, such as 200k.", show_default="the chip's")
    ] = None,
    chip: Annotated[str | None, Option(help="esp32, esp32s2, esp32s3, esp32c3 or esp32c6.")] = None,
    state: Annotated[Path | None, Option(help="Keep the board's files in this folder.")] = None,
    flash: Annotated[Path | None, Option(help="Keep them in this littlefs image.")] = None,
    serial: Annotated[
        bool, Option("--serial", help="Be a blank board on a serial port, to deploy to.")
    ] = False,
    wrap_in: Annotated[
        float | None,
        Option(min=0.001, max=1e6, help="Wrap the tick counter this many seconds after each boot."),
    ] = None,
    events: Annotated[Path | None, Option(help="Log hardware events here, as JSON lines.")] = None,
    do: Annotated[
        list[str] | None, Option(help="A control to apply before booting, such as 'wifi down'.")
    ] = None,
    under: Annotated[
        str, Option(help="Run the interpreter under this command, such as a profiler.")
    ] = "",
    watch: Annotated[bool, Option(help="Restart when a file of the project is saved.")] = True,
) -> None:
    """Run the firmware on this computer, with simulated hardware."""
    from chipmcp_tools.project.chips import supported_chip
    from chipmcp_tools.sim.routes import DEFAULT_PORT
    from chipmcp_tools.sim.settings import Settings, heap_bytes
    from chipmcp_tools.sim.simulator import simulate

    simulate(
        Settings(
            project=project,
            port=port if serial else port or DEFAULT_PORT,
            runtime=runtime.value,
            heap=0 if heap is None else heap_bytes(heap),
            chip=chip and supported_chip(chip).id,
            token=token,
            read_token=read_token,
            state=state,
            flash=flash,
            serial=serial,
            wrap_in_ms=round(wrap_in * 1000) if wrap_in else None,
            events=events,
            controls=do or [],
            under=shlex.split(under),
            watch=watch and not serial,
        )
    )
