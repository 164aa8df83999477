"""The gateway's HTTP side has a board's defaults."""

import base64

import pytest

from support.gateway import User, lamp, url_of
from support.wire import Wire

KEY = "the-gateways-key"
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
BASIC = "Basic " + base64.b64encode(f"user:{KEY}".encode()).decode()


@pytest.fixture(scope="module")
def ports(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("home"))
    guards = "--http-token", KEY, "--origin", "https://App.example/"
    with (
        lamp("hall") as hall,
        user.http_gateway(url_of(hall)) as plain,
        user.http_gateway(url_of(hall), *guards) as guarded,
    ):
        assert "ready at http://127.0.0.1:" in plain.printed()
        yield {"plain": plain.port, "guarded": guarded.port}
        assert KEY not in guarded.printed()


@pytest.mark.parametrize(
    ("gateway", "headers", "status"),
    [
        ("plain", {}, 200),
        ("plain", {"Host": "localhost:1"}, 200),
        ("plain", {"Host": "[::1]:1"}, 200),
        ("plain", {"Host": "site.example"}, 403),
        ("plain", {"Host": "["}, 403),
        ("plain", {"Origin": "https://site.example"}, 403),
        ("plain", {"Origin": "null"}, 403),
        ("guarded", {}, 401),
        ("guarded", {"Authorization": "Bearer wrong"}, 401),
        ("guarded", {"Authorization": "Basic é"}, 401),
        ("guarded", {"Authorization": f"bearer {KEY}", "Host": "site.example"}, 200),
        ("guarded", {"Authorization": BASIC, "Origin": "https://app.example"}, 200),
        ("guarded", {"Authorization": BASIC, "Origin": "https://site.example"}, 403),
    ],
)
def test_who_is_let_in(ports, gateway, headers, status):
    assert Wire(ports[gateway]).post(PING, headers).status == status


def test_discovery_paths_are_404_and_a_preflight_needs_no_token(ports):
    wire = Wire(ports["guarded"])
    assert wire.http("GET", path="/.well-known/oauth-protected-resource").status == 404
    headers = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    reply = wire.http("OPTIONS", headers=headers)
    assert reply.headers["Access-Control-Allow-Origin"] == "https://app.example"


def test_bad_bodies_are_refused_and_a_bare_call_still_works(ports):
    wire = Wire(ports["plain"])
    assert wire.http("POST", headers={"Content-Length": str(10**8)}).status == 413
    for body in (b"{", b"[" * 10000, b"7"):
        assert wire.post(body).status == 400
    assert wire.error("tools/call", name=7)["code"] == -32602
    assert wire.call("lamp.set", level=4)["structuredContent"]["level"] == 4


def test_it_will_not_listen_where_it_should_not(ports, tmp_path):
    user = User(tmp_path)
    assert "--http-token" in user.complaint("gateway", ports["plain"], "--http", "0.0.0.0:0")
    assert "in use" in user.complaint("gateway", ports["plain"], "--http", ports["plain"])
