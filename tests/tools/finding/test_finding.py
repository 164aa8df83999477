"""Boards that move, and strangers at their old addresses. All on one corner of loopback."""

import contextlib
import http.client
import json
import os
import re
import socketserver
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from types import SimpleNamespace

import ifaddr
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from hypothesis import given, settings
from hypothesis import strategies as st

from chipmcp_tools import finding, registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.finding import search, survey
from chipmcp_tools.finding.identity import Card
from chipmcp_tools.registry import Board
from support.deploy import SECRETS, Project
from support.gateway import TOKEN, User
from support.sim import serial_board, simulator
from support.wire import Wire, eventually

NETWORK = f"127.{100 + os.getpid() // 256 % 100}.{os.getpid() % 256}"
OLD, HERE = f"{NETWORK}.10", f"{NETWORK}.20"
STATUS = "self_get_device_status"


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    options = {"before": [f"wifi address {HERE}"], "options": ["--read-token=only-reads"]}
    with simulator(tmp_path_factory.mktemp("sim"), 'name = "shed"', token=TOKEN, **options) as sim:
        yield sim


@pytest.fixture
def user(tmp_path, monkeypatch):
    user = User(tmp_path)
    monkeypatch.setenv("CHIPMCP_CONFIG_DIR", user.env["CHIPMCP_CONFIG_DIR"])
    return user


@pytest.fixture
def board(sim, user):
    """The entry that a deploy would have made."""
    return finding.introduce(Board("shed", url_at(sim, HERE), token=TOKEN))


def url_at(sim, host):
    return f"http://{host}:{sim.port}/mcp"


@contextlib.contextmanager
def stranger(sim, host, reply):
    """Answers each request with reply(its head). Yields all that it has been sent."""
    heard = bytearray()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                while data := self.request.recv(4096):
                    heard.extend(data)
                    body = reply(data)
                    head = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body)
                    self.request.sendall(head + body)

    class Server(socketserver.ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

    with Server((host, sim.port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield heard
        finally:
            server.shutdown()


def relayed(sim, request, challenge=None):
    """The real board's answer to the challenge in a request."""
    challenge = challenge or re.search(rb"(?i)Mcp-Challenge: (\w+)", request)[1]
    with contextlib.closing(http.client.HTTPConnection(HERE, sim.port, timeout=30)) as connection:
        connection.request("GET", "/identity", headers={"Mcp-Challenge": challenge})
        return connection.getresponse().read()


def test_a_board_proves_each_of_its_tokens_and_no_other(board, sim):
    assert board.route == "direct" and re.fullmatch("[0-9a-f]{12}", board.unique_id)
    assert finding.locate(replace(board, token="only-reads")).url == board.url
    unproved = Board("shed", board.url, token="a guess")
    assert finding.introduce(unproved) == unproved


def test_an_address_that_was_not_proved_is_not_kept(board, sim):
    registry.add(stale := replace(board, url=url_at(sim, OLD), token="a guess"))
    assert finding.locate(stale, prove=False) == replace(stale, url=board.url)
    assert registry.find("shed") == stale


@pytest.mark.parametrize("trick", ["a web page", "a relay", "a doctored relay"])
def test_a_stranger_at_the_old_address_gets_no_token(sim, user, board, trick):
    replies = {
        "a web page": lambda request: b"<html>" * 1000,
        "a relay": lambda request: relayed(sim, request),
        "a doctored relay": lambda request: relayed(sim, request).replace(
            HERE.encode(), OLD.encode()
        ),
    }
    registry.add(replace(board, url=url_at(sim, OLD)))
    with stranger(sim, OLD, replies[trick]) as heard:
        if trick == "a relay":
            assert "volume" in user.output("call", STATUS)
        else:
            assert finding.locate(registry.find("shed")) == board
    assert set(re.findall(rb"\w+ /\S*(?= HTTP)", heard)) == {b"GET /identity"}
    assert TOKEN.encode() not in heard
    assert registry.find("shed") == board


def test_a_relay_cannot_pass_for_a_forwarded_port_after_a_deploy(sim, board):
    registry.add(replace(board, url=url_at(sim, OLD)))
    with stranger(sim, OLD, lambda request: relayed(sim, request)):
        assert finding.introduce(Board("shed", url_at(sim, OLD), token=TOKEN)) == board


def test_a_forwarded_board_must_answer_a_fresh_challenge(sim, user):
    entry = Board("shed", url_at(sim, OLD), token=TOKEN)
    with stranger(sim, OLD, lambda request: relayed(sim, request)):
        entry = finding.introduce(entry)
        assert entry.route == "forwarded" and finding.locate(entry) == entry
    with stranger(sim, OLD, lambda request: relayed(sim, request, b"recorded")):
        with pytest.raises(UserError, match="did not prove .* no token was sent"):
            finding.locate(entry)


def test_another_board_with_the_same_token_is_not_taken_for_it(user, board):
    registry.add(replace(board, name="barn", unique_id="0123456789ab"))
    done = user.run("call", STATUS)
    assert done.returncode and "another board answers, named shed" in done.stdout + done.stderr


def test_find_lists_a_board_and_brings_its_entry_up_to_date(sim, user, board):
    registry.add(replace(board, url=url_at(sim, OLD), route=None))  # as an older chipmcp left it
    assert user.output("boards", "find", f"{NETWORK}.0/24") == (
        f"shed  {board.url}  chip {board.unique_id}  registered as shed, which has moved here\n"
    )
    assert registry.find("shed") == board


def test_a_survey_adopts_only_an_entry_that_the_board_proves(user, board):
    cards = search.search([HERE])
    assert [row["status"] for row in survey.rows(cards)] == ["new"]
    for token, status, route in ("a guess", "unproved", None), (TOKEN, "registered", "direct"):
        registry.add(Board("mine", board.url, token=token))
        assert [row["status"] for row in survey.rows(cards)] == [status]
        assert registry.find("mine").route == route


def test_a_running_gateway_follows_a_board_that_moves(sim, user, board):
    registry.add(board)
    elsewhere = f"{NETWORK}.30"
    with user.http_gateway() as gateway:
        wire = Wire(gateway.port)
        assert not wire.call(STATUS).get("isError")
        try:
            sim.control(f"wifi address {elsewhere}")
            sim.reboot()
            with stranger(sim, HERE, lambda request: b"{}") as heard:
                eventually(lambda: not wire.call(STATUS).get("isError"), 60)
            assert TOKEN.encode() not in heard
            assert registry.find("shed").url == url_at(sim, elsewhere)
        finally:
            sim.control(f"wifi address {HERE}")
            sim.reboot()


def test_a_board_with_tls_is_followed_and_held_to_its_certificate(tmp_path, user):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=vault"), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ip_address(OLD))])
    signed = builder.add_extension(hosts, False).sign(key, hashes.SHA256())
    files = {
        "cert.pem": signed.public_bytes(Encoding.PEM),
        "key.pem": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
    }
    toml, new = 'tls = { cert = "cert.pem", key = "key.pem" }', f"{NETWORK}.40"
    options = {"files": files, "chip": "esp32s3", "before": [f"wifi address {new}"]}
    with simulator(tmp_path, toml, token=TOKEN, **options) as sim:
        url, certificate = f"https://{new}:{sim.port}/mcp", files["cert.pem"].decode()
        entry = finding.introduce(Board("vault", url, token=TOKEN, certificate=certificate))
        registry.add(entry := replace(entry, url=url.replace(new, OLD)))
        assert "volume" in user.output("call", STATUS)
        assert registry.find("vault") == entry


def test_broadcasts_go_to_each_shared_network_and_never_for_a_simulated_board(monkeypatch):
    own = ("127.0.0.1", 8), ("192.0.2.7", 24), ("198.51.100.9", 32), (("fe80::1", 0, 2), 64)
    adapter = SimpleNamespace(ips=[SimpleNamespace(ip=ip, network_prefix=n) for ip, n in own])
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: [adapter])
    assert search.around("shed.local") == search.around("192.0.2.50") == ["192.0.2.255"]
    for host in "localhost", "127.0.0.9":
        assert search.around(host) == [f"127.0.0.{last}" for last in range(1, 255)]


@pytest.mark.parametrize("network", ["shed", "127.0.0.0/8", "::1/128"])
def test_a_bad_network_is_refused(network):
    with pytest.raises(UserError, match="not a network|more than 1024"):
        search.addresses_in(network)


@settings(derandomize=True, deadline=None)
@given(
    key=st.sampled_from(["id", "name", "address", "url", "proofs"]),
    value=st.recursive(st.none() | st.integers() | st.text(), st.lists, max_leaves=3),
)
def test_no_card_can_crash_the_command_or_drive_the_terminal(key, value):
    good = {"id": "ab", "name": "a", "address": "1.2.3.4", "url": "http://1.2.3.4:80/mcp"}
    assert Card.parse(json.dumps(good | {"proofs": []}).encode())
    if card := Card.parse(json.dumps(good | {"proofs": [], key: value}).encode()):
        text = "".join([card.unique_id, card.name, card.address, card.url, *card.proofs])
        assert text.isascii() and text.isprintable()


def test_a_deploy_reaches_a_board_that_the_set_up_page_took_to_another_address(tmp_path):
    project, old, new = Project(tmp_path, secrets_toml=SECRETS), f"{NETWORK}.50", f"{NETWORK}.60"
    with serial_board(tmp_path, before=[f"wifi address {old}", "wifi delay 0"]) as sim:
        project.write("device.toml", 'name = "shed"')
        project.succeeds("deploy", "--port", sim.serial, "--url", url_at(sim, old))
        saved = '{"format": 1, "ssid": "Barn", "password": "password1"}'
        (sim.folder / "wifi.json").write_text(saved)
        for line in "wifi add Barn password1", f"wifi address {new}", "wifi down":
            sim.control(line)
        sim.reboot()
        project.write("device.toml", 'name = "shed"\npanel = false')
        with stranger(sim, old, lambda request: b"{}") as heard:
            assert "set-up page" in project.succeeds("deploy", "--board", "shed")
        entry = project.registered()["shed"]
        assert (entry["url"], entry["route"]) == (url_at(sim, new), "direct")
        assert heard and entry["token"].encode() not in heard
        assert sim.files()["wifi.json"].decode() == saved
