"""Tells the user where the server is, once it has both an address and an open port."""

from firmware import say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Link:
    def __init__(self, url_format: str, on_change: "Callable[[], None]") -> None:
        self.url_format = url_format
        self.on_change = on_change
        self.listening = False

    def on_listening(self) -> None:
        self.listening = True
        self._announce()

    def on_address(self, address: "str | None") -> None:
        if address != system.address:
            system.address = address
            self.on_change()
            self._announce()

    def _announce(self) -> None:
        if self.listening and system.address:
            say("ready at " + self.url_format % system.address)
