"""A simulated board for pytest: the real `chipmcp sim`, with its console and hardware on show.

A test file gets the `board` fixture with `pytest_plugins = ["chipmcp_tools.sim.testing"]`.
It may import this module too, since pytest is told not to rewrite it: PYTEST_DONT_REWRITE.
"""

import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar

import pytest

from chipmcp import ToolError
from chipmcp_tools.client import Address, Client, text_of
from chipmcp_tools.program import free_port
from chipmcp_tools.sim import project as projects
from chipmcp_tools.sim.board import Event

READY = "chipmcp: ready at"
PATIENCE = 40  # seconds

Value = TypeVar("Value")


@pytest.fixture
def board(request: pytest.FixtureRequest) -> Iterator["SimulatedBoard"]:
    """A board that has just booted the project in which the test file lies."""
    with SimulatedBoard(_project_of(request.path)) as running:
        running.wait_ready()
        yield running


def _project_of(test: Path) -> Path:
    for folder in test.parents:
        if (folder / "device.toml").exists() or (folder / "app.py").exists():
            return folder
    pytest.fail(f"no folder above {test} has a device.toml or an app.py.", pytrace=False)


class SimulatedBoard:
    """Runs while its `with` block does. `options` are those of `chipmcp sim`.

    An overflow of its heap fails the test at the end of the block, unless it `overflows`.
    """

    def __init__(self, project: Path | str, *options: object, overflows: bool = False) -> None:
        self.project = Path(project)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        self._options, self._overflows = [str(option) for option in options], overflows
        self._events: list[Event] = []
        self._readies = 0

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chipmcp-")))
            self._console, events = folder / "console", folder / "events"
            events.touch()
            self._log = stack.enter_context(events.open("rb"))
            command = [sys.executable, "-m", "chipmcp_tools", "sim", "--no-watch"]
            command += [f"--project={self.project}", f"--port={self.port}", f"--events={events}"]
            with self._console.open("wb") as console:
                self.process = subprocess.Popen(
                    command + self._options,
                    env={key: value for key, value in os.environ.items() if "CHIPMCP_" not in key},
                    stdin=subprocess.PIPE,
                    stdout=console,
                    stderr=console,
                )
            stack.callback(self.close)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        self._stack.close()
        if not failure and not self._overflows and self.events("heap_overflow"):
            raise AssertionError(f"the heap overflowed:\n{self.console()}")

    def stop(self) -> int:
        """Press Ctrl-C, and return the exit code."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(PATIENCE)

    def close(self) -> None:
        """End it. Its console and its events can still be read."""
        try:
            self.stop()
        finally:
            self.process.kill()
            assert self.process.stdin
            self.process.stdin.close()
            self.console()
            self.events()

    # As a client

    def client(self, token: str | None = None) -> Client:
        return Client(Address(self.port), "/mcp_server", token)

    def call(self, tool: str, /, **arguments: Any) -> Any:
        """A tool's structured result, or else its text. Raises ToolError if the tool refuses."""
        with self.client() as client:
            result = client.call(tool, **arguments)
        if result.get("isError"):
            raise ToolError(text_of(result))
        return result["structuredContent"] if "structuredContent" in result else text_of(result)

    def read(self, uri: str) -> Any:
        """A resource: decoded if it is JSON, and otherwise its text, or its bytes in Base64."""
        with self.client() as client:
            content = client.read(uri)
        if content.get("mimeType") == "application/json":
            return json.loads(content["text"])
        return content.get("text", content.get("blob"))

    # As the world around it

    def control(self, line: str) -> None:
        """Type a control, and wait until it has been obeyed."""
        done = len(self.events("control"))
        assert self.process.stdin
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        (outcome,) = self.until(lambda: self.events("control")[done:])
        if outcome["error"]:
            raise AssertionError(f"{outcome['error']} The console:\n{self.console()}")

    def reboot(self, control: str = "cut") -> None:
        """Cycle the power, or "reset", and wait for the server."""
        self._readies = self.console().count(READY)
        self.control(control)
        self.wait_ready()

    def level(self, pin: int | str) -> int | None:
        """0 or 1, or None while the chip does not drive the pin."""
        return self._latest("pin", pin, "level")

    def duty(self, pin: int | str) -> float | None:
        return self._latest("pwm", pin, "duty")

    def colours(self, pin: int | str) -> list[list[int]] | None:
        return self._latest("neopixel", pin, "colours")

    def screen(self) -> Event | None:
        return self.last("screen")

    def _latest(self, kind: str, pin: int | str, fact: str) -> Any:
        number = self._pin_names[pin.lower()] if isinstance(pin, str) else pin
        return (self.last(kind, pin=number) or {}).get(fact)

    @functools.cached_property
    def _pin_names(self) -> dict[str, int]:
        return projects.pin_names(projects.load(self.project, None)[1])

    # What it has said and done

    def console(self) -> str:
        with contextlib.suppress(FileNotFoundError):  # once it is closed
            self._said = self._console.read_text(errors="replace")
        return self._said

    def events(self, kind: str | None = None, **match: Any) -> list[Event]:
        while not self._log.closed and (line := self._log.readline()):
            if not line.endswith(b"\n"):  # it is still being written
                self._log.seek(-len(line), os.SEEK_CUR)
                break
            self._events.append(json.loads(line))
        wanted = (match | {"kind": kind} if kind else match).items()
        return [
            event
            for event in self._events
            if all(key in event and event[key] == value for key, value in wanted)
        ]

    def last(self, kind: str, **match: Any) -> Event | None:
        return next(reversed(self.events(kind, **match)), None)

    # Waiting

    def until(self, condition: Callable[[], Value | None], seconds: float = PATIENCE) -> Value:
        """The first true value of condition(). A failure shows the console."""
        deadline = time.monotonic() + seconds
        while True:
            has_ended = self.process.poll() is not None
            if value := condition():
                return value
            if has_ended or time.monotonic() > deadline:
                raise AssertionError(f"waited in vain. The console:\n{self.console()}")
            time.sleep(0.02)

    def wait_for(self, text: str, count: int = 1, seconds: float = PATIENCE) -> None:
        self.until(lambda: self.console().count(text) >= count, seconds)

    def wait_event(self, kind: str, **match: Any) -> Event:
        return self.until(lambda: self.last(kind, **match))

    def wait_ready(self) -> None:
        """Wait for a ready line that has not been waited for yet."""
        self.wait_for(READY, self._readies + 1)
        self._readies = self.console().count(READY)
