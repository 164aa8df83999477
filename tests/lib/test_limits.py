"""Each limit, just under and far over, and what gives way when connections run out."""

import contextlib
import json
import socket
import time
from http.client import HTTPResponse

import pytest

from support.library import (
    RUNTIMES,
    Socket,
    call_text,
    client,
    message,
    post_bytes,
    running,
    start_gate,
    value_of,
)
from support.wire import Reply, Wire, eventually, text_of

ECHO = post_bytes(call_text("echo", text="here"))
PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'


@pytest.fixture(scope="module", params=RUNTIMES)
def shared(request):
    with running("toolbox", request.param) as served:
        served.body = {"micropython": 4096, "cpython": 16384}[request.param]
        yield served


@pytest.fixture
def served(shared):
    """Fails the test unless the next request works."""
    yield shared
    assert text_of(Wire(shared.port).call("echo", text="next")) == "next"


@pytest.fixture
def sockets():
    """Opens a Socket that lasts until the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda *details: stack.enter_context(Socket(*details))


def with_params(text):
    return PING[:-1] + b',"params":{"x":%s}}' % text


def refusal(link, status, limit):
    assert limit in link.json()["error"]["message"] and link.status == status


def test_head(served, sockets):
    def with_head_of(size):
        spare = size - len(post_bytes(PING, "Cookie: ").removesuffix(PING))
        return post_bytes(PING, "Cookie: " + "x" * spare)

    assert sockets(served, with_head_of(8192)).response().status == 200
    refusal(sockets(served, with_head_of(8193)), 431, "head (8192")
    refusal(sockets(served, b"POST /mcp HTTP/1.1\r\n" + b"A: b\r\n" * 100_000), 431, "head")


def test_header_lines(served, sockets):
    assert sockets(served, post_bytes(PING, *["A: b"] * 98)).response().status == 200
    refusal(sockets(served, post_bytes(PING, *["A: b"] * 1300)), 431, "100 header lines")


@pytest.mark.parametrize("filling", ["x", "é", '"'], ids=["ascii", "utf-8", "escapes"])
def test_a_body_of_the_largest_size(served, sockets, filling):
    room = served.body - len(call_text("length", text=""))
    count = room // (len(call_text("length", text=filling)) - served.body + room)
    link = sockets(served, post_bytes(call_text("length", text=filling * count).ljust(served.body)))
    assert "result" in link.json(), served.console()
    assert b'"text":"%d"' % count in link.body


def test_a_body_that_is_too_large(served, sockets):
    cause = f"body ({served.body} bytes), so nothing ran"
    refusal(sockets(served, post_bytes(PING.ljust(served.body + 1))), 413, cause)
    for size in 100_000_000, 10**30:
        announced = post_bytes(b"").replace(b"Length: 0", b"Length: %d" % size)
        refusal(sockets(served, announced + b" " * 100_000), 413, "body")
    endless = post_bytes(b"").replace(b"Content-Length: 0", b"Transfer-Encoding: chunked")
    refusal(sockets(served, endless + (b"64\r\n" + b" " * 100 + b"\r\n") * 2000), 413, "body")


@pytest.mark.parametrize("first", range(7700, 8001, 50))
def test_a_raised_limit_on_body_holds_in_a_chips_heap(first):
    with running("toolbox", body=8192) as served:
        # Later ones are shorter, since the collector may take a stray word for the one before.
        for text in ["x" * first] + ["é" * 1000, "x" * 6500] * 3:
            assert Wire(served.port).text("length", text=text) == str(len(text))
        assert served.console() == ""


@pytest.mark.parametrize(
    "label", ["x" * 200_000, "x" * 30_000, [[]] * 2000], ids=["to hold", "to check", "to parse"]
)
def test_a_message_too_large_for_the_memory_says_so_and_runs_nothing(label):
    with running("toolbox", body=300_000) as served:
        wire = Wire(served.port)
        reply = wire.request("tools/call", name="mix", arguments={"_label": label})
        error = reply.json()["error"]
        assert (reply.status, error["code"]) == (400, -32600)
        assert "too large for the free memory, so nothing ran" in error["message"].lower()
        assert value_of(wire.call("moved")) == 0 and served.console() == ""


def test_a_message_of_any_size_is_taken_or_refused_and_never_overflows_the_heap():
    with running("toolbox", body=300_000) as served:
        taken = []
        for size in range(2000, 40_000, 1000):
            reply = Wire(served.port).request(
                "tools/call", name="length", arguments={"text": "x" * size}
            )
            taken.append(reply.status == 200)
            assert (b'"text":"%d"' % size if taken[-1] else b"so nothing ran") in reply.body
        assert all(taken[:7]) and not taken[-1] and served.console() == ""


@pytest.mark.parametrize("size", [8000, 9000])
def test_nor_does_one_that_pauses_while_the_server_tidies(size):
    call = message("tools/call", name="length", arguments={"text": "x" * size})
    body = json.dumps(call).encode()
    head = b"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n" % len(body)
    with running("toolbox", body=300_000) as served:
        with socket.create_connection(("127.0.0.1", served.port), 30) as client:
            client.sendall(head + body[:1500])
            time.sleep(4.3)
            client.sendall(body[1500:])
            reply = HTTPResponse(client)
            reply.begin()
            wanted = b'"text":"%d"' % size if reply.status == 200 else b"so nothing ran"
            assert wanted in reply.read()
        assert served.console() == ""


def test_nesting(served):
    def nested(levels):
        return Wire(served.port).post(with_params(b"[" * (levels - 2) + b"]" * (levels - 2)))

    assert nested(16).json()["result"] == {}
    for levels in 17, served.body // 2 - 50:
        assert "nesting (16)" in nested(levels).json()["error"]["message"]
    assert Wire(served.port).post(b"[" * served.body).json()["error"]["code"] in (-32600, -32700)


def test_numbers(served):
    wire = Wire(served.port)
    assert wire.post(with_params(b"9" * 63)).status == 200
    for digits in 64, served.body - 100:
        assert "digits" in wire.post(with_params(b"9" * digits)).json()["error"]["message"]


def test_batch(served):
    wire = Wire(served.port)
    before = value_of(wire.call("moved"))
    move = message("tools/call", name="mix")
    assert len(wire.post([move] * 16).json()) == 16
    for size in 17, 45:
        assert "16" in wire.post([move] * size).json()["error"]["message"]
    assert value_of(wire.call("moved")) == before + 16


def test_a_full_batch_of_listings(served):
    replies = Wire(served.port).post([message("tools/list", n) for n in range(16)]).json()
    assert [len(reply["result"]["tools"]) for reply in replies] == [10] * 16


@pytest.mark.parametrize(
    "sent",
    [b"", ECHO[:20], ECHO[:-5], ECHO],
    ids=["nothing", "half a head", "half a body", "a call"],
)
def test_a_call_succeeds_beside_12_idle_connections(served, sockets, sent):
    for _ in range(12):
        sockets(served, sent)
    assert sockets(served, ECHO).text() == "here"


def test_the_longest_idle_connection_gives_way(sockets):
    with running("toolbox", connections=3) as served:
        first, second, third = links = [sockets(served) for _ in range(3)]
        for link in *links, first:
            link.send(ECHO).text()
            time.sleep(0.2)
        assert sockets(served, ECHO).text() == "here"
        assert second.is_closed()
        assert first.send(ECHO).text() == third.send(ECHO).text() == "here"


def test_strangers_cannot_push_out_clients_with_the_token(sockets):
    with running("toolbox", serve={"token": "t"}) as served:
        request = post_bytes(PING, "Authorization: Bearer t")
        trusted = [sockets(served, request).response() for _ in range(6)]
        for sent in [b"", ECHO[:20], ECHO] * 4:
            last = sockets(served, sent)
        assert last.response().status == 401
        assert [link.send(request).response().status for link in trusted] == [200] * 6


def test_with_every_connection_waiting_a_newcomer_still_gets_an_answer():
    with running("workshop", connections=2) as served:
        wire = Wire(served.port)
        waiting = [start_gate(wire, tag) for tag in "ab"]
        assert "connections (2)" in wire.error("tools/call", name="work")["message"]
        for tag, connection in zip("ab", waiting):
            wire.result("open", tag=tag)
            assert "result" in Reply(connection).json()


def test_a_slow_request_times_out_but_a_quiet_connection_does_not(sockets):
    with running("toolbox", request_seconds=1) as served:
        quiet = sockets(served, ECHO).response()
        in_head, in_body, dripping = (sockets(served, ECHO[:cut]) for cut in (20, -5, 1))
        with contextlib.suppress(OSError):
            for byte in ECHO[1:21]:
                dripping.send(bytes([byte]))
                time.sleep(0.1)
        assert in_head.response().status == 408
        refusal(in_body, 408, "request_seconds (1)")
        dripping.socket.settimeout(0.5)  # a limit on each gap would not have run out yet
        with contextlib.suppress(ConnectionResetError):
            assert dripping.response().status == 408
        assert quiet.send(ECHO).text() == "here"


def test_streams():
    with running("catalogue") as served:

        def listen():
            return client(served, "modern").request("subscriptions/listen", notifications={})

        streams = [client(served, "session").stream(), Wire(served.port).stream(), listen()]
        assert [stream.is_stream for stream in streams] == [True] * 3
        for refused, status in (client(served, "session").stream(), 405), (listen(), 503):
            assert refused.status == status and b"streams (3)" in refused.body
        assert Wire(served.port).read("x://text")
        for stream in streams:
            stream.close()
        for _ in range(3):
            streams.append(eventually(lambda: (reply := listen()).is_stream and reply))


def test_subscriptions():
    with running("catalogue") as served:
        wire, uris = client(served, "session"), [f"x://files/{n}" for n in range(200)]
        for uri in uris[:16] + uris[:1]:
            wire.result("resources/subscribe", uri=uri)
        assert "subscriptions (16)" in wire.error("resources/subscribe", uri=uris[16])["message"]
        wire.result("resources/unsubscribe", uri=uris[0])
        wire.result("resources/subscribe", uri=uris[16])
        wanted = {"resourceSubscriptions": uris}
        error = client(served, "modern").error("subscriptions/listen", notifications=wanted)
        assert "subscriptions (16)" in error["message"]


@pytest.mark.parametrize("length", [1, 490])
def test_abandoned_sessions_give_way_and_a_listening_one_does_not(length):
    with running("catalogue") as served:
        listener = client(served, "session")
        listener.result("resources/subscribe", uri="x://text")
        stream = listener.stream()
        for _ in range(20):
            wire = client(served, "session")
            for n in range(16):
                reply = wire.request(
                    "resources/subscribe", uri=f"x://files/{n}{'x' * length}"
                ).json()
                if "error" in reply:
                    assert reply["error"].get("data") == {"limit": "memory"}, served.console()
                    assert length > 1
        Wire(served.port).result("acme/touch", uris=["x://text"])
        assert stream.message()["params"] == {"uri": "x://text"}


def test_a_reader_that_stalls_in_a_long_reply_is_dropped(sockets):
    with running("catalogue", send_seconds=1) as served:
        with open(served.folder / "huge", "wb") as file:
            file.truncate(30_000_000)  # more than the kernel's buffers take
        read = (
            b'{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"x://files/huge"}}'
        )
        stalled = sockets(served, post_bytes(read))
        deadline = time.monotonic() + 4
        while time.monotonic() < deadline:
            assert Wire(served.port).read("x://text")
            time.sleep(0.1)
        assert 0 < len(stalled.input.read()) < 30_000_000
