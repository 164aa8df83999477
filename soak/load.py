"""A seeded mix of all that clients do to the firmware. Every reply is checked against a model.

Three clients keep their connections, one of each era, and a fourth streams. Visitors come and go.
"""

import colorsys
import gzip
import json
import math
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from soak.client import ERAS, Client
from soak.connection import Json

STATUS = "device://status"
UPDATED = "notifications/resources/updated"
CHANNELS = ("red", "green", "blue")
SETTERS = {
    "volume": "self_audio_speaker_set_volume",
    "brightness": "self_screen_set_brightness",
    "theme": "self_screen_set_theme",
}
LISTINGS = {
    "tools/list": ("tools", "self_screen_set_rgb"),
    "resources/list": ("resources", "device.status"),
    "resources/templates/list": ("resourceTemplates", "device.sensor"),
    "prompts/list": ("prompts", "status.summary"),
}

Action = Callable[["Load", Client], None]
ACTIONS: dict[Action, int] = {}


def weight(share: int) -> Callable[[Action], Action]:
    def add(action: Action) -> Action:
        ACTIONS[action] = share
        return action

    return add


class Load:
    def __init__(self, port: int, token: str, seed: int) -> None:
        self.port, self.token = port, token
        self.random = random.Random(seed)
        self.done: Counter[str] = Counter()
        self.requests = 0
        self.failures: list[str] = []
        self.listings: dict[str, Any] = {}
        self.model: Json = {"volume": 50, "brightness": 80, "theme": "light"}
        self.model["rgb"] = dict.fromkeys(CHANNELS, 0)
        self.news: Iterator[Any] = iter(())
        self.visitors: list[Client] = []

    def run(self, count: int, seconds: float = math.inf) -> None:
        """Do each action as each client, then go on at random for that many requests or seconds."""
        goal, began, shown = self.requests + count, time.monotonic(), self.requests
        clients = [Client(self.port, self.token, era) for era in ERAS]
        with clients[0], clients[1], clients[2], Client(self.port, self.token, "session") as fourth:
            self.news = fourth.watch(STATUS)
            for action in ACTIONS:
                for client in clients:
                    self._do(action, client)
            while self.requests < goal and (spent := time.monotonic() - began) < seconds:
                for action in self.random.choices(list(ACTIONS), list(ACTIONS.values()), k=100):
                    self._do(action, self.random.choice(clients))
                if self.requests >= shown + 10_000:
                    shown = self.requests
                    print(f"{shown:,} requests in {spent:.0f} s, {len(self.failures)} failed")

    def _do(self, action: Action, client: Client) -> None:
        """A long run goes on past a failure, to show how rare it is, unless they keep coming."""
        try:
            action(self, client)
            self.done[action.__name__] += 1
        except Exception as error:
            place = f"{action.__name__} ({client.era}) after {self.requests} requests"
            self.failures.append(f"{place}: {error!r:.300}")
            print(self.failures[-1])
            if len(self.failures) > 10 + self.requests // 100:
                raise
            client.close()
            time.sleep(1)  # for the server to recover, before the model is read back from it
            settings = json.loads(client.read(STATUS))
            self.model = {name: settings[name] for name in self.model}
        finally:
            for each in (client, *self.visitors):
                self.requests, each.sent = self.requests + each.sent, 0
            while self.visitors:
                self.visitors.pop().close()

    def visitor(self, era: str) -> Client:
        """A new client that leaves when the action ends, with no goodbye."""
        self.visitors.append(Client(self.port, self.token, era))
        return self.visitors[-1]

    def streaming_visitor(self, like: Client) -> Client:
        return self.visitor("modern" if like.era == "modern" else "session")

    def touch(self, client: Client) -> None:
        """Cause a notification, and read the fourth client's stream up to it."""
        assert client.call("self_resource_touch_status") == "true"
        while (message := next(self.news))["method"] == UPDATED:
            assert message["params"] == {"uri": STATUS}, message
        assert message["method"] == "notifications/resources/list_changed", message

    def check(self, settings: Json) -> None:
        assert {name: settings[name] for name in self.model} == self.model, (settings, self.model)


@weight(200)
def set_level(load: Load, client: Client) -> None:
    name, level = load.random.choice(("volume", "brightness")), load.random.randint(0, 100)
    assert client.call(SETTERS[name], **{name: load.random.choice((level, str(level)))}) == "true"
    load.model[name] = level


@weight(20)
def set_theme(load: Load, client: Client) -> None:
    theme = load.model["theme"] = load.random.choice(("light", "dark"))
    assert client.call(SETTERS["theme"], theme=theme) == "true"


@weight(40)
def set_rgb(load: Load, client: Client) -> None:
    names = load.random.sample(CHANNELS, load.random.randint(1, 3))
    channels = {name: load.random.randrange(256) for name in names}
    assert client.call("self_screen_set_rgb", RGB=channels) == "true"
    load.model["rgb"] |= channels


@weight(20)
def set_hsv(load: Load, client: Client) -> None:
    hsv = [load.random.randint(0, top) for top in (359, 100, 100)]
    assert client.call("self_screen_set_hsv", HSV=hsv) == "true"
    settings = json.loads(client.read(STATUS))
    exact = colorsys.hsv_to_rgb(hsv[0] / 360, hsv[1] / 100, hsv[2] / 100)
    for name, share in zip(CHANNELS, exact):
        # An HSV that is already shown changes nothing, so rounding may have gone either way twice.
        assert abs(settings["rgb"][name] - share * 255) <= 3, (hsv, settings)
    load.model["rgb"] = settings["rgb"]
    load.check(settings)


@weight(100)
def read_status(load: Load, client: Client) -> None:
    load.check(json.loads(client.read(STATUS)))


@weight(100)
def call_status(load: Load, client: Client) -> None:
    status = json.loads(client.call("self_get_device_status"))
    load.check(status["audio"] | status["screen"])


@weight(30)
def read_others(load: Load, client: Client) -> None:
    uri = "device://sensors/" + load.random.choice(("temperature", "rssi", "heap"))
    reading = json.loads(client.read(uri))
    assert reading["uri"] == uri and type(reading["value"]) is int, reading
    if load.random.random() < 0.5:
        assert json.loads(client.read("device://system"))["safe_mode"] is None
    else:
        assert 0 < len(json.loads(client.read("device://log"))) <= 12


@weight(30)
def list_things(load: Load, client: Client) -> None:
    method, (member, known) = load.random.choice(list(LISTINGS.items()))
    entries = client.result(method)[member]
    assert known in [entry["name"] for entry in entries], entries
    assert entries == load.listings.setdefault(method, entries), entries


@weight(20)
def prompt_and_complete(load: Load, client: Client) -> None:
    reference = {"type": "ref/prompt", "name": "status.summary"}
    typed = {"name": "device", "value": "au"}
    found = client.result("completion/complete", ref=reference, argument=typed)["completion"]
    assert found["values"] == ["audio"], found
    prompt = client.result("prompts/get", name="status.summary", arguments={"device": "audio"})
    assert f'"volume": {load.model["volume"]}}}' in prompt["messages"][0]["content"]["text"], prompt


@weight(30)
def bad_argument(load: Load, client: Client) -> None:
    value = load.random.choice((101, -1, "loud", 1.5, [1], {"é": "😀"}, None, 10**30))
    result = client.result("tools/call", name=SETTERS["volume"], arguments={"volume": value})
    assert result["isError"] and "volume" in result["content"][0]["text"], result


@weight(15)
def unknown_names(load: Load, client: Client) -> None:
    """Each is new, so a server that remembered names would grow."""
    name = "x%x" % load.random.getrandbits(60)
    assert client.error("tools/call", name=name, arguments={name: name}) == -32602
    assert client.error(name) == -32601
    missing = -32602 if client.era == "modern" else -32002
    assert client.error("resources/read", uri="device://sensors/" + name) == missing


@weight(10)
def broken_json(load: Load, client: Client) -> None:
    whole = json.dumps(client.message("tools/call", name=SETTERS["volume"])).encode()
    response = client.http("POST", whole[: load.random.randrange(1, len(whole))])
    (reply,) = response.messages()
    assert (response.status, reply["error"]["code"]) == (400, -32700), reply


@weight(10)
def batch(load: Load, client: Client) -> None:
    client = load.visitor("bare") if client.era == "bare" else client
    if client.era == "modern":
        assert client.result("server/discover")["supportedVersions"][0] == "2026-07-28"
        return
    pings = [client.message("ping") for _ in range(load.random.randint(1, 16))]
    (replies,) = client.post(pings).messages()
    assert replies == [{"jsonrpc": "2.0", "id": ping["id"], "result": {}} for ping in pings], (
        replies
    )


@weight(5)
def large_body(load: Load, client: Client) -> None:
    level, padding = load.random.randint(0, 100), "x" * load.random.randrange(1000, 3700)
    assert client.call(SETTERS["volume"], volume=level, padding=padding) == "true"
    load.model["volume"] = level


@weight(10)
def chunked_body(load: Load, client: Client) -> None:
    bare = load.visitor("bare")
    text, size = json.dumps(bare.message("ping")).encode(), load.random.randint(1, 40)
    pieces = [text[start : start + size] for start in range(0, len(text), size)] + [b""]
    body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
    assert bare.outcome(bare.http("POST", body, Transfer_Encoding="chunked").messages()) == {}


@weight(10)
def refused(load: Load, client: Client) -> None:
    status, headers = load.random.choice(
        (
            (401, {"Authorization": "Bearer wrong"}),
            (403, {"Origin": "http://elsewhere.example"}),
            (404, {"MCP_Session_Id": "00" * 20, "MCP_Protocol_Version": "2025-11-25"}),
            (413, {"Content_Length": "100000000"}),
        )
    )
    bare = load.visitor("bare")
    response = bare.http("POST", **headers)
    assert response.status == status and "error" in next(response.messages()), response.status


@weight(1)
def panel(load: Load, client: Client) -> None:
    assert b"</html>" in gzip.decompress(load.visitor("bare").http("GET", path="/").body())


@weight(15)
def notify(load: Load, client: Client) -> None:
    load.touch(client)


@weight(20)
def abandon_session(load: Load, client: Client) -> None:
    visitor = load.visitor("session")
    assert visitor.result("resources/subscribe", uri=STATUS) == {}


@weight(5)
def end_session(load: Load, client: Client) -> None:
    visitor = load.visitor("session")
    visitor.result("logging/setLevel", level="debug")
    ending = visitor.http("DELETE")
    assert (ending.status, ending.body()) == (200, b"")
    assert visitor.post(visitor.message("ping")).status == 404


@weight(5)
def abandon_stream(load: Load, client: Client) -> None:
    messages = load.streaming_visitor(client).watch(STATUS)
    load.touch(client)
    methods = [next(messages)["method"] for _ in range(1 if client.era == "modern" else 2)]
    assert UPDATED in methods, methods


@weight(20)
def task(load: Load, client: Client) -> None:
    theme = load.model["theme"] = load.random.choice(("light", "dark"))
    assert client.task_text(client.start_task(SETTERS["theme"], theme=theme)) == "true"


@weight(10)
def cancel_task(load: Load, client: Client) -> None:
    key = client.start_task("self_get_device_status", __simulateWorkMs=10_000)
    client.about_task("tasks/cancel", taskId=key)
    assert client.about_task("tasks/get", taskId=key)["status"] == "cancelled"


@weight(10)
def abandon_task(load: Load, client: Client) -> None:
    client.start_task("self_get_device_status", __simulateWorkMs=1)


@weight(10)
def answer_question(load: Load, client: Client) -> None:
    roots = {"roots": [{"uri": "file:///%d" % load.random.getrandbits(30)}]}
    assert (
        json.loads(load.streaming_visitor(client).answer_to("self_server_roots_list", roots))
        == roots
    )
    load.requests += client.era != "modern"  # the answer, which has a connection of its own


@weight(10)
def abandon_question(load: Load, client: Client) -> None:
    first = next(
        load.streaming_visitor(client).begin("tools/call", name="self_server_elicitation_request")
    )
    asked = list(first["result"]["inputRequests"].values()) if "result" in first else [first]
    assert [question.get("method") for question in asked] == ["elicitation/create"], first
