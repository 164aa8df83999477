"""A traceback on the console names the files and lines of the source."""

import ast
import re

import pytest

from chipmcp_tools import sources
from support.sim import simulator

APP = """
import asyncio
import firmware

def setup(server):
    def misuse():
        firmware.log_entries.cleaned(b"[1]")

    def exhaust():
        return bytearray(1_000_000)

    async def background():
        server.remove_tool("absent")

    def start():
        asyncio.create_task(background())

    for tool in misuse, exhaust, start:
        server.tool("Fail.")(tool)
"""


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with simulator(tmp_path_factory.mktemp("board"), toml="", app=APP, overflows=True) as sim:
        yield sim


def source_of(file):
    if file == "app.py":
        return APP
    path = (sources.LIBRARY.parent if file.startswith("chipmcp") else sources.DEVICE).joinpath(
        *file.split(".")
    )
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text()


def traceback_of(sim, tool):
    """Its (file, line's text) pairs and its last line. Each line must be in the function named."""
    before = len(sim.console())
    sim.wire().call(tool)
    pattern = r"Traceback .*\n((?:  File .*\n)+)(\w+: .*)\n"
    found = sim.until(lambda: re.search(pattern, sim.console()[before:]))
    frames = []
    for file, line, function in re.findall(r'File "(.*)", line (\d+), in (\S+)', found[1]):
        if not file.startswith("asyncio/"):
            source = source_of(file)
            assert any(
                getattr(node, "name", "") == function and node.lineno < int(line) <= node.end_lineno
                for node in ast.walk(ast.parse(source))
            ), found[0]
            frames.append((file, source.splitlines()[int(line) - 1].strip()))
    return frames, found[2]


def test_through_the_library_the_app_and_the_firmware(sim):
    (*library, app, _, firmware), error = traceback_of(sim, "misuse")
    assert library and all(file.startswith("chipmcp.") for file, _ in library)
    assert app == ("app.py", 'firmware.log_entries.cleaned(b"[1]")')
    assert firmware[0] == "firmware.log_entries" and firmware[1].endswith("= facts")
    assert error.startswith("ValueError")


def test_from_a_background_task(sim):
    (app, server, *_), _ = traceback_of(sim, "start")
    assert app == ("app.py", 'server.remove_tool("absent")')
    assert server[0] == "chipmcp.server" and '"tools", name' in server[1]


def test_of_a_memory_error(sim):
    (*library, app), error = traceback_of(sim, "exhaust")
    assert library and app == ("app.py", "return bytearray(1_000_000)")
    assert error.startswith("MemoryError")
