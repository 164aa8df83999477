"""Steps that need an event stream. Each opens a session of its own, so none spoils the next."""

import contextlib
from collections.abc import AsyncIterator

from chipmcp_tools.e2e.device import STATUS, TOUCH, Device, greeting, initialize, neighbour
from chipmcp_tools.e2e.verdicts import Skipped, expect, require
from chipmcp_tools.e2e.wire import SESSION, Stream, Wire, request, text_of

UPDATED = "notifications/resources/updated"
LIST_CHANGED = "notifications/resources/list_changed"
HEARTBEAT_SECONDS = 15 + 3  # the promise, and some slack for the network
QUIET_SECONDS = 1
GREETING = {"role": "assistant", "content": {"type": "text", "text": "Hello"}, "model": "none"}
QUESTIONS = {  # a request: the tool that sends it, and our answer
    "roots/list": ("self.server.roots_list", {"roots": []}),
    "sampling/createMessage": ("self.server.sampling_create", GREETING),
    "elicitation/create": ("self.server.elicitation_request", {"action": "decline"}),
}


async def stream_first(device: Device) -> None:
    wire = device.bare.another()
    async with wire.stream() as stream:
        require((await stream.first()).fields.get("id"), "the priming event has no id")
        wire.headers[SESSION] = stream.response.headers.get(SESSION)
        require(wire.headers[SESSION], f"GET gave no {SESSION}")
        await initialize(wire)
        await wire.call(TOUCH)
        await stream.gather(LIST_CHANGED)
    await wire.send("DELETE")


async def notifications(device: Device) -> None:
    async with _subscribed(device) as (wire, stream):
        expect("the result", text_of(await wire.call(TOUCH)), "true")
        for event in await stream.gather(LIST_CHANGED, UPDATED):
            if event.message["method"] == UPDATED:
                expect("the updated URI", event.message["params"]["uri"], STATUS)


async def change_notifies(device: Device) -> None:
    device.changeable()
    async with _subscribed(device) as (_, stream):
        await device.set("volume", neighbour((await device.settings())["volume"]))
        await stream.gather(UPDATED)


async def unsubscribe(device: Device) -> None:
    async with _subscribed(device) as (wire, stream):
        await wire.result("resources/unsubscribe", uri=STATUS)
        await wire.call(TOUCH)
        # An update may follow the other news, since the board looks for changes now and then.
        methods = [event.message.get("method") for event in await stream.during(QUIET_SECONDS)]
        require(UPDATED not in methods, "an update came after unsubscribing")
        if LIST_CHANGED not in methods:
            await stream.gather(LIST_CHANGED)


async def question(method: str, device: Device) -> None:
    (tool, answer), capability = QUESTIONS[method], method.partition("/")[0]
    async with device.session(**{capability: {}}) as wire, wire.stream() as stream:
        await stream.first()
        returned = text_of(await wire.call(tool))
        [asked] = await stream.gather(method)
        expect("the id that the tool returned", returned, str(asked.message["id"]))
        reply = {"jsonrpc": "2.0", "id": asked.message["id"], "result": answer}
        expect("the status for our answer", (await wire.send("POST", reply)).status_code, 202)
    async with device.session() as wire:
        result = await wire.result("tools/call", name=tool)
        named = result.get("isError") and capability in text_of(result)
        require(named, f"a client without {capability} got no error that names it")


async def heartbeat(device: Device) -> None:
    async with device.session() as wire, wire.stream() as stream:
        await stream.until("`: ping`", lambda e: e.fields.get("") == "ping", HEARTBEAT_SECONDS)


async def replay(device: Device) -> None:
    async with _subscribed(device) as (wire, stream):
        await wire.call(TOUCH)
        kept, dropped = await stream.gather(LIST_CHANGED, UPDATED)
        require("id" in kept.fields and "id" in dropped.fields, "events have no ids")
        await stream.close()
        await wire.call(TOUCH)
        async with wire.stream(kept.fields["id"]) as stream:
            again = await stream.until("the replay", lambda event: event.message)
            expect("the first replayed id", again.fields.get("id"), dropped.fields["id"])
            expect("the first replayed message", again.message, dropped.message)
            await stream.gather(LIST_CHANGED, UPDATED)


async def sse_only(device: Device) -> None:
    path = device.bare.path.partition("?")[0]
    if path == "/mcp":
        path = "/mcp_server"
        if (await device.bare.another(path).send("POST", request("ping"))).status_code == 404:
            raise Skipped("the board has a path of its own: give it as ENDPOINT")
    async with device.bare.another(path + "_sse").stream() as stream:
        event = await stream.until("the endpoint", lambda e: e.fields.get("event") == "endpoint")
        # The token goes wherever we post.
        endpoint = stream.response.url.join(event.fields["data"])
        expect("the endpoint's host", endpoint.netloc, stream.response.url.netloc)
        expect("the endpoint's scheme", endpoint.scheme, stream.response.url.scheme)
        require(SESSION in stream.response.headers, f"GET gave no {SESSION}")
        wire = device.bare.another(endpoint.raw_path.decode())
        for message in (greeting(), request("ping")):
            expect("the status of POST", (await wire.send("POST", message)).status_code, 202)
            reply = (await stream.until("the reply", lambda e: "id" in e.message)).message
            expect("the reply's id", reply["id"], message["id"])
            require("result" in reply, f"{message['method']} failed")


@contextlib.asynccontextmanager
async def _subscribed(device: Device) -> AsyncIterator[tuple[Wire, Stream]]:
    async with device.session() as wire, wire.stream() as stream:
        await stream.first()
        await wire.result("resources/subscribe", uri=STATUS)
        yield wire, stream
