"""Entry point: gathers the commands, and turns a UserError into one line."""

import importlib
import pkgutil
import sys

import typer

from chipmcp_tools import commands
from chipmcp_tools.errors import UserError


def main() -> None:
    app = typer.Typer(
        name="chipmcp",
        help="Flash, simulate and connect ESP32 boards that speak the Model Context Protocol.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # its tracebacks can show locals, and so a token
    )
    for module in pkgutil.iter_modules(commands.__path__, commands.__name__ + "."):
        app.add_typer(importlib.import_module(module.name).app)
    try:
        app()
    except UserError as error:
        sys.exit(f"chipmcp: {error}")
