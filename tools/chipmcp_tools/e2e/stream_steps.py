"""Steps that need an event stream. Each opens a session of its own, so none spoils the next."""

import contextlib
from collections.abc import Iterator
from urllib.parse import urljoin, urlsplit

from chipmcp_tools.client import (
    SESSION,
    Client,
    Listener,
    expect,
    message_of,
    require,
    text_of,
)
from chipmcp_tools.client.conversations import LIST_CHANGED, UPDATED
from chipmcp_tools.e2e.device import STATUS, TOUCH, Device, initialize, listen, neighbour
from chipmcp_tools.e2e.verdicts import Skipped

HEARTBEAT_SECONDS = 15 + 3  # the promise, and some slack for the network
QUIET_SECONDS = 1
GREETING = {"role": "assistant", "content": {"type": "text", "text": "Hello"}, "model": "none"}
QUESTIONS = {  # a request: the tool that sends it, and our answer
    "roots/list": ("self.server.roots_list", {"roots": []}),
    "sampling/createMessage": ("self.server.sampling_create", GREETING),
    "elicitation/create": ("self.server.elicitation_request", {"action": "decline"}),
}


def stream_first(device: Device) -> None:
    device.changeable()
    with device.bare.another() as client:
        with listen(client) as stream:
            require(stream.first().get("id"), "the priming event has no id")
            client.headers[SESSION] = stream.reply.headers[SESSION]
            require(client.headers[SESSION], f"GET gave no {SESSION}")
            initialize(client)
            client.text(TOUCH)
            stream.gather(LIST_CHANGED)
        client.http("DELETE")


def notifications(device: Device) -> None:
    device.changeable()
    with _subscribed(device) as (client, stream):
        expect("the result", client.text(TOUCH), "true")
        for event in stream.gather(LIST_CHANGED, UPDATED):
            if message_of(event)["method"] == UPDATED:
                expect("the updated URI", message_of(event)["params"]["uri"], STATUS)


def change_notifies(device: Device) -> None:
    device.changeable()
    with _subscribed(device) as (_, stream):
        device.set("volume", neighbour(device.settings()["volume"]))
        stream.gather(UPDATED)


def unsubscribe(device: Device) -> None:
    device.changeable()
    with _subscribed(device) as (client, stream):
        client.result("resources/unsubscribe", uri=STATUS)
        client.text(TOUCH)
        # An update may follow the other news, since the board looks for changes now and then.
        methods = [message_of(event).get("method") for event in stream.during(QUIET_SECONDS)]
        require(UPDATED not in methods, "an update came after unsubscribing")
        if LIST_CHANGED not in methods:
            stream.gather(LIST_CHANGED)


def question(method: str, device: Device) -> None:
    device.changeable()  # these tools come and go with the built-in ones
    (tool, answer), capability = QUESTIONS[method], method.partition("/")[0]
    with device.session(**{capability: {}}) as client, listen(client) as stream:
        stream.first()
        returned = client.text(tool)
        [asked] = stream.gather(method)
        expect("the id that the tool returned", returned, str(message_of(asked)["id"]))
        expect("the status for our answer", client.answer(message_of(asked), answer).status, 202)
    with device.session() as client:
        result = client.result("tools/call", name=tool)
        named = result.get("isError") and capability in text_of(result)
        require(named, f"a client without {capability} got no error that names it")


def heartbeat(device: Device) -> None:
    with device.session() as client, listen(client) as stream:
        stream.until("`: ping`", lambda e: e.get("") == "ping", HEARTBEAT_SECONDS)


def replay(device: Device) -> None:
    device.changeable()
    with _subscribed(device) as (client, stream):
        client.text(TOUCH)
        kept, dropped = stream.gather(LIST_CHANGED, UPDATED)
        require("id" in kept and "id" in dropped, "events have no ids")
        stream.close()
        client.text(TOUCH)
        with listen(client, kept["id"]) as stream:
            again = stream.until("the replay", message_of)
            expect("the first replayed id", again.get("id"), dropped["id"])
            expect("the first replayed message", message_of(again), message_of(dropped))
            stream.gather(LIST_CHANGED, UPDATED)


def sse_only(device: Device) -> None:
    path = device.bare.path.partition("?")[0]
    if path == "/mcp":
        path = "/mcp_server"
        with device.bare.another(path) as client:
            if client.request("ping").status == 404:
                raise Skipped("the board has a path of its own: give it as ENDPOINT")
    with device.bare.another(path + "_sse") as client, listen(client) as stream:
        event = stream.until("the endpoint", lambda e: e.get("event") == "endpoint")
        client.path = urljoin(client.path, event["data"])
        expect("the endpoint's host", urlsplit(client.path).netloc, "")
        require(SESSION in stream.reply.headers, f"GET gave no {SESSION}")
        for message in (client.greeting(), client.message("ping")):
            expect("the status of POST", client.post(message).status, 202)
            reply = message_of(stream.until("the reply", lambda e: "id" in message_of(e)))
            expect("the reply's id", reply["id"], message["id"])
            require("result" in reply, f"{message['method']} failed")


@contextlib.contextmanager
def _subscribed(device: Device) -> Iterator[tuple[Client, Listener]]:
    with device.session() as client, listen(client) as stream:
        stream.first()
        client.result("resources/subscribe", uri=STATUS)
        yield client, stream
