"""examples/greenhouse with everything on, in an S3's heap and in the smallest that holds it.

Routines, history, alerts, a broker, the panel and deploys over the network all work beside the
mixed load of `chipmcp e2e --soak`.
"""

import contextlib
import json
import os
import re
import sys
import time
import tomllib
from subprocess import STDOUT, Popen

import pytest
from anyio.from_thread import start_blocking_portal

from chipmcp_tools import release
from chipmcp_tools.board import fit
from chipmcp_tools.client import expect, require, text_of
from chipmcp_tools.e2e.device import Device
from chipmcp_tools.e2e.load import Load
from chipmcp_tools.project import load_config
from chipmcp_tools.project.chips import CHIPS
from chipmcp_tools.project.secrets import load_secrets
from chipmcp_tools.sim.simulator import WIDER_WORDS
from support.alerts import endpoint
from support.deploy import SECRETS, Project, client_of, preload, shed_board
from support.library import ROOT
from support.mqtt import Mosquitto, talking
from support.routines import DELETE, SET
from support.soak import LONG

SEED = int(os.environ.get("CHIPMCP_SOAK_SEED", 1))
SECONDS = min(float(os.environ.get("CHIPMCP_SOAK_MINUTES", 0)), 20) * 60
REQUESTS = 1000 if LONG else 200  # in each round
DEPLOYS = 5 if LONG else 1
# After some rounds up to 12 KB more is live, which a later one frees. So the least reading of each
# half counts, and the short form, with a round in each, needs more slack.
ROUNDS, SLACK = (16, 8 * 1024) if LONG else (2, 16 * 1024)
SOCKETS = 3  # the listener, the one that answers a search, and the one to the broker
CHIP = "esp32s3"  # which a deploy accepts, whatever heap the simulator gives it
FREE_PINS = iter((4, 5, 6, 7, 15, 16, 17, 18))  # the first is analog
GREENHOUSE = (ROOT / "examples/greenhouse/device.toml").read_text()
GREENHOUSE = re.sub(r"(?m)^pin = \d+", lambda _: f"pin = {next(FREE_PINS)}", GREENHOUSE)
for key, value in ("chip", f'"{CHIP}"'), ("sda", 8), ("scl", 9):
    GREENHOUSE = re.sub(f"(?m)^{key} = .*", f"{key} = {value}", GREENHOUSE)
APP = """
import asyncio
from chipmcp.base import memory

async def measure():
    readings = []
    for _ in range(5):  # once the request has gone, and between the sensors' turns
        await asyncio.sleep(0.05)
        readings.append(memory.budget - memory.release())
    print("live heap:", min(readings))

def setup(server):
    server.method("soak/measure")(lambda ctx, params: asyncio.create_task(measure()) and {})
"""
PARTS = tomllib.loads(GREENHOUSE)["parts"]
HEATER, SOIL, TANK = (PARTS[part]["pin"] for part in ("heater", "soil", "tank_empty"))
MILD = ["set air 22 70 1013", "set sun 500", f"set {SOIL} 2.4", f"release {TANK}"]
WEATHER = [*MILD, "set air 12 80 1013", "set air 31 40 1013", "set sun 20000", f"hold {TANK}"]


def advised_chip(project):
    return CHIP


def smallest_chip(project):
    """As the deploy's own check has it."""
    folder = project.folder
    files = release.release_files(load_config(folder), load_secrets(folder), folder)
    figure = re.search(r"needs about ([\d,]+)", fit.require(files, folder, CHIPS[CHIP]))
    need = int(figure[1].replace(",", ""))
    chip = min((chip for chip in fit.HEAPS if fit.HEAPS[chip] >= need), key=fit.HEAPS.get)
    print(f"It needs {need:,} bytes, and an {CHIPS[chip].name} has {fit.HEAPS[chip]:,}.")
    return chip


class GreenhouseLoad(Load):
    """The mixed load, and what people do with a greenhouse. It ends once the board `is_leaving`."""

    def __init__(self, board, seed, by_broker, is_leaving):
        device = Device(client_of(board))
        device.found = device.settings()
        super().__init__(device, seed)
        self.board, self.by_broker, self.is_leaving = board, by_broker, is_leaving
        self.shares |= {self.change_weather: 5, self.switch: 20, self.edit_routine: 10}
        self.shares |= {self.look_back: 20, self.call_by_broker: 60}

    def _do(self, action, client):
        failures = len(self.failures)
        goes_on = super()._do(action, client)
        if self.is_leaving():  # a deploy may have restarted it during this action
            del self.failures[failures:]
            return False
        return goes_on

    def change_weather(self, scene, client):
        self.board.control(scene.dice.choice(WEATHER))

    def switch(self, scene, client):
        on = scene.dice.random() < 0.5
        expect("the lamp", json.loads(client.text("lamp_set", on=on))["value"], on)

    def edit_routine(self, scene, client):
        keys = {"when": "air > -40 and sun >= 0", "notify": "Note %d" % scene.dice.randrange(9)}
        expect("its state", json.loads(client.text(SET, name="note", **keys))["state"], "ready")
        client.text("self.routines.list")
        client.text(DELETE, name="note")

    def look_back(self, scene, client):
        part, hours = scene.dice.choice(["air", "soil", "pump"]), scene.dice.choice([1, 24, 168])
        for tool, arguments in ("self.get_history", {"part": part}), ("self.get_log", {}):
            require(json.loads(client.text(tool, hours=hours, **arguments)), f"{tool} is empty")

    def call_by_broker(self, scene, client):
        """While a call over HTTP is under way."""
        portal, party = self.by_broker
        method, params = scene.dice.choice(
            [("tools/list", {}), ("tools/call", {"name": "self.get_readings"})]
        )
        request = {"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}
        portal.call(party.send, json.dumps(request).encode())
        client.text("soil_read")
        while "id" not in (reply := json.loads(portal.call(party.receive))):
            require("disconnected" not in reply["method"], "the board ended the conversation")
        expect("the reply's id", reply["id"], request["id"])
        result = reply["result"]
        require(result.get("tools") or len(json.loads(text_of(result))) == 10, str(result))


class Greenhouse:
    def __init__(self, project, board, broker, alerts):
        self.project, self.board, self.broker, self.alerts = project, board, broker, alerts
        self.rounds = self.requests = 0

    def load(self, count=REQUESTS, is_leaving=lambda: False):
        self.board.until(self.is_on_the_broker)
        self.rounds += 1
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(talking(self.broker, "greenhouse")) as party,
        ):
            portal.call(party.subscribe, party.presence)  # so that no call waits out a restart
            load = GreenhouseLoad(self.board, SEED + self.rounds, (portal, party), is_leaving)
            load.run(count)
        self.requests += load.requests
        assert not load.failures, "\n".join(load.failures)

    def is_on_the_broker(self):
        news = re.findall(r"chipmcp: broker \S+ (\w+)|\[boot\]", self.board.console())
        return news[-1] == "connected"

    def at_rest(self):
        """The live heap hours later, when sessions and tasks have expired."""
        for line in *["skip 3h 1h"] * LONG, *MILD, "skip 2h 1h":
            self.board.control(line)
        self.board.until(self.is_on_the_broker)
        with client_of(self.board) as client:
            self.board.until(
                lambda: all(a["delivery"] == "sent" for a in client.read_json("device://alerts"))
            )
        count = self.board.console().count("live heap:")
        with client_of(self.board) as client:
            client.result("soak/measure")
        self.board.until(lambda: self.board.stats()["sockets"] == SOCKETS)
        readings = self.board.until(
            lambda: re.findall(r"live heap: (\d+)\s", self.board.console())[count:]
        )
        return int(readings[0])

    def deploy(self, number):
        """The load stops only for the restart, and goes on through the trial."""
        board, output = self.board, self.project.folder.with_name("output")
        self.project.write("device.toml", GREENHOUSE.replace("tomatoes", f"{number} tomatoes"))
        boots = board.console().count("chipmcp: ready")
        command = [sys.executable, "-u", "-m", "chipmcp_tools", "deploy", "--board", board.url]
        options = {"cwd": self.project.folder, "env": self.project.env, "stderr": STDOUT}
        with (
            output.open("w") as file,
            Popen([*command, "--yes", "--trial", "2"], stdout=file, **options) as running,
        ):
            try:
                self.load(10**6, lambda: "Sent" in output.read_text() or running.poll() is not None)
                board.until(
                    lambda: board.console().count("chipmcp: ready") > boots or running.poll()
                )
                deadline = time.monotonic() + 150
                while running.poll() is None and time.monotonic() < deadline:
                    self.load(200)
                assert running.poll() == 0, output.read_text()
            finally:
                running.kill()
        with client_of(board) as client:
            assert f"{number} tomatoes" in client.initialize().introduction["instructions"]


@pytest.fixture(params=[advised_chip, smallest_chip] if LONG else [advised_chip])
def greenhouse(request, tmp_path):
    with contextlib.ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(["greenhouse"]))
        alerts = stack.enter_context(endpoint())
        secrets = f'{SECRETS}mqtt_url = "{broker.board_url("greenhouse")}"\n'
        secrets += f'alert_url = "http://127.0.0.1:{alerts.server_port}/topic"\n'
        project = Project(tmp_path, device_toml=GREENHOUSE, secrets_toml=secrets, app_py=APP)
        heap = f"{int(fit.HEAPS[request.param(project)] * WIDER_WORDS)}"
        wiring = {"chip": CHIP, "options": ["--project", project.folder]}
        state = preload(project, tmp_path / "board")
        board = stack.enter_context(shed_board(tmp_path, state=state, heap=heap, **wiring))
        board.wait_ready()
        yield Greenhouse(project, board, broker, alerts)
        assert not re.search("Traceback|safe mode|could not save", board.console()), board.console()


def test_it_serves_everyone_and_leaves_nothing_behind(greenhouse):
    board, deadline = greenhouse.board, time.monotonic() + SECONDS
    heaps = []
    while len(heaps) < ROUNDS or time.monotonic() < deadline:
        greenhouse.load()
        heaps.append(greenhouse.at_rest())
    print(f"Live heap after each round: {heaps}")
    half = len(heaps) // 2
    assert min(heaps[half:]) <= min(heaps[:half]) + SLACK
    assert len(board.events("boot")) == 1

    for number in range(DEPLOYS):
        greenhouse.deploy(number)
    assert len(board.events("boot")) == 1 + DEPLOYS
    print(f"{greenhouse.requests:,} requests, and {len(greenhouse.alerts.accepted)} alerts.")
    assert greenhouse.alerts.accepted
    assert not LONG or board.events("pin", pin=HEATER, level=1)  # which only a routine switches
