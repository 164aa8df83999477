"""What the user sees: the device's console, with a line for each change of the hardware."""

import contextlib
import datetime
import json
import os
import re
import shlex
from typing import TextIO

from chipmcp_tools.project.config import Config
from chipmcp_tools.sim.board import Event

BOOTS = {
    "power": "power on",
    "button": "reset by its button",
    "saved": "restarted with the saved project",
    "brownout": "reset by a brownout",
    "hard": "reset",
    "watchdog": "reset by the watchdog",
    "soft": "soft reset",
}
FRAME = b"\x1e"  # starts a line of MCP over USB serial, which follows a blank line
SHOWN_PIXELS = 8
SET_VOLUME = {"name": "self.audio_speaker.set_volume", "arguments": {"volume": 75}}


class Display:
    def __init__(self, log: TextIO | None) -> None:
        self.pin_names: dict[int, str] = {}
        self._log = log
        self._unfinished = b""

    def say(self, text: str) -> None:
        _write(text.encode() + b"\n")

    def console(self, output: bytes) -> bytes:
        """Show whole lines only, so that no event lands inside one. Returns what it showed."""
        pending = self._unfinished + output
        end = len(pending) if len(pending) > 4096 else pending.rfind(b"\n") + 1
        whole, self._unfinished = pending[:end], pending[end:]
        if whole.rpartition(b"\n")[2].startswith(FRAME):
            self._unfinished = FRAME  # so that the rest of a long frame is hidden too
        shown = re.sub(rb"(?m)^(\n?%b.*)\n?" % FRAME, b"", whole)
        _write(shown)
        return shown

    def end_console(self) -> None:
        if self._unfinished:
            self.console(b"\n")

    def event(self, event: Event) -> None:
        if self._log:
            print(json.dumps(event), file=self._log, flush=True)
        if text := _describe(event):
            source = event["kind"]
            if "pin" in event:
                name = self.pin_names.get(event["pin"])
                source = f"{name}, pin {event['pin']}" if name else f"pin {event['pin']}"
            self.say(f"[{source}] {text}")


def introduction(url: str, has_token: bool, config: Config) -> str:
    """The ways to try the board that is ready at `url`."""
    hint = "Try it from another terminal" + ", with your token in $TOKEN" * has_token
    tools = f"chipmcp tools {url}" + ' --token "$TOKEN"' * has_token
    text = f"\n{hint}:\n\n  {tools}\n  {_curl_line(url, has_token, config['builtin_tools'])}\n"
    if config["panel"]:
        text += f"\nIts panel is at {url.removesuffix('mcp')}\n"
    return text


def _curl_line(url: str, has_token: bool, builtin_tools: bool) -> str:
    request = {"method": "tools/call", "params": SET_VOLUME}
    if not builtin_tools:
        request = {"method": "tools/list"}
    body = json.dumps({"jsonrpc": "2.0", "id": 1} | request, separators=(",", ":"))
    options = " --insecure" * url.startswith("https")
    options += ' -H "Authorization: Bearer $TOKEN"' * has_token
    return f"curl {url}{options} -H 'Content-Type: application/json' -d {shlex.quote(body)}"


def _describe(event: Event) -> str | None:
    match event:
        case {"kind": "pin", "level": level}:
            return {0: "low", 1: "high", None: "floating"}[level]
        case {"kind": "pwm", "duty": duty, "freq": freq}:
            return f"PWM {duty:.1%} at {freq} Hz"
        case {"kind": "neopixel", "colours": colours}:
            shown = " ".join("#" + bytes(colour).hex() for colour in colours[:SHOWN_PIXELS])
            return shown + " ..." * (len(colours) > SHOWN_PIXELS)
        case {"kind": "screen", "on": False}:
            return "off"
        case {"kind": "screen", "light": light, "text": text}:
            return f"{'light' if light else 'dark'}: {' | '.join(text)}"
        case {"kind": "wifi", "state": state, "address": address}:
            return f"{state} as {address}" if address else state
        case {"kind": "access_point", "ssid": ssid, "url": url}:
            return f"{ssid} is open. In the simulator, its page is at {url}"
        case {"kind": "access_point"}:
            return "closed"
        case {"kind": "spi", "sent": sent, "received": received}:
            return f"sent {_shortened(sent)}, received {_shortened(received)}"
        case {"kind": "uart", "id": id, "sent": sent}:
            return f"{id} sent {_shortened(ascii(sent))}"
        case {"kind": "saved", "files": files, "error": error}:
            outcome = f"{error} The board runs on as it was." if error else "restarting"
            return f"{', '.join(files)}: {outcome}"
        case {"kind": "boot", "cause": cause}:
            return BOOTS[cause]
        case {"kind": "clock", "unix": unix}:
            return f"{datetime.datetime.fromtimestamp(unix, datetime.UTC):%a %Y-%m-%d %H:%M:%S} UTC"
        case {"kind": "cut"}:
            return "the power fails in a flash write"
        case {"kind": "overflow", "dropped": dropped}:
            return f"the serial port lost {dropped} bytes"
        case {"kind": "heap_overflow", "size": size}:
            return (
                f"!!! THE HEAP HAS NO GAP FOR {size} BYTES. A chip raises no MemoryError here:"
                " it takes the network's memory, and may become unreachable."
            )
        case {"kind": "heap_unwatched", "reason": reason}:
            return f"an overflow of the heap will not be reported, since {reason}"
        case {"kind": "stats", "heap": heap, "free": free, "sockets": sockets}:
            return f"{heap} bytes of heap live, {free} free; sockets open: {sockets}"
        case {"kind": "control", "error": error}:
            return error
    return None


def _shortened(text: str) -> str:
    return text if len(text) <= 80 else text[:80] + " ..."


def _write(data: bytes) -> None:
    with contextlib.suppress(OSError):  # the terminal is gone, which is no reason to skip shutdown
        while data:
            data = data[os.write(1, data) :]
