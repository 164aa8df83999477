"""The board's own access point, and what is done with the network that its page is given."""

import asyncio

import network

import firmware.network
from chipmcp import base
from chipmcp.base import memory
from chipmcp.base.sockets import Acceptor
from firmware import say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from socket import socket

PAGEABLE = True


class Portal:
    def __init__(self, password: str) -> None:
        self._password = password
        self.names: "list[bytes]" = []  # of the networks in range, the strongest first
        self._due = 0  # the uptime of the next scan
        self.wanted: "tuple[str, str] | None" = None  # the name and password that are on trial
        self.message = ""  # what came of the last trial
        self._tasks: "list[asyncio.Task[None]]" = []
        self._sockets: "list[socket | Acceptor]" = []

    async def run(self, wlan: network.WLAN) -> bool:
        """Called between attempts on the known networks. True if the board has joined a new one."""
        if system.uptime >= self._due and not self.wanted and memory.has_room(5000, True):
            wlan.disconnect()  # the chip cannot scan while it connects
            await base.threads.run(self._scan, wlan)
        if not self._tasks:
            self._open()
        if not self.wanted:
            return False
        (ssid, key), said = self.wanted, {}
        if not await firmware.network.joining.connect(wlan, ssid, key, 0, said):
            reason = firmware.network.outage.explain(said[ssid])
            self.message = 'Could not join "%s": %s. Nothing was changed.' % (ssid, reason)
            self.wanted = None
            return False
        self.message = 'Joined "%s" as %s.' % (ssid, wlan.ifconfig()[0])
        try:
            firmware.network.known.save(ssid, key)
        except OSError as error:
            self.message += " It could not be saved (%r), so a restart will forget it." % error
        say("Wi-Fi: " + self.message)
        await asyncio.sleep(4)  # for the page to show it
        return True

    def _scan(self, wlan: network.WLAN) -> None:
        """Runs in a thread, because it blocks for seconds."""
        try:
            names = []
            for found in sorted(wlan.scan(), key=lambda found: -found[3]):
                if found[0] and found[0] not in names:
                    names.append(found[0])
            self.names = names[:12]
        except OSError:
            pass  # the page keeps the last list, and takes any name
        finally:
            self._due = system.uptime + 60

    def _open(self) -> None:
        name, wlan = system.name[:26] + "-setup", network.WLAN(network.AP_IF)
        Acceptor.only_from = "127.0.0.1"  # the board's servers listen on every interface
        wlan.active(True)  # the chip takes no settings before this
        wlan.config(ssid=name, security=wlan.SEC_WPA2, key=self._password, max_clients=2)
        address = wlan.ifconfig()[0]
        self._sockets.append(listener := firmware.network.wifi.listen(address, 53))
        self._sockets.append(acceptor := Acceptor(address, 80, None))
        acceptor.only_from = None
        self._tasks = [
            asyncio.create_task(firmware.network.portal_dns.serve(listener, address)),
            asyncio.create_task(firmware.network.portal_http.serve(acceptor, address, self)),
        ]
        say('Wi-Fi: to choose a network, join "%s" and open http://%s/' % (name, address))

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for each in self._sockets:
            each.close()
        network.WLAN(network.AP_IF).active(False)
        Acceptor.only_from = None
