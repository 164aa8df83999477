"""JSON-RPC over HTTP and event streams, with every exchange written to a transcript."""

import asyncio
import contextlib
import itertools
import json
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any

import httpx2

from chipmcp_tools.e2e.verdicts import Failed, brief, expect, require

Json = dict[str, Any]
Headers = dict[str, str | None]

SESSION = "MCP-Session-Id"
EVENT_SECONDS = 5

_ids = itertools.count(1)


def request(method: str, /, **params: Any) -> Json:
    return notification(method, **params) | {"id": next(_ids)}


def notification(method: str, /, **params: Any) -> Json:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def text_of(result: Json) -> str:
    return "".join(block.get("text", "") for block in result["content"])


class Wire:
    """One client of one endpoint. Its requests are bare until it is given a session."""

    def __init__(self, http: httpx2.AsyncClient, path: str, record: Callable[[str], None]) -> None:
        self.http, self.path, self.record = http, path, record
        self.headers: Headers = {}

    def another(self, path: str | None = None) -> "Wire":
        return Wire(self.http, path or self.path, self.record)

    async def send(
        self, verb: str, body: Any = None, headers: Headers | None = None, *, stream: bool = False
    ) -> httpx2.Response:
        """Send bytes or JSON. A header set to None is left out."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        outgoing = self.http.build_request(verb, self.path, content=content)
        if content is not None:
            outgoing.headers["Content-Type"] = "application/json"
        for name, value in (self.headers | (headers or {})).items():
            outgoing.headers.pop(name, None)
            if value is not None:
                outgoing.headers[name] = value
        if stream:
            outgoing.extensions["timeout"]["read"] = None  # each wait for an event has its own
        self.record(f"> {verb} {outgoing.url.path} {(content or b'').decode()}")
        response = await self.http.send(outgoing, stream=stream)
        self.record(f"< {response.status_code} {'' if stream else response.text}")
        return response

    async def exchange(self, message: Json, headers: Headers | None = None) -> Json:
        response = await self.send("POST", message, headers)
        kind = response.headers.get("Content-Type", "")
        require(
            kind.startswith("application/json"),
            f"{message['method']} got {response.status_code} {brief(response.text)}, not JSON",
        )
        reply = response.json()
        expect("the reply's jsonrpc", reply.get("jsonrpc"), "2.0")
        expect("the reply's id", reply.get("id"), message["id"])
        return reply

    async def result(self, method: str, /, **params: Any) -> Json:
        reply = await self.exchange(request(method, **params))
        require("result" in reply, f"{method} gave the error {brief(reply.get('error'))}")
        return reply["result"]

    async def error(self, code: int, method: str, /, **params: Any) -> Json:
        """Return the data of the error that a request must give."""
        reply = await self.exchange(request(method, **params))
        require("error" in reply, f"{method} succeeded, but should give the error {code}")
        expect(f"the error code of {method}", reply["error"]["code"], code)
        return reply["error"].get("data") or {}

    async def listing(self, method: str, key: str) -> list[Json]:
        page = await self.result(method)
        entries = page[key]
        while page.get("nextCursor"):
            page = await self.result(method, cursor=page["nextCursor"])
            entries += page[key]
        return entries

    async def call(self, tool: str, /, **arguments: Any) -> Json:
        result = await self.result("tools/call", name=tool, arguments=arguments)
        require(not result.get("isError"), f"{tool} failed: {brief(text_of(result))}")
        return result

    async def read(self, uri: str) -> Json:
        content = (await self.result("resources/read", uri=uri))["contents"][0]
        expect(f"the URI read from {uri}", content["uri"], uri)
        expect(f"the type of {uri}", content.get("mimeType"), "application/json")
        return json.loads(content["text"])

    @contextlib.asynccontextmanager
    async def stream(self, last_event_id: str | None = None) -> AsyncIterator["Stream"]:
        headers = {"Accept": "text/event-stream", "Last-Event-ID": last_event_id}
        for _ in range(5):  # the board may not yet have seen our last stream close
            response = await self.send("GET", headers=headers, stream=True)
            if response.status_code != 405:
                break
            await response.aclose()
            await asyncio.sleep(0.2)
        else:
            raise Failed("no stream is free (405). Close the panel and other clients")
        stream = Stream(response, self.record)
        try:
            expect("the status of GET", response.status_code, 200)
            kind = response.headers.get("Content-Type", "").partition(";")[0]
            expect("the stream's type", kind, "text/event-stream")
            yield stream
        finally:
            await stream.close()


@dataclass
class Event:
    fields: dict[str, str]  # a comment is under ""

    @property
    def message(self) -> Json:
        data = self.fields.get("data")
        return json.loads(data) if data and self.fields.get("event") != "endpoint" else {}


class Stream:
    def __init__(self, response: httpx2.Response, record: Callable[[str], None]) -> None:
        self.response, self._record = response, record
        self._events: asyncio.Queue[Event | None] = asyncio.Queue(1024)
        self._reader = asyncio.create_task(self._read())

    async def until(
        self, what: str, matches: Callable[[Event], object], seconds: float = EVENT_SECONDS
    ) -> Event:
        try:
            async with asyncio.timeout(seconds):
                while event := await self._events.get():
                    if matches(event):
                        return event
        except TimeoutError:
            raise Failed(f"{what} did not arrive within {seconds:g} s") from None
        raise Failed(f"the stream ended before {what}")

    async def during(self, seconds: float) -> list[Event]:
        """Every event that comes in that time."""
        events = []
        with contextlib.suppress(Failed):
            await self.until("the end", events.append, seconds)
        return events

    async def first(self) -> Event:
        return await self.until("the first event", lambda event: event.fields.keys() - {""})

    async def gather(self, *methods: str) -> list[Event]:
        """One event for each method, in the order that they come."""
        events, missing = [], list(methods)
        while missing:
            event = await self.until(missing[0], lambda e: e.message.get("method") in missing)
            missing.remove(event.message["method"])
            events.append(event)
        return events

    async def close(self) -> None:
        self._reader.cancel()
        await asyncio.wait([self._reader])
        await self.response.aclose()

    async def _read(self) -> None:
        # httpx2's own reader drops comments, and the heartbeat is one.
        fields = {}
        with contextlib.suppress(httpx2.HTTPError):
            async for line in self.response.aiter_lines():
                if line:
                    self._record(f"< | {line}")
                    name, _, value = line.partition(":")
                    fields[name] = value.removeprefix(" ")
                elif fields:
                    await self._events.put(Event(fields))
                    fields = {}
        await self._events.put(None)
