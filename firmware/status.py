"""Shows the device's state: to clients, on the console, and on the outputs that are wired."""

import asyncio
import json

from firmware import STATUS_URI, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from chipmcp import Server
    from firmware.device import Device


class Status:
    def __init__(self, server: "Server") -> None:
        self.server = server
        self.device: "Device | None" = None  # None when the built-in tools are left out
        self.outputs: "list[tuple[str, Any, Any]]" = []  # name, show, hardware
        self.not_connected: "list[str]" = []
        self.url_format = ""  # with %s for the address
        self.listening = False

    def on_listening(self) -> None:
        self.listening = True
        if system.address:
            say("ready at " + self.url_format % system.address)

    def on_address(self, address: "str | None") -> None:
        if address != system.address:
            system.address = address
            self.refresh_outputs()
            if self.listening:
                self.on_listening()

    def publish(self) -> None:
        """Bring the outputs and the subscribers up to date."""
        self.server.resource_updated(STATUS_URI)
        self.refresh_outputs()

    def refresh_outputs(self) -> None:
        for name, show, hardware in self.outputs:
            try:
                show(hardware, self.device and self.device.state)
                if name in self.not_connected:
                    self.not_connected.remove(name)
            except OSError as error:
                if name not in self.not_connected:
                    self.not_connected.append(name)
                    say("the %s does not answer: %r" % (name, error))

    def resource(self) -> "dict[str, Any]":
        return self._add_health(self.device.settings() if self.device else {})

    def _by_part(self) -> "dict[str, Any]":
        parts = {}
        if self.device:
            screen = self.device.settings()
            parts = {"audio": {"volume": screen.pop("volume")}, "screen": screen}
        return self._add_health(parts)

    def _add_health(self, report: "dict[str, Any]") -> "dict[str, Any]":
        report["name"] = system.name
        report["not_connected"] = self.not_connected[:]
        if system.safe_mode:
            report["safe_mode"] = system.safe_mode
        return report

    async def tool(self, ctx: "Any") -> "dict[str, Any]":
        # Espressif's smoke test asks for a delay, to have a task that it can cancel.
        delay = ctx.arguments.get("__simulateWorkMs")
        if type(delay) in (int, float) and delay > 0:
            await asyncio.sleep(min(delay, 10000) / 1000)
        return self._by_part()

    def prompt(self, device: str) -> str:
        report = self._by_part()
        return "Summarise the status of %s in a sentence or two. Its current state: %s" % (
            "this device" if device == "all" else "this device's " + device,
            json.dumps(report.get(device, report)),
        )

    def touch(self) -> bool:
        self.server.list_changed("resources")
        self.server.resource_updated(STATUS_URI)
        return True
