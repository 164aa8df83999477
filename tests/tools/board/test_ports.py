import errno
import os
import pty
import signal

import pytest
import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from chipmcp_tools.board import ports
from chipmcp_tools.commands.token import token
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.secrets import stored_secrets
from support.deploy import SECRETS, TOKEN, Project

ESPRESSIF, SILICON_LABS, OTHER = 0x303A, 0x10C4, 0x1234


@pytest.fixture
def attach(monkeypatch):
    def attach(**vendors):
        found = [ListPortInfo(name, skip_link_detection=True) for name in vendors]
        for port in found:
            port.vid = vendors[port.device]
        monkeypatch.setattr(list_ports, "comports", lambda: found)

    return attach


@pytest.fixture
def terminal():
    """A serial port with nothing behind it: its name, and the far end."""
    far, near = pty.openpty()
    yield os.ttyname(near), far
    os.close(far)
    os.close(near)


def test_the_board_is_told_from_other_ports(attach):
    attach(builtin=None, modem=OTHER, board=ESPRESSIF)
    assert ports.find_port() == "board"
    attach(builtin=None, unusual=OTHER)
    assert ports.find_port() == "unusual"


def test_no_board_and_two_boards(attach):
    attach(builtin=None)
    with pytest.raises(UserError, match="no board found. Plug one in"):
        ports.find_port()
    attach(one=ESPRESSIF, two=SILICON_LABS)
    with pytest.raises(UserError, match=r"\(one, two\). Choose one with --port"):
        ports.find_port()


def test_no_permission(monkeypatch, terminal):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="sudo usermod -aG"):
        patch.setattr(os, "open", refuse)  # root, as in CI, may open anything
        ports.open_port(terminal[0])


@pytest.mark.parametrize("command", ["flash", "deploy", "monitor"])
def test_a_missing_or_busy_port(tmp_path, terminal, command):
    project = Project(tmp_path)
    assert "there is no port" in project.fails(command, "--port", tmp_path / "ttyUSB9")
    with serial.Serial(terminal[0], exclusive=True):
        assert "is in use" in project.fails(command, "--port", terminal[0])
    assert not list(project.folder.iterdir())


@pytest.mark.parametrize("command", ["flash", "deploy"])
def test_a_projects_mistake_is_named_before_the_port_is_opened(tmp_path, command):
    project = Project(tmp_path, device_toml='chip = "esp32"\n[pins]\nspeaker = 34')
    assert "input-only" in project.fails(command, "--port", tmp_path / "none")
    project.write("device.toml", "")
    project.write("app.py", "import os\ndef setup(:\n")
    assert "app.py, line 2" in project.fails(command, "--port", tmp_path / "none")
    project.write("app.py", "import asyncio\nasyncio.run(main())\n")
    assert "def setup(server)" in project.fails(command, "--port", tmp_path / "none")


def test_a_port_with_no_micropython(tmp_path, terminal):
    assert "chipmcp flash" in Project(tmp_path).fails("deploy", "--port", terminal[0])


def test_a_port_with_no_bootloader(tmp_path, terminal):
    assert "BOOT button" in Project(tmp_path).fails("flash", "--port", terminal[0])


def test_monitor_shows_lines_as_text_and_sends_nothing(tmp_path, terminal):
    name, board = terminal
    with Project(tmp_path).start("monitor", "--port", name) as monitor:
        try:
            assert "Listening" in monitor.stderr.readline()
            os.write(
                board, "\x1b[0;32mchipmcp: température\x1b[0m\r\n".encode() + b"\xff\x1b]0;x\x07\n"
            )
            assert monitor.stdout.readline() == "chipmcp: température\n"
            assert monitor.stdout.readline() == "\ufffd]0;x\n"
        finally:
            monitor.send_signal(signal.SIGINT)
        assert monitor.wait(20) == 0
    os.set_blocking(board, False)
    with pytest.raises(BlockingIOError):
        os.read(board, 1)


def test_rotating_with_no_board_says_that_the_old_token_still_works(tmp_path, attach, capsys):
    attach()
    project = Project(tmp_path, secrets_toml=SECRETS)
    token(rotate=True, project=project.folder)
    assert stored_secrets(project.folder)["token"] != TOKEN
    assert "until you run `chipmcp deploy`" in capsys.readouterr().out
