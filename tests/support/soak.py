"""What the survival tests and the fuzzers share."""

import json
import os
import re
from pathlib import Path

from chipmcp_tools.client import Address, Client, RawConnection, text_of
from chipmcp_tools.client.conversations import ASKABLE, answer_to, start_task, task_text, watch

PROGRAMS = Path(__file__).parents[1] / "soak" / "programs"
LONG = "CHIPMCP_SOAK_REQUESTS" in os.environ
FIRMWARE_TOKEN = "a-token-of-some-length"
VOLUME = "self.audio_speaker.set_volume"


def connected(port, token, era, patience=30):
    """A client that keeps its connection, and can be asked questions."""
    return Client(Address(port, patience=patience), token=token).in_era(era, **ASKABLE)


def raw(port):
    return RawConnection(Address(port, patience=30))


def post(body, **headers):
    """A whole request to the firmware, with its token. In a header's name, `_` stands for `-`."""
    lines = {"Host": "127.0.0.1", "Authorization": f"Bearer {FIRMWARE_TOKEN}"}
    if "Transfer_Encoding" not in headers:
        lines["Content_Length"] = len(body)
    head = "".join(
        f"{name.replace('_', '-')}: {value}\r\n" for name, value in (lines | headers).items()
    )
    return f"POST /mcp HTTP/1.1\r\n{head}\r\n".encode() + body


def volume_call(volume, **more):
    params = {"name": VOLUME, "arguments": {"volume": volume, **more}}
    return json.dumps(
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    ).encode()


def unharmed(sim):
    """The firmware still answers, never ran out of memory or restarted, and holds no socket."""
    with connected(sim.port, FIRMWARE_TOKEN, "bare") as client:
        assert client.text(VOLUME, volume=1) == "true"
    sim.until(lambda: sim.stats()["sockets"] == 2)
    assert not (errors := re.findall(r"(?:.*\n){0,3}.*Error.*", sim.console())), errors[:3]
    assert len(sim.events("boot")) == 1


# Everything that a client can ask of bench/programs/workload.py. Each checks its replies.


def call(client):
    for level in 7, 77:  # the second has the same head
        assert client.text("set_level", level=level) == f"level={level}"


def arguments(client):
    assert client.text("object", value={"red": 1, "green": "2", "blue": 3}) == "taken"
    assert client.text("string", value="é\n😀" + "x" * 3000) == "taken"
    assert client.text("raw", level=3) == "level=3"
    assert json.loads(client.text("state")) == {"level": 50, "on": True}


def mistakes(client):
    assert client.result("tools/call", name="set_level", arguments={"level": 101})["isError"]
    assert client.error("no/such")["code"] == -32601
    assert client.error("tools/call", name="none")["code"] == -32602
    assert client.post(b"", {"Authorization": "Bearer wrong"}).status == 401


def listings(client):
    assert "relist" in [tool["name"] for tool in client.result("tools/list")["tools"]]


def resources(client):
    assert client.read("bench://rooms/a%20b")["text"] == "room a b"
    assert len(client.result("resources/read", uri="bench://file")["contents"][0]["blob"]) > 2000


def prompts(client):
    prompt = client.result("prompts/get", name="describe", arguments={"room": "hall"})
    assert prompt["messages"][0]["content"]["text"] == "Describe the hall"
    reference, typed = {"type": "ref/prompt", "name": "describe"}, {"name": "room", "value": "s"}
    found = client.result("completion/complete", ref=reference, argument=typed)
    assert found["completion"]["values"] == ["study"]


def progress(client):
    result = client.result("tools/call", name="work", _meta={"progressToken": 1})
    assert text_of(result) == "worked"


def task(client):
    assert task_text(client, start_task(client, "later", level=5)) == "level=5"


def question(client):
    assert answer_to(client, "ask", {"roots": []}) == "roots=0"


def stream(client):
    with watch(client, "bench://note") as news:
        assert client.text("touch") == "touched"
        assert news.message()["params"]["uri"] == "bench://note"


def batch(client):
    if client.era == "modern":
        (reply,) = client.post([client.message("server/discover")]).messages()
        assert reply["error"]["code"] == -32600
    else:
        calls = [client.message("tools/call", name="later", arguments={"level": n}) for n in (1, 2)]
        (replies,) = client.post(calls).messages()
        assert [text_of(reply["result"]) for reply in replies] == ["level=1", "level=2"]


def chunked(client):
    text = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'
    with client.another() as bare:
        body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(text), text)
        assert bare.post(body, {"Transfer-Encoding": "chunked"}).json()["result"] == {}


SCENARIOS = (call, arguments, mistakes, listings, resources, prompts, progress, task, question)
SCENARIOS += (stream, batch, chunked)
