"""Each limit, just under and far over, on the whole firmware in a plain ESP32's heap."""

import contextlib
import json
import select

import pytest

from chipmcp import Limits
from chipmcp_tools.client.conversations import answer_to, start_task, task_text, watch
from support.sim import C3_HEAP, simulator
from support.soak import FIRMWARE_TOKEN as TOKEN
from support.soak import VOLUME, connected, post, raw, unharmed, volume_call

STATUS = "device://status"
BODY = 2048  # the default without PSRAM
ENDLESS = 100_000_000


@pytest.fixture
def sim(tmp_path, request):
    with simulator(tmp_path, token=TOKEN, heap=getattr(request, "param", None)) as sim:
        yield sim
        unharmed(sim)


@pytest.fixture
def clients(sim):
    with contextlib.ExitStack() as stack:
        yield lambda era: stack.enter_context(connected(sim.port, TOKEN, era))


def answer(sim, data):
    with raw(sim.port) as connection:
        reply = connection.exchange(data)
        return reply.status, reply.json()


def served(sim, data):
    status, reply = answer(sim, data)
    assert status == 200 and reply["result"]["content"][0]["text"] == "true", reply


def refused(sim, data, status, cause):
    got, reply = answer(sim, data)
    assert got == status and cause in reply["error"]["message"], reply


def flood(sim, opening, filler):
    """Send without end until there is an answer. Return its status and its message."""
    with raw(sim.port) as connection:
        connection.sock.sendall(opening)
        block = filler * (4096 // len(filler) + 1)
        for _ in range(ENDLESS // len(block)):
            if select.select([connection.sock], [connection.sock], [], 30)[0]:
                break
            connection.sock.sendall(block)
        else:
            pytest.fail("it took everything")
        reply = connection.exchange(b"")
        return reply.status, reply.json()["error"]["message"]


def sized(size, filler=b"x"):
    """A call of exactly that many bytes."""
    empty = volume_call(7, note="")
    room = size - len(empty)
    return empty.replace(b'""', b'"%s"' % (filler * (room // len(filler))).ljust(room))


def in_chunks(body, size):
    pieces = [body[start : start + size] for start in range(0, len(body), size)] + [b""]
    framed = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
    return post(framed, Transfer_Encoding="chunked")


BODIES = {
    "plain": lambda size: post(sized(size)),
    "accents": lambda size: post(sized(size, "é".encode())),
    "escapes": lambda size: post(sized(size, b"line\\n")),
    "chunks of 1": lambda size: in_chunks(sized(size), 1),
    "one chunk": lambda size: in_chunks(sized(size), size),
}


def volume(sim):
    return sim.wire(token=TOKEN).read_json(STATUS)["volume"]


def check_bodies(sim, limit):
    for name, request_of in BODIES.items():
        sim.wire(token=TOKEN).text(VOLUME, volume=3)
        refused(sim, request_of(limit + 1), 413, f"body ({limit} bytes), so nothing ran")
        assert volume(sim) == 3, name
        served(sim, request_of(limit))
        assert volume(sim) == 7, name


def test_the_longest_body_is_served_again_and_again_and_one_byte_more_never(sim):
    for _ in range(5):
        check_bodies(sim, BODY)


def test_a_heap_with_psram_takes_longer_bodies(tmp_path):
    with simulator(tmp_path, token=TOKEN, heap="2m") as sim:
        check_bodies(sim, 16384)
        unharmed(sim)


def leave_tasks(clients):
    with clients("session") as client:
        for _ in range(Limits.tasks):
            task_text(client, start_task(client, "self.get_device_status"))


def leave_questions(clients):
    with clients("modern") as client:
        for _ in range(Limits.calls * 2):
            asked = client.result("tools/call", name="self.server.roots_list")
            assert asked["resultType"] == "input_required"


def leave_subscriptions(clients):
    for _ in range(Limits.sessions * 2):
        with clients("session") as client:
            for number in range(Limits.subscriptions):
                uri = f"device://sensors/part{number}"
                assert client.result("resources/subscribe", uri=uri) == {}
            extra = client.error("resources/subscribe", uri=STATUS)
            assert extra["data"] == {"limit": "subscriptions"}


def leave_streams_open(clients):
    for _ in range(Limits.streams):
        client = clients("session")
        watch(client, STATUS)
        client.result("tools/list"), client.read("device://log"), client.read("device://system")


LEAVINGS = (leave_tasks, leave_questions, leave_subscriptions, leave_streams_open)


@pytest.mark.parametrize("leave", LEAVINGS)
def test_the_longest_body_is_served_after_what_other_clients_have_left(sim, clients, leave):
    leave(clients)
    check_bodies(sim, BODY)


@pytest.mark.parametrize("sim", [C3_HEAP], indirect=True)
def test_a_c3_serves_the_longest_body_after_all_of_that_together(sim, clients):
    for leave in LEAVINGS:
        leave(clients)
    check_bodies(sim, BODY)


@pytest.mark.parametrize("item", [b"0", b"[]", b"{}", b"[0]"])
def test_a_body_full_of_tiny_values_is_refused_and_a_few_are_served(sim, item):
    """Decoded, they would be more than the free heap."""

    def holding(count):
        return post(volume_call(7, note=None).replace(b"null", b"[%s]" % b",".join([item] * count)))

    sim.wire(token=TOKEN).text(VOLUME, volume=3)
    most = (BODY - len(volume_call(7, note=None))) // (len(item) + 1)
    refused(sim, holding(most), 400, "too large for the free memory, so nothing ran")
    assert volume(sim) == 3
    served(sim, holding(40))


def test_a_huge_body_is_refused_before_it_is_read(sim):
    refused(sim, post(b"", Content_Length=str(ENDLESS)), 413, "body")
    refused(sim, post(b"", Content_Length="9" * 1000), 413, "body")
    assert flood(sim, post(b"", Content_Length=str(ENDLESS)), b"x")[0] == 413
    opening = post(b"", Transfer_Encoding="chunked")
    assert flood(sim, opening, b"1\r\nx\r\n")[0] == 413
    assert flood(sim, opening + b"1;", b"x")[0] == 400
    assert flood(sim, opening + b"0\r\n", b"A: b\r\n")[0] == 400


@pytest.mark.parametrize("count", [1, 10, 95])
def test_a_head_of_the_full_size_is_served(sim, count):
    body = volume_call(7)
    line, rest = post(body).split(b"\r\n", 1)
    for excess in 0, 1:
        room = Limits.head + excess - (len(line) + 2 + len(rest) - len(body))
        lines = [b"A: ".ljust(room // count - 2, b"b")] * count
        lines[0] += b"b" * (room % count)
        data = b"\r\n".join([line, *lines, rest])
        refused(sim, data, 431, "head") if excess else served(sim, data)


@pytest.mark.parametrize("name", ["Cookie", "Authorization", "MCP-Session-Id"])
def test_a_header_of_9_kb_is_refused(sim, name):
    refused(sim, post(volume_call(7), **{name: "x" * 9 * 1024}), 431, "head")


def test_an_endless_head_is_refused(sim):
    for opening, filler in (b"POST /mcp HTTP/1.1\r\n", b"A: b\r\n"), (b"GET /", b"a"):
        status, message = flood(sim, opening, filler)
        assert status == 431 and "head" in message


def test_nesting(sim):
    def nested(levels, opening=b"[", closing=b"]"):  # the arguments are at level 3
        value = opening * (levels - 3) + b"1" + closing * (levels - 3)
        return post(volume_call(7, note=None).replace(b"null", value))

    served(sim, nested(Limits.nesting))
    served(sim, nested(Limits.nesting, b'{"a":', b"}"))
    refused(sim, nested(Limits.nesting + 1), 400, "nesting")
    refused(sim, nested(900), 400, "nesting")
    refused(sim, nested(300, b'{"a":', b"}"), 400, "nesting")
    refused(sim, nested(10_000), 413, "body")
    assert answer(sim, post(b"[" * BODY))[0] == 400


def test_huge_numbers(sim):
    for number in b"9" * 63, b"1e999", b"-1e99999999999999999999", b"1" + b"0" * 40 + b".5":
        _, reply = answer(sim, post(volume_call(None).replace(b"null", number)))
        assert reply["result"]["isError"], reply
    refused(sim, post(volume_call(None).replace(b"null", b"9" * 1900)), 400, "digits")
    assert answer(sim, post(volume_call("9" * 1900)))[1]["result"]["isError"]


def test_batch(sim):
    def pings(count):
        return post(b"[%s]" % b",".join([b'{"jsonrpc":"2.0","id":1,"method":"ping"}'] * count))

    assert len(answer(sim, pings(Limits.batch))[1]) == Limits.batch
    refused(sim, pings(Limits.batch + 1), 400, "batch")
    refused(sim, pings(48), 400, "batch")


def test_a_full_batch_of_listings(sim):
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    _, replies = answer(sim, post(json.dumps([listing] * Limits.batch).encode()))
    assert len(replies) == Limits.batch and all(each["result"]["tools"] for each in replies)


def test_streams(clients):
    streams = [watch(clients("session"), STATUS) for _ in range(Limits.streams)]
    for _ in range(20):
        with clients("session") as extra:
            response = extra.http("GET")
            assert response.status == 405 and b"streams" in response.body
    assert clients("bare").text(VOLUME, volume=9) == "true"
    assert [stream.message()["params"] for stream in streams] == [{"uri": STATUS}] * Limits.streams


def test_connections(clients):
    kept = [clients("bare") for _ in range(Limits.connections)]
    for client in kept * 2:
        assert client.text(VOLUME, volume=9) == "true"
    for _ in range(15):
        assert clients("bare").text(VOLUME, volume=9) == "true"


def test_tasks(clients):
    client, slow = clients("bare"), {"__simulateWorkMs": 10_000}
    keys = [start_task(client, "self.get_device_status", **slow) for _ in range(Limits.tasks)]
    for _ in range(30):
        extra = client.error("tools/call", name="self.get_device_status", task={})
        assert extra["data"] == {"limit": "tasks"}
    for key in keys:
        assert client.result("tasks/cancel", taskId=key)["status"] == "cancelled"


def test_unanswered_questions_give_way(clients):
    leave_questions(clients)
    answered = answer_to(clients("modern"), "self.server.roots_list", {"roots": []})
    assert json.loads(answered) == {"roots": []}
