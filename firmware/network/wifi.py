"""Gets the board on the network, and tells the user its address."""

import asyncio
import select
import socket

import firmware
from chipmcp.base import memory
from firmware import network, say, system

PAGEABLE = True


def start() -> None:
    system.tasks.append(asyncio.create_task(memory.holding(__name__, _run())))
    network.is_joining = True


async def _run() -> None:
    """Return once the board is on the network, however long that takes."""
    try:
        wlan = system.wlan
        assert wlan
        if not wlan.isconnected():
            if system.address:
                say("Wi-Fi: connection lost")
            _set_address(None)
            await network.joining.start(wlan)
        try:
            if not network.finder:
                network.finder = listen("0.0.0.0", 24476)
                network.poller.register(network.finder, select.POLLIN)
        except OSError:
            pass  # out of sockets, so `check` comes back for it
        _set_address(wlan.ifconfig()[0])
        if system.uptime >= network.clock_due:
            network.ntp.start()
    except Exception as error:
        say("Wi-Fi: %r" % error)
    finally:
        network.is_joining = False
        system.tasks.remove(asyncio.current_task())  # pyright: ignore[reportArgumentType]


def listen(host: str, port: int) -> socket.socket:
    """A UDP socket that never blocks."""
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.setblocking(False)
    except OSError:
        listener.close()
        raise
    return listener


def _set_address(address: "str | None") -> None:
    if network.finder and not address:  # the set-up page needs the socket, and must be alone
        network.poller.unregister(network.finder)
        network.finder.close()
        network.finder = None
    if address != system.address:
        system.address = address
        if system.has_builtin_tools and firmware.builtin.hardware:
            firmware.builtin.outputs.show()
        firmware.announcing.announce()
