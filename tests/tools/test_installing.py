"""The product as users install it, away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from chipmcp_tools import sources
from chipmcp_tools.board.mip import package_json
from chipmcp_tools.program import free_port
from support.deploy import SECRETS, Project, tool_names
from support.sim import serial_board
from support.wire import Wire, text_of

CHECKOUT = sources.DEVICE
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
SERVER = """\
import asyncio
from chipmcp import Int, Server
from chipmcp.http import serve

server = Server("mine", "1")
server.tool("Doubles.", Int("n", "A number"), name="double")(lambda n: 2 * n)
asyncio.run(serve(server, port=80, on_listening=lambda: print("listening")))
"""


def from_a_wheel(source):
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", source.parent, source], check=True)
    return next(source.parent.glob("*.whl"))


def from_git(source):
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.com")
    for step in (("init", "-q"), ("add", "."), ("commit", "-q", "--no-gpg-sign", "-m", "Test")):
        subprocess.run([*git, *step], cwd=source, check=True)
    return f"git+{source.as_uri()}"


def install(package, folder):
    """Into an environment that borrows this one's dependencies, but cannot see the checkout."""
    source = folder / "source"
    shutil.copytree(
        CHECKOUT, source, ignore=shutil.ignore_patterns(".venv", ".git", ".*cache", "tests")
    )
    venv.create(folder / "env", symlinks=True)
    python = folder / "env/bin/python"
    subprocess.run([*PIP, "--python", python, "install", "--no-deps", package(source)], check=True)
    shutil.rmtree(source)
    packages = next(folder.glob("env/lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = "from chipmcp_tools import sources; print(sources.DEVICE, sources.LIBRARY)"
    assert (
        subprocess.check_output([python, "-c", where], cwd=folder, text=True).count(str(packages))
        == 2
    )
    return python.with_name("chipmcp")


@pytest.mark.parametrize("package", [from_a_wheel, from_git])
def test_an_installed_command_simulates_and_deploys(tmp_path, monkeypatch, package):
    monkeypatch.delenv("PYTHONPATH", raising=False)  # which may lead to the checkout
    project = Project(tmp_path, install(package, tmp_path), secrets_toml=SECRETS)
    project.succeeds("init")
    port = free_port()
    with project.start("sim", "--port", port) as simulator:
        try:
            news = (line for line in simulator.stdout if line.startswith("chipmcp: "))
            assert "the project needs" in next(news)
            assert "ready at" in next(news)
            assert text_of(Wire(port).call("greet", name="Ada")) == "Hello, Ada!"
        finally:
            simulator.terminate()
    with serial_board(tmp_path) as board:
        project.succeeds("deploy", "--port", board.serial)
        assert "greet" in tool_names(board)


def test_package_json_lists_exactly_the_librarys_files():
    hint = "refresh it with: python -m chipmcp_tools.board.mip"
    assert (CHECKOUT / "package.json").read_text() == package_json(), hint


def test_mip_installs_a_working_library(tmp_path):
    (tmp_path / "main.py").write_text(SERVER)
    with serial_board(tmp_path) as board:
        board.mpremote("mip", "install", str(CHECKOUT / "package.json"))
        board.mpremote("cp", str(tmp_path / "main.py"), ":main.py", "+", "reset")
        board.wait_for("listening")
        assert text_of(Wire(board.port).call("double", n=21)) == "42"
