"""What the panel's browser tests share: ways to find things, a bad link, and a chat's host."""

import contextlib
import os
import socket
import socketserver
import subprocess
import threading
import time

from filelock import FileLock
from playwright.sync_api import expect

from chipmcp_tools import toolchain

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
NPM_PACKAGES = {
    "@modelcontextprotocol/ext-apps": "2.2.0",
    "@modelcontextprotocol/client": "2.6.0",
    "esbuild": "0.28.2",
}

GARDEN = """
name = "garden"
builtin_tools = false

[parts]
pump = {type = "switch", pin = 26, confirm = true, interlock = "supply", max_on = "30s"}
lamp = {type = "pwm", pin = 27, interlock = "supply", description = "<b>Grows</b></script>"}
heater = {type = "switch", pin = 18}
vent = {type = "servo", pin = 13}
strip = {type = "neopixel", pin = 5, count = 2}
tank = {type = "button", pin = 14, states = ["full", "empty"], bad = "empty"}
soil = {type = "analog", pin = 34, interval = "1s"}
air = {type = "sht3x", sda = 21, scl = 22, interval = "1s"}
"""


def tile(page, name):
    return page.get_by_role("article", name=name, exact=True)


def figure(page, name):
    return tile(page, name).locator(".value")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def expect_link(page, state):
    expect(page.locator("#link")).to_have_text(state)


def unfold(page, title):
    page.locator("summary", has_text=title).click()
    return page.get_by_role("form", name=title)


def run(form):
    form.get_by_role("button", name="Run").press("Enter")
    return form.locator(".outcome")


def calls(page, tool):
    """The arguments of each request to that tool that the page has sent."""
    sent = [message["params"] for message in page.sent if message["method"] == "tools/call"]
    return [params["arguments"] for params in sent if params["name"] == tool]


def wait_for_readings(page, count=1):
    for _ in range(count):
        page.wait_for_event(
            "requestfinished", lambda request: "self_get_readings" in (request.post_data or "")
        )


def all_off(sim):
    wire = sim.wire()
    for tool, arguments in {
        "pump_set": {"on": False},
        "heater_set": {"on": False},
        "lamp_set": {"percent": 0},
        "vent_set": {"hold": False},
        "strip_set": {"red": 0, "green": 0, "blue": 0},
    }.items():
        wire.call(tool, **arguments)
    wire.close()


class Link(socketserver.ThreadingTCPServer):
    """A proxy to a board. It holds replies for `delay` seconds, or `is_losing` all in silence."""

    daemon_threads = True
    delay = 0
    is_losing = False

    def __init__(self, board_port):
        super().__init__(("127.0.0.1", 0), None)
        self.board_port, self.port = board_port, self.server_address[1]

    def finish_request(self, browser, address):
        with contextlib.suppress(OSError):
            with socket.create_connection(("127.0.0.1", self.board_port)) as board:
                threading.Thread(
                    target=self._pass, args=(board, browser, True), daemon=True
                ).start()
                self._pass(browser, board, False)

    def _pass(self, source, sink, is_reply):
        is_dead = False  # a connection that has lost bytes carries no more, not even its end
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if not (is_dead := is_dead or self.is_losing):
                    time.sleep(self.delay * is_reply)
                    sink.sendall(data)
        if not (is_reply and (is_dead or self.is_losing)):
            with contextlib.suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def link_to(sim):
    with Link(sim.port) as link:
        threading.Thread(target=link.serve_forever, args=(0.05,)).start()
        try:
            yield link
        finally:
            link.shutdown()


def bundled(*arguments, source=None):
    """What esbuild makes of a module, which may import the packages above."""
    folder = toolchain.CACHE / "-".join(["mcp-apps", *NPM_PACKAGES.values()])
    modules, node = folder / "node_modules", toolchain.node_folder()
    paths = {"PATH": f"{node}{os.pathsep}{os.environ['PATH']}", "NODE_PATH": str(modules)}
    options = {"env": os.environ | paths, "check": True, "encoding": "utf-8"}
    with FileLock(toolchain.CACHE / "mcp-apps.lock"):
        if not (folder / "package-lock.json").exists():
            packages = [f"{name}@{version}" for name, version in NPM_PACKAGES.items()]
            install = [node / "npm", "install", "--silent", "--ignore-scripts", "--prefix", folder]
            subprocess.run([*install, *packages], **options)
    command = [modules / ".bin" / "esbuild", "--bundle", "--format=esm", *arguments]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, **options).stdout
