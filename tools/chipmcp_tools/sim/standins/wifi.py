"""The chip's radio and the networks that it may join.

The usual network answers to any name, so that any project can join it. Others can be added by name.
"""

import ipaddress
import shlex
from typing import TYPE_CHECKING

from chipmcp_tools.errors import UserError
from chipmcp_tools.sim.standins import access_point

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board
    from chipmcp_tools.sim.standins.clock import Alarm

IDLE, CONNECTING, GOT_IP = 1000, 1001, 1010
BEACON_TIMEOUT, NO_AP_FOUND, WRONG_PASSWORD = 200, 201, 202
MOST_SCANNED = 6  # the link to the device makes each take several times its heap on a chip
STATES = {
    IDLE: "idle",
    CONNECTING: "connecting",
    GOT_IP: "connected",
    BEACON_TIMEOUT: "dropped",
    NO_AP_FOUND: "no access point",
    WRONG_PASSWORD: "wrong password",
}


class Wifi:
    def __init__(self, board: "Board", join_seconds: float) -> None:
        self._board = board
        self._attempt: Alarm | None = None
        self.access_point = access_point.AccessPoint(board)
        self.others: dict[bytes, bytes] = {}  # each one's password, by name
        # The usual network
        self.in_range = True
        self.password: bytes | None = None  # None lets any password in
        self.address = "127.0.0.1"
        self.rssi = -55
        self.join_seconds = join_seconds
        self.time_server = True
        self.time_seconds = 0.0
        self.lookup_seconds = 0.0
        self.reset()

    def reset(self) -> None:
        self.access_point.reset()
        self.status = IDLE
        self._failure: int | None = None
        self.active = False
        self.hostname = "mpy-" + self._board.chip.id
        self.ssid = self.key = b""
        self.power_saving = 1
        self.reconnects = -1
        self.disconnect()

    @property
    def connected(self) -> bool:
        return self.status == GOT_IP

    def connect(self) -> None:
        self._retries = self.reconnects
        self._become(CONNECTING)
        self._try_later()

    def require_idle(self) -> None:
        if self._attempt:
            raise OSError("Wifi Internal State Error")
        if self.connected:
            raise OSError("Wifi Internal Error")

    def disconnect(self) -> None:
        if self._attempt:
            self._attempt.cancel()
            self._attempt = None
        self._become(IDLE)

    def drop(self) -> None:
        """The usual network lets the chip go."""
        if self.connected and self.ssid not in self.others:
            self._fail(BEACON_TIMEOUT)

    def change_others(self, line: str) -> None:
        """Obey `wifi add NAME [PASSWORD]` or `wifi remove NAME`."""
        try:
            _, verb, name, *password = map(str.encode, shlex.split(line))
        except ValueError:
            raise UserError("give the network's name, in quotes if it has a space.") from None
        self.others.pop(name, None)
        if self.connected and self.ssid == name:
            self._fail(BEACON_TIMEOUT)
        if verb.lower() == b"add":
            self.others[name] = b" ".join(password)

    def scan(self) -> list[tuple]:
        """Each network's name, address, channel, signal, security, and whether it is hidden."""
        found = {b"simulator": self.password} if self.in_range else {}
        return [
            (name, bytes(6), 1, self.rssi - place, access_point.WPA2 * (password != b""), False)
            for place, (name, password) in enumerate((found | self.others).items())
            if not self._attempt  # a chip finds nothing while it connects
        ][:MOST_SCANNED]

    def host(self) -> str:
        """Where on the computer the chip's servers listen."""
        return self.address if ipaddress.ip_address(self.address).is_loopback else "127.0.0.1"

    def announce(self) -> None:
        self._board.record_change(
            "wifi",
            state=STATES[self.status],
            address=self.address if self.connected else None,
            ssid=self.ssid.decode(errors="replace"),
            hostname=self.hostname,
            power_saving=bool(self.power_saving),
        )

    @property
    def reported_status(self) -> int:
        """A lost beacon hides behind "connecting". Other failures stand until the next outcome."""
        if self._failure in (NO_AP_FOUND, WRONG_PASSWORD):
            return self._failure
        return CONNECTING if self.status == BEACON_TIMEOUT and self._attempt else self.status

    def _try_later(self, least: float = 0.0) -> None:
        clock = self._board.clock
        self._attempt = clock.call_at(clock.monotonic() + max(self.join_seconds, least), self._try)

    def _try(self) -> None:
        self._attempt = None
        if not (self.in_range or self.ssid in self.others):
            self._fail(NO_AP_FOUND)
        elif self.others.get(self.ssid, self.password) not in (None, self.key):
            self._fail(WRONG_PASSWORD)
        else:
            self._failure = None
            self._become(GOT_IP)

    def _fail(self, reason: int) -> None:
        self._failure = reason
        self._become(reason)
        if self._retries:
            self._retries -= 1
            self._try_later(0.1)

    def _become(self, status: int) -> None:
        if status != self.status:
            self.status = status
            self.announce()
