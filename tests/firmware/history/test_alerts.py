"""Alerts, from the board's call to an endpoint on loopback."""

import contextlib
import json
import ssl
import subprocess
import urllib.request
from pathlib import Path

import pytest

from chipmcp_tools import release, toolchain
from chipmcp_tools.board import fit
from chipmcp_tools.program import free_port
from chipmcp_tools.project import load_config
from chipmcp_tools.project.chips import CHIPS
from support.alerts import endpoint
from support.device import read_json
from support.sim import simulator
from support.transports import certify
from support.wire import eventually

ALERTS = "device://alerts"
PROJECT = 'name = "shed"\nbuiltin_tools = false\n'
AIR = '[parts.air]\ntype = "ds18x20"\npin = 4\n'
APP = """
from chipmcp import Str
from firmware import alerts

def setup(server):
    @server.tool("Raise an alert.", Str("text", "Its text"))
    def alert(text):
        return alerts.queue.send("app", text, {"air": 4.5, "tank_empty": True})
"""


def board(tmp_path, url, toml=PROJECT, app=APP, files=None):
    files = {"secrets.toml": f'alert_url = "{url}"'} | (files or {})
    return simulator(tmp_path, toml, app, files=files)


def texts(alerts):
    return [alert["text"] for alert in alerts]


def wait_for_latest(sim, **expected):
    def latest():
        alert = read_json(sim.wire(), ALERTS)[-1]
        return all(value in (alert[key] or "") for key, value in expected.items()) and alert

    return sim.until(latest)


def skip_until(sim, condition):
    return sim.until(lambda: condition() or sim.control("skip 6m"))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with endpoint() as hook:
        url = f"http://me:p%40ss@127.0.0.1:{hook.server_port}/api/webhook/shed?x=1"
        with board(tmp_path_factory.mktemp("alerts"), url, PROJECT + AIR) as sim:
            yield sim, hook


@pytest.fixture
def sim(shared):
    return shared[0]


@pytest.fixture
def hook(shared):
    sim, hook = shared
    hook.answer, hook.requests, hook.accepted = 200, [], []
    sim.control("skip 61m 10m")  # past the rate limit
    return hook


def test_an_alert_reaches_the_endpoint_the_log_and_listeners(sim, hook):
    text = 'Frost "outside"\r\nX-Evil: ❄ {{.board}}'
    wire = sim.wire().initialize()
    wire.result("resources/subscribe", uri=ALERTS)
    with contextlib.closing(wire.stream()) as stream:
        assert sim.wire().text("alert", text=text) == "true"
        heard = {each["method"]: each["params"] for each in (stream.message(), stream.message())}
    assert heard["notifications/message"]["data"]["text"] == text
    assert heard["notifications/resources/updated"] == {"uri": ALERTS}

    shown = wait_for_latest(sim, delivery="sent")
    (request,) = hook.requests
    assert request.path == "/api/webhook/shed?x=1" and "X-Evil" not in request.headers
    assert request.headers["Content-Type"] == "application/json"
    assert request.headers["Authorization"] == "Basic bWU6cEBzcw=="
    assert request.alert | {"seconds_ago": 0} == {
        "board": "shed",
        "source": "app",
        "text": text,
        "message": text + " (air 4.5, tank_empty true)",
        "readings": {"air": 4.5, "tank_empty": True},
        "time": shown["time"],
        "seconds_ago": 0,
    }
    logged = read_json(sim.wire(), "device://log")[-2]
    assert logged["kind"] == "alert" and logged["result"].startswith("Frost")


def test_alerts_wait_through_failures_and_a_power_cut_and_then_arrive_once_in_order(sim, hook):
    hook.answer = None
    sim.wire().call("alert", text="first")
    sim.until(lambda: hook.requests)
    assert sim.wire().text("alert", text="second") == "true"  # while the endpoint says nothing
    sim.control("skip 1m 10s")
    wait_for_latest(sim, delivery="waiting", problem="did not answer")
    for hook.answer, problem in (503, "HTTP 503"), (429, "HTTP 429"), (b"SSH-2.0-hello", "speak"):
        skip_until(sim, lambda problem=problem: problem in sim.console())
    assert len(hook.requests) < 20
    sim.reboot()
    hook.answer = 200
    skip_until(sim, lambda: read_json(sim.wire(), ALERTS)[-1]["delivery"] == "sent")
    sim.reboot()
    sim.control("skip 20m")
    assert texts(hook.accepted) == ["first", "second"]
    assert hook.accepted[0]["message"].endswith(" ago)")


def test_an_alert_that_is_turned_down_holds_up_no_other(sim, hook):
    hook.answer = 404
    sim.wire().call("alert", text="unwanted")
    wait_for_latest(sim, delivery="failed", problem="HTTP 404")
    hook.answer = 200
    sim.wire().call("alert", text="wanted")
    wait_for_latest(sim, delivery="sent")
    assert texts(each.alert for each in hook.requests) == ["unwanted", "wanted"]


def test_the_rate_and_the_queue_are_bounded(sim, hook):
    wire, hook.answer = sim.wire(), 503
    assert [wire.text("alert", text="again") for _ in range(8)] == ["true"] * 6 + ["false"] * 2
    assert [wire.text("alert", text=f"a{n}") for n in range(25)] == ["true"] * 24 + ["false"]
    assert "Held back" in read_json(wire, "device://log")[-2]["result"]
    sim.control("skip 61m 10m")
    for number in range(24, 30):
        wire.call("alert", text=f"a{number}")
    hook.answer = 200
    skip_until(sim, lambda: len(hook.accepted) >= 30)
    assert texts(hook.accepted) == [f"a{number}" for number in range(30)]


def test_a_sensor_that_stays_failed_is_told_of_once_and_so_is_its_return(sim, hook):
    sim.control("fail air")
    sim.control("skip 3m")
    sim.control("fix air")
    sim.control("skip 20m")
    assert not hook.requests
    sim.control("fail air")
    sim.control("skip 40m")
    sim.control("fix air")
    skip_until(sim, lambda: len(hook.accepted) > 1)
    assert texts(hook.accepted) == [
        "No reading from air. Check the wiring.",
        "Readings from air are back.",
    ]


def test_safe_mode_raises_an_alert(tmp_path):
    with (
        endpoint() as hook,
        board(tmp_path, f"http://127.0.0.1:{hook.server_port}", app="1 / 0") as sim,
    ):
        (alert,) = sim.until(lambda: hook.accepted)
    assert "safe mode" in alert["text"] and "ZeroDivisionError" in alert["text"]


@pytest.mark.parametrize(
    ("host", "toml", "outcome"),
    [
        ("localhost", 'alert_ca = "ca.pem"', {"delivery": "sent"}),
        ("elsewhere", 'alert_ca = "ca.pem"', {"problem": "does not match"}),
        ("localhost", "", {"problem": "not correctly signed"}),
    ],
)
def test_https_is_verified(tmp_path, host, toml, outcome):
    ca, context = certify(tmp_path, host)
    with endpoint(context) as hook:
        url, files = f"https://localhost:{hook.server_port}/", {"ca.pem": Path(ca).read_text()}
        with board(tmp_path, url, PROJECT + toml, files=files) as sim:
            sim.wire().call("alert", text="secret")
            wait_for_latest(sim, **outcome)
    assert len(hook.requests) == ("delivery" in outcome)


def test_https_trusts_lets_encrypt_by_default_and_is_refused_on_a_plain_esp32(tmp_path):
    secrets = {"format": 1, "alert_url": "https://localhost/topic"}
    files = release.release_files(load_config(tmp_path), secrets, tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=files["alert_ca.crt"].decode())
    names = {root["subject"][-1][0][1] for root in context.get_ca_certs()}
    assert "ISRG Root X1" in names and len(names) < 5
    with pytest.raises(fit.TooLarge, match="an https:// alert_url needs about 35,000 bytes"):
        fit.require(files, tmp_path, CHIPS["esp32"])


@contextlib.contextmanager
def ntfy(tmp_path):
    """The real server. Gives a topic's URL."""
    address = f"127.0.0.1:{free_port()}"
    (tmp_path / "ntfy.yml").write_text(f'listen-http: "{address}"\nlog-level: "error"\n')
    with subprocess.Popen([toolchain.ntfy(), "serve", "-c", tmp_path / "ntfy.yml"]) as process:
        try:
            yield f"http://{address}/shed"
        finally:
            process.terminate()


def test_ntfy_shows_the_message_under_the_boards_name(tmp_path):
    def published():
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with contextlib.suppress(OSError), direct.open(topic + "/json?poll=1") as response:
            return [json.loads(line) for line in response]

    with ntfy(tmp_path) as topic, board(tmp_path, topic) as sim:
        sim.wire().call("alert", text='Frost ❄ "<{{.board}}>"')
        (message,) = eventually(published, 40)
    assert message["title"] == "shed"
    assert message["message"] == 'Frost ❄ "<{{.board}}>" (air 4.5, tank_empty true)'
