"""The board under test: its sessions, and the settings that must be put back."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator

import httpx2

from chipmcp_tools.e2e.verdicts import BAD_REPLY, Failed, Skipped, expect, require
from chipmcp_tools.e2e.wire import SESSION, Json, Wire, notification, request

REVISION = "2025-11-25"
CLIENT = {"name": "chipmcp e2e", "version": "1"}
STATUS = "device://status"
GET_STATUS = "self.get_device_status"
TOUCH = "self.resource.touch_status"
SETTERS = {  # a setting: its tool and argument. RGB is last, as HSV only approximates it.
    "volume": ("self.audio_speaker.set_volume", "volume"),
    "brightness": ("self.screen.set_brightness", "brightness"),
    "theme": ("self.screen.set_theme", "theme"),
    "hsv": ("self.screen.set_hsv", "HSV"),
    "rgb": ("self.screen.set_rgb", "RGB"),
}
RESTORE_ATTEMPTS = 4


class Device:
    def __init__(self, bare: Wire) -> None:
        self.bare = bare
        self.found: Json | None = None  # the settings at the start; empty without built-in tools

    async def settings(self) -> Json:
        status = await self.bare.read(STATUS)
        return {key: status[key] for key in SETTERS if key in status}

    def changeable(self) -> Json:
        """The settings as found. Without them, a setter's name may be a tool of the user's own."""
        if self.found is None:
            raise Skipped("the settings could not be read, so none is changed")
        if not self.found:
            raise Skipped("the built-in tools are left out")
        return self.found

    async def set(self, setting: str, value: object) -> Json:
        self.changeable()
        tool, argument = SETTERS[setting]
        return await self.bare.call(tool, **{argument: value})

    async def restore(self) -> None:
        """Every step that changes a setting is undone here, on a link that may be failing."""
        if not self.found:
            raise Skipped("nothing was changed")
        for attempt in range(RESTORE_ATTEMPTS):
            await asyncio.sleep(attempt / 2)
            with contextlib.suppress(httpx2.HTTPError):
                for setting, value in self.found.items():
                    with contextlib.suppress(*BAD_REPLY):
                        await self.set(setting, value)
                with contextlib.suppress(*BAD_REPLY):
                    if await self.settings() == self.found:
                        return
        raise Failed(f"set these by hand: {json.dumps(self.found)}")

    @contextlib.asynccontextmanager
    async def session(self, **capabilities: Json) -> AsyncIterator[Wire]:
        wire = self.bare.another()
        await initialize(wire, **capabilities)
        try:
            yield wire
        finally:
            with contextlib.suppress(httpx2.HTTPError):
                await wire.send("DELETE")


def greeting(revision: str = REVISION, **capabilities: Json) -> Json:
    return request(
        "initialize", protocolVersion=revision, capabilities=capabilities, clientInfo=CLIENT
    )


async def initialize(wire: Wire, **capabilities: Json) -> Json:
    wire.headers["Accept"] = "application/json, text/event-stream"
    response = await wire.send("POST", greeting(REVISION, **capabilities))
    expect("the status of initialize", response.status_code, 200)
    result = response.json()["result"]
    expect("the revision", result["protocolVersion"], REVISION)
    session = wire.headers.get(SESSION) or response.headers.get(SESSION)
    require(session, f"initialize gave no {SESSION}")
    wire.headers |= {SESSION: session, "MCP-Protocol-Version": REVISION}
    response = await wire.send("POST", notification("notifications/initialized"))
    expect("the answer to a notification", [response.status_code, response.text], [202, ""])
    return result


def neighbour(percent: int) -> int:
    """A different value that nobody in the room will notice."""
    return percent - 1 if percent else 1
