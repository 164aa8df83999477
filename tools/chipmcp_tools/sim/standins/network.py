"""The `network` module. It sends no packet."""

from typing import TYPE_CHECKING, Any

from chipmcp_tools.sim.standins import access_point, wifi
from chipmcp_tools.sim.standins.base import ABSENT, Module, Slow, StandIn, integer, text

if TYPE_CHECKING:
    from chipmcp_tools.sim.board import Board

NAME_NOT_FOUND = -202
SCAN_SECONDS = 0.1


class WLAN(StandIn):
    _quick = ("isconnected",)
    IF_STA, IF_AP = 0, 1
    SEC_OPEN, SEC_WPA2 = access_point.OPEN, access_point.WPA2
    PM_NONE, PM_PERFORMANCE, PM_POWERSAVE = range(3)

    def __init__(self, board: "Board", interface: Any = 0, /) -> None:
        if integer(interface) not in (self.IF_STA, self.IF_AP):
            raise ValueError("invalid WLAN interface identifier")
        super().__init__(board, interface)
        self._wifi = board.wifi
        self._access_point = board.wifi.access_point if interface else None

    def active(self, on: Any = ABSENT, /) -> bool:
        if self._access_point:
            if on is not ABSENT:
                self._access_point.switch(bool(on))
            return self._access_point.active
        if on is not ABSENT:
            self._wifi.active = bool(on)
            if not on:
                self._wifi.disconnect()
        return self._wifi.active

    def connect(self, ssid: Any = None, key: Any = None, /, *, bssid: Any = None) -> None:
        name = self._wifi.ssid if ssid is None else text(ssid)[:32]
        password = b"" if key is None else text(key)[:64]
        if bssid is not None and len(text(bssid)) != 6:
            raise ValueError
        self._require_started()
        self._wifi.require_idle()
        if not name:
            raise OSError("Wifi SSID Invalid")
        if ssid is not None:
            self._wifi.ssid, self._wifi.key = name, password
        self._wifi.connect()

    def disconnect(self) -> None:
        self._require_started()
        self._wifi.disconnect()

    def scan(self) -> Slow:
        if not self._wifi.active:
            raise OSError("STA must be active")
        return Slow(SCAN_SECONDS, self._wifi.scan())

    def isconnected(self) -> bool:
        return self._wifi.connected and not self._access_point

    def status(self, parameter: Any = ABSENT, /) -> int:
        if parameter is ABSENT:
            return self._wifi.reported_status
        if parameter != "rssi":
            raise ValueError("unknown status param")
        if not self._wifi.connected:
            raise OSError("Wifi Not Connected")
        return self._wifi.rssi

    def ifconfig(self) -> tuple[str, ...]:
        if self._access_point:
            return access_point.ADDRESS, "255.255.255.0", access_point.ADDRESS, "0.0.0.0"
        if not self._wifi.connected:
            return ("0.0.0.0",) * 4
        return self._wifi.address, "255.255.255.0", "127.0.0.1", "127.0.0.1"

    def ipconfig(self, name: Any, /) -> tuple[str, ...]:
        if name != "addr4":
            raise ValueError("unexpected key")
        return self.ifconfig()[:2]

    def config(self, name: Any = ABSENT, /, **settings: Any) -> Any:
        if (name is ABSENT) == (not settings):
            raise TypeError("either pos or kw args are allowed")
        if self._access_point:
            if not settings:
                return self._access_point.settings[name]
            return self._access_point.configure(settings)
        for key, value in settings.items():
            self._configure(key, value)
        if settings:
            return None
        known = {
            "mac": self._board.unique_id,
            "ssid": self._wifi.ssid.decode(errors="replace"),
            "hostname": self._wifi.hostname,
            "pm": self._wifi.power_saving,
            "reconnects": self._wifi.reconnects,
        }
        if name not in known:
            raise ValueError("unknown config param")
        return known[name]

    def _configure(self, key: str, value: Any) -> None:
        match key:
            case "pm":
                if integer(value) not in range(3):
                    raise RuntimeError("Wifi Unknown Error 0x0102")
                self._wifi.power_saving = value
            case "reconnects":
                self._wifi.reconnects = integer(value)
            case "hostname":
                Network(self._board).hostname(value)
            case "txpower":
                self._require_started()
            case "ssid" | "key" | "password" | "hidden" | "security":
                raise OSError("AP required")
            case _:
                raise ValueError("unknown config param")

    def _require_started(self) -> None:
        if not self._wifi.active:
            raise OSError("Wifi Not Started")


class Network(Module):
    WLAN = WLAN
    STA_IF, AP_IF = 0, 1
    STAT_IDLE, STAT_CONNECTING, STAT_GOT_IP = wifi.IDLE, wifi.CONNECTING, wifi.GOT_IP
    STAT_BEACON_TIMEOUT, STAT_NO_AP_FOUND = wifi.BEACON_TIMEOUT, wifi.NO_AP_FOUND
    STAT_WRONG_PASSWORD, STAT_CONNECT_FAIL, STAT_HANDSHAKE_TIMEOUT = wifi.WRONG_PASSWORD, 203, 204

    def hostname(self, name: Any = ABSENT, /) -> str | None:
        if name is ABSENT:
            return self._board.wifi.hostname
        if len(text(name)) > 32:
            raise ValueError
        self._board.wifi.hostname = text(name).decode()
        return None
