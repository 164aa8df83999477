"""The access point and its page, as a phone meets them."""

import contextlib
import json
import random
import socket

import pytest

from chipmcp_tools import sources
from support.deploy import SECRETS, Project, preload
from support.parts import pulses
from support.sim import serial_board, simulator
from support.wifi import OPENED, Phone, lose_network

PUMP = 26
TOML = f"""
name = "shed"
builtin_tools = false
parts.pump = {{ type = "switch", pin = {PUMP}, max_on = "1s" }}
"""


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    before = ["wifi add '<b>Barn & Co' password1", "wifi delay 0"]
    with simulator(tmp_path_factory.mktemp("portal"), TOML, before=before) as sim:
        lose_network(sim)
        yield sim
        assert "Traceback" not in sim.console()


@pytest.fixture
def phone(sim):
    return Phone(sim)


def answers(sim, source):
    """Whether the MCP port serves a client at that address."""
    with socket.create_connection(("127.0.0.1", sim.port), 30, (source, 0)) as client:
        with contextlib.suppress(ConnectionError):
            client.sendall(b"GET /identity HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
            return bool(client.recv(100))
    return False


def test_it_opens_with_a_password_after_five_minutes(sim, phone):
    assert (phone.access_point["ssid"], phone.access_point["password"]) == (
        "shed-setup",
        "simulator",
    )
    assert phone.access_point["t"] - sim.last("wifi", state="dropped")["t"] >= 299


def test_the_page_lists_the_networks_as_text(phone):
    assert "&lt;b>Barn &amp; Co" in phone.page()


def test_a_phone_that_looks_for_the_internet_is_led_to_the_page(phone):
    question = b"\7captive\7example\0\0\1\0\1"
    with socket.socket(type=socket.SOCK_DGRAM) as resolver:
        resolver.settimeout(30)
        resolver.connect(("127.0.0.1", phone.access_point["dns_port"]))
        resolver.send(b"nonsense")
        resolver.send(b"id\1\0\0\1\0\0\0\0\0\0" + question)
        reply = resolver.recv(512)
    assert reply.startswith(b"id") and socket.inet_ntoa(reply[-4:]) == "192.168.4.1"
    probe = phone.request(path="/generate_204", Host="captive.example")
    assert (probe.status, probe.headers["Location"]) == (302, "http://192.168.4.1/")


def test_nothing_but_the_page_is_open(sim, phone):
    ping = '{"jsonrpc":"2.0","id":1,"method":"ping"}'
    for path in "/mcp", "/identity", "/deploy", "/console", "/wifi.json":
        assert phone.request(path=path).status == phone.request("POST", path, ping).status == 404
    assert not answers(sim, "127.0.4.2")
    sim.until(lambda: sim.stats()["sockets"] == 3)  # the closed MCP port, the page and its DNS


def test_tools_and_guards_carry_on(sim):
    assert not sim.wire().call("pump_set", on=True).get("isError")
    sim.until(lambda: pulses(sim, PUMP) and not sim.level(PUMP))


def test_another_site_cannot_send_the_form(phone):
    assert phone.request("POST", "/", "other=Evil", Origin="http://evil.example").status == 403
    assert "Evil" not in phone.page()


def test_silent_connections_keep_nobody_out(sim, phone):
    with contextlib.ExitStack() as idle:
        for _ in range(12):
            idle.enter_context(socket.create_connection(phone.address, 30))
        assert "<form" in phone.page()
        assert sim.stats()["sockets"] <= 8


def test_damaged_requests_change_nothing(sim, phone):
    dice = random.Random(1)
    body = b"ssid=4261726e&other=&password=%F0%9F"  # which no damage makes a whole form
    request = b"POST / HTTP/1.1\r\nHost: 1.2.3.4\r\nContent-Length: %d\r\n\r\n" % len(body)
    pieces = b"", b"\r\n", b"\0", b"\xff", b"999", b" ", b"a" * 1600, b"Transfer-Encoding: chunked"
    for _ in range(40):
        at = dice.randrange(len(request))
        damaged = request[:at] + dice.choice(pieces) + request[at + dice.randrange(3) :] + body
        with socket.create_connection(phone.address, 30) as client:
            with contextlib.suppress(OSError):
                client.sendall(damaged)
                client.shutdown(socket.SHUT_WR)
                assert client.recv(9) in (b"", b"HTTP/1.1 ")
    assert "<form" in phone.page()
    assert "wifi.json" not in sim.files()


def test_it_closes_when_a_known_network_returns(sim):
    sim.control("wifi up")
    sim.control("skip 70s 10s")
    sim.wait_ready()
    assert sim.last("access_point")["on"] is False
    assert answers(sim, "127.0.4.2")
    sim.until(lambda: sim.stats()["sockets"] == 2)
    lose_network(sim)


def test_a_new_network_is_kept_only_once_it_works_and_then_outlives_a_deploy(tmp_path):
    project = Project(tmp_path, secrets_toml=SECRETS)
    state = preload(project, tmp_path / "board")
    earlier = '{"format": 1, "ssid": "Barn", "password": "password1"}'
    (state / "wifi.json").write_text(earlier)
    name, password = 'Café "☕"', "a&b=c+d%e ü\\"
    before = [f"wifi add '{name}' '{password}'", "wifi delay 0"]
    with serial_board(tmp_path, state=state, before=before) as sim:
        sim.wait_ready()
        phone = lose_network(sim)
        assert phone.access_point["password"] == "set-me-up"
        phone.submit(name, "not this one")
        sim.until(lambda: ": wrong password. Nothing was changed." in phone.page())
        assert sim.files()["wifi.json"].decode() == earlier

        phone.submit(name, password)
        sim.wait_for("Wi-Fi: Joined")
        sim.control("skip 5s")
        sim.wait_ready()
        assert json.loads(sim.files()["wifi.json"])["password"] == password
        assert password not in sim.console()

        project.write("device.toml", "panel = false")
        printed = project.succeeds("deploy", "--port", sim.serial, "--url", sim.url)
        assert f'joined "{name}" with the settings from the set-up page' in printed
        assert sim.console().count(OPENED) == 1


def test_it_fits_beside_a_project_that_fills_a_plain_esp32(tmp_path):
    toml = (sources.DEVICE / "examples/plant_watering/device.toml").read_text()
    before = [f"wifi add {letter * 32} password1" for letter in "abcdef"]
    with simulator(tmp_path, toml, before=before) as sim:  # which fails if its heap overflows
        phone = lose_network(sim)
        assert phone.page().count("type=radio name") == 6
        phone.submit("f" * 32, "password1")
        sim.wait_for("Wi-Fi: Joined")
        assert "safe mode" not in sim.console()


def test_a_damaged_file_is_ignored(tmp_path):
    with simulator(tmp_path) as sim:
        for text in '{"format": 1, "ssid": 7, "password": ""}', '{"form':
            (sim.folder / "wifi.json").write_text(text)
            sim.reboot()
        assert sim.console().count("wifi.json is damaged") == 2


HOARDER = """
from chipmcp.base import memory

held = []

def setup(server):
    @server.tool("Keep all but what the firmware's own chores need.")
    def hoard():
        while memory.release() > 22_000:
            held.append([bytes(60) for _ in range(8)])
"""


def test_it_waits_for_the_memory_that_it_needs(tmp_path):
    with simulator(tmp_path, TOML, app=HOARDER) as sim:
        sim.wire().call("hoard")
        sim.control("wifi down")
        sim.control("skip 7m 10s")
        sim.wait_for("too little memory is free for the set-up page")
        assert not sim.events("access_point")
