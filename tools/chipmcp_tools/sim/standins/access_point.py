"""The access point that the chip opens itself. What listens on it gets a free port on loopback."""

from typing import TYPE_CHECKING, Any

from chipmcp_tools.program import free_port

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

ADDRESS = "192.168.4.1"
OPEN, WPA2 = 0, 3


class AccessPoint:
    def __init__(self, board: "Board") -> None:
        self._board = board
        self._ports: dict[int, int] = {}  # the computer's, by the chip's
        self.active = False
        self.reset()

    def reset(self) -> None:
        self.switch(False)
        self.settings: dict[str, Any] = {"ssid": "ESP", "key": "", "security": OPEN}

    def switch(self, on: bool) -> None:
        was_on, self.active = self.active, on
        if was_on and not on:
            self._board.record("access_point", on=False)

    def configure(self, changes: dict[str, Any]) -> None:
        if not self.active:
            raise OSError("Wifi Invalid Mode")
        if changes.keys() - {*self.settings, "max_clients"}:
            raise ValueError("unknown config param")
        settings = self.settings | changes
        if settings["security"] != OPEN and len(settings["key"]) < 8:
            raise OSError("Wifi Invalid Password")
        self.settings = settings
        self._board.record(
            "access_point",
            on=True,
            ssid=settings["ssid"],
            password=None if settings["security"] == OPEN else settings["key"],
            url=f"http://127.0.0.1:{self.port(80)}/",
            dns_port=self.port(53),
        )

    def port(self, inside: int) -> int:
        if inside not in self._ports:
            self._ports[inside] = free_port()
        return self._ports[inside]
