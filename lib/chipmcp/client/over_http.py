"""The client's route over Streamable HTTP. It keeps one connection, and opens more as needed."""

import asyncio

from .. import http
from ..base.codec import encode
from ..base.outgoing import connect
from ..http.outgoing import read_head, send
from ..revisions import STATELESS
from ..transport.collector import Collector, Dropped
from . import mirrors
from .errors import ClientError, too_large
from .events import EventParser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..base.sockets import Link
    from ..hints import Any, Json
    from ..http.outgoing import Address
    from . import Client

_ACCEPT = b"Accept: application/json, text/event-stream\r\n"


class _Framing:
    """Bounds for the server's own parser of bodies. The cap is on each message instead."""

    head = 8192
    body = 0x3FFFFFFF


class Response:
    def __init__(
        self, link: "Link", status: int, headers: "dict[bytes, bytes]", data: bytes
    ) -> None:
        self.link, self.status, self.data = link, status, data
        self.session_id = headers.get(b"mcp-session-id", b"")
        self.is_stream = headers.get(b"content-type", b"").lower().startswith(b"text/event-stream")
        length = b"0" if status == 204 else headers.get(b"content-length", b"")
        chunked = b"chunked" in headers.get(b"transfer-encoding", b"").lower()
        self.length = int(length[:12]) if length.isdigit() and not chunked else None
        self.ended = self.length == 0
        self.body: "Any" = None  # without one, the body lasts until the server closes
        if chunked or self.length is not None:
            self.body = http.body.Body(self.length, _Framing)  # pyright: ignore
        self.keeps = bool(self.body) and b"close" not in headers.get(b"connection", b"").lower()

    async def read(self) -> bytes:
        """The next piece of the body, which may be empty. Call it until `ended`."""
        data, self.data = self.data or await self.link.receive(), b""
        if not self.body:
            self.ended = not data
            return data
        if not data:
            raise ClientError("the server hung up")
        try:
            self.ended = self.body.feed(data) is not None
            return self.body.take()
        except Exception as error:
            raise ClientError("cannot read the reply: %s" % (error.args[1:2] or (error,)))

    async def skip(self) -> None:
        while not self.ended:
            await self.read()


class OverHttp:
    probe_seconds = 0  # over HTTP, silence is an outage
    session_id = b""
    idle: "Link | None" = None

    def __init__(self, client: "Client", address: "Address") -> None:
        self.client = client
        self.address = address
        self.mirrored: "dict[str, Any]" = {}  # by tool

    async def ask(self, number: int, method: str, params: "Json", data: bytes) -> "Json":
        client, verb, events = self.client, b"POST", EventParser(self.client.max_reply)
        modern = client.protocol_version == STATELESS
        headers = mirrors.headers(method, params, self.mirrored) if modern else b""
        if method == "initialize":
            self.session_id = b""
        while True:
            response = await self._begin(verb, headers, data)
            try:
                if method == "initialize" and verb == b"POST":
                    self.session_id = response.session_id
                if response.is_stream and response.status == 200:
                    reply = await self._from_events(response, events, number)
                elif verb == b"POST":
                    reply = await self._from_body(response)
                else:
                    raise ClientError("the server cannot resume its reply")
            except Dropped:
                raise too_large(client.max_reply)
            finally:
                self._release(response)
            if reply:
                if modern and method == "tools/list":
                    self._learn(reply.get("result"))
                return reply
            if modern or not events.last_id:
                raise ClientError("the stream ended before the reply")
            await asyncio.sleep(events.retry_ms / 1000)
            verb, headers, data = b"GET", b"Last-Event-ID: %s\r\n" % events.last_id, b""
            last_id, events = events.last_id, EventParser(client.max_reply)
            events.last_id = last_id

    async def post(self, message: "Json") -> None:
        await self._tell(b"POST", encode(message))

    async def cancel(self, number: int) -> None:
        if self.client.protocol_version != STATELESS:  # where closing the connection has done it
            await self.client.notify("notifications/cancelled", {"requestId": number})

    async def close(self) -> None:
        try:
            if self.session_id:
                await self._tell(b"DELETE", b"")
        finally:
            if self.idle:
                self.idle.close()
            self.idle = None

    async def _tell(self, verb: bytes, data: bytes) -> None:
        response = await self._begin(verb, b"", data)
        try:
            await response.skip()
        finally:
            self._release(response)

    async def _begin(self, verb: bytes, headers: bytes, data: bytes) -> Response:
        link, self.idle = self.idle, None
        # Checked first, since a request that was sent may have run, and is never sent again.
        if link and link.has_input():
            link.close()
            link = None
        link = link or await connect(self.address.host, self.address.port, self.address.ssl)
        try:
            if version := self.client.protocol_version:
                headers += b"MCP-Protocol-Version: %s\r\n" % version.encode()
            if self.session_id:
                headers += b"MCP-Session-Id: %s\r\n" % self.session_id
            if data:
                headers += b"Content-Type: application/json\r\nContent-Length: %d\r\n" % len(data)
            whole = b"".join((verb, b" ", self.address.head, _ACCEPT, headers, b"\r\n", data))
            await send(link, whole)
            status, fields, rest, whole = 100, {}, b"", None
            while status < 200:
                status, fields, rest = await read_head(link, rest)
            return Response(link, status, fields, rest)
        except BaseException:
            link.close()
            raise

    def _release(self, response: Response) -> None:
        if response.ended and response.keeps and self.client.route and not self.idle:
            self.idle = response.link
        else:
            response.link.close()

    async def _from_body(self, response: Response) -> "Json":
        status, body = response.status, Collector(self.client.max_reply)
        while not response.ended and max(body.size, response.length or 0) <= body.limit:
            body.add(await response.read())
        if status == 200 and not response.ended:
            raise too_large(body.limit)
        try:
            reply = await self.client.hear(body.take(b"")) if response.ended else None
        except ClientError:
            if status == 200:
                raise
            reply = None
        error = reply.get("error") if reply else None
        explained = type(error) is dict and (
            status == 400 or (status == 404 and not self.session_id)
        )
        if reply and (status == 200 or explained):
            return reply
        reason = ": %s" % error.get("message") if type(error) is dict else ""
        failure = ClientError("HTTP %d%s" % (status, reason))
        failure.status = status
        raise failure

    async def _from_events(self, response: Response, events: EventParser, number: int) -> "Any":
        while not response.ended:
            try:
                data = await response.read()
            except OSError:
                if events.last_id:
                    return None
                raise
            for message in events.feed(data):
                if (reply := await self.client.hear(message)) and reply.get("id") in (number, None):
                    try:  # the stream should end now, and its connection can then be kept
                        await asyncio.wait_for(response.skip(), 0.2)
                    except (OSError, asyncio.TimeoutError):
                        pass
                    return reply
        return None

    def _learn(self, listing: "Any") -> None:
        """Note which arguments go in headers. A tool whose headers are invalid is left out."""
        tools = listing.get("tools") if type(listing) is dict else None
        for tool in tools[:] if type(tools) is list else ():
            try:
                self.mirrored.pop(tool["name"], None)
                if found := mirrors.declared(tool.get("inputSchema")):
                    self.mirrored[tool["name"]] = found
            except (ValueError, KeyError, TypeError):
                listing["tools"].remove(tool)
