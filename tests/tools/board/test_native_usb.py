"""A chip's own USB port vanishes at a reset. Terminals stand in for ports, in a list we control."""

import asyncio
import contextlib
import os
import pty
import select
import threading
import tty
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import esptool.cmds
import pytest
import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from chipmcp_tools import serial_link
from chipmcp_tools.board import console, ports
from chipmcp_tools.board.bootloader import Bootloader

# How a board's serial number reads in its ROM, in an S2's ROM, and in MicroPython.
ROM, S2_ROM, MICROPYTHON, STRANGER = (
    "F4:12:FA:00:00:01",
    "0",
    "f412fa0000010000",
    "f412fa0000020000",
)


@pytest.fixture
def usb(monkeypatch):
    present, everything = [], contextlib.ExitStack()
    monkeypatch.setattr(list_ports, "comports", lambda: list(present))
    monkeypatch.setattr(serial_link, "_plugs", {})  # other tests get these terminals' names

    def plug(number, location):
        far, near = pty.openpty()
        tty.setraw(near)
        port = ListPortInfo(os.ttyname(near), skip_link_detection=True)
        port.vid, port.serial_number, port.location = 0x303A, number, location
        port.board = everything.enter_context(open(far, "r+b", 0))
        everything.callback(os.close, near)
        present.append(port)
        return port

    def unplug(port):
        present.remove(port)
        port.board.close()

    with everything:
        yield SimpleNamespace(plug=plug, unplug=unplug)


@pytest.mark.parametrize(("number", "location"), [(ROM, "1-2:1.0"), (ROM, None), (S2_ROM, "1-2")])
def test_a_new_micropython_is_awaited_on_the_port_that_it_ends_up_with(usb, number, location):
    stranger, rom = usb.plug(STRANGER, "1-1:1.0"), usb.plug(number, location)
    with ThreadPoolExecutor() as threads:
        found = threads.submit(console.await_prompt, ports.Plug.at(rom.device), 20)
        assert rom.board.read(1) == b"\r"  # the ROM's port opens, and goes a moment later
        usb.unplug(rom)
        own = usb.plug(MICROPYTHON, location and "1-2:1.1")
        assert own.board.read(1) == b"\r"
        own.board.write(b"\r\n>>> ")
        assert found.result() == own.device
    os.set_blocking(stranger.board.fileno(), False)
    assert stranger.board.read(1) is None


def test_another_board_is_never_taken_for_it(usb):
    own = usb.plug(ROM, "1-2:1.0")
    plug = ports.Plug.at(own.device)
    usb.unplug(own)
    stranger = usb.plug(STRANGER, "1-2:1.0")
    stranger.device = own.device
    with pytest.raises(ports.NoBoard):
        plug.port()
    assert console.await_prompt(plug, 0.1) is None


def test_the_log_follows_a_board_through_a_restart(usb):
    before = usb.plug(MICROPYTHON, "1-2:1.0")
    port = ports.open_port(before.device)
    lines = console.lines(ports.Plug.at(before.device), port, 20)
    after, heard = usb.plug(MICROPYTHON, "1-2:1.0"), threading.Event()
    usb.unplug(before)

    def chatter():
        while not heard.wait(0.05):
            after.board.write(b"ready\n")

    with ThreadPoolExecutor() as threads, port:
        threads.submit(chatter)
        line = next(lines, None)
        heard.set()
    assert line == "ready"


def test_the_gateway_reconnects_to_its_own_board_alone(usb):
    async def greet(name):
        async with serial_link.open_channel(name):
            pass

    def greeted(port, name):
        with ThreadPoolExecutor() as threads:
            attempt = threads.submit(asyncio.run, greet(name))
            heard = select.select([port.board], [], [], 20)[0]
            usb.unplug(port)
            assert "no MCP server answers" in str(attempt.exception())
        return bool(heard)

    first = usb.plug(MICROPYTHON, "1-2:1.0")
    stranger, second = usb.plug(STRANGER, "1-1:1.0"), usb.plug(None, "1-3:1.0")
    assert greeted(first, first.device)
    stranger.device, second.serial_number = first.device, MICROPYTHON
    assert greeted(second, first.device)


def test_the_bootloader_is_found_when_micropythons_port_goes(usb, monkeypatch):
    running, ports_of_rom = usb.plug(MICROPYTHON, "1-2:1.0"), []

    def detect_chip(port, **_):
        if port == running.device:
            ports_of_rom.append(usb.plug(ROM, "1-2:1.0"))
            usb.unplug(running)
            raise serial.SerialException("device disconnected")
        return SimpleNamespace(CHIP_NAME="ESP32-S3")

    monkeypatch.setattr(esptool.cmds, "detect_chip", detect_chip)
    assert Bootloader(running.device).__enter__().port == ports_of_rom[0].device
