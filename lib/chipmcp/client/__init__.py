"""A small MCP client, so that a board can call another server.

A route (`over_http` or `over_channel`) carries messages. This module knows methods and revisions.
"""

import asyncio

from ..base.codec import decode, encode, present
from ..base.errors import McpError
from ..base.limits import Limits
from ..base.port import print_exception
from ..revisions import CAPABILITIES, PREFIX, PROTOCOL_VERSION, STATELESS, WITH_SESSIONS
from .errors import ClientError as ClientError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any, Handler, Json

_NESTING = 32
_ROUNDS = 10  # of a 2026-07-28 server's "ask me again"


class Client:
    protocol_version: "str | None" = None
    route: "Any" = None
    count = 0

    def __init__(
        self,
        target: "Any",
        *,
        token: "str | None" = None,
        ca: "str | None" = None,
        name: str = "chipmcp",
        version: "str | None" = None,
        timeout: float = 30,
        max_reply: int = 16384,
        max_pages: int = 32,
        on_notification: "Handler | None" = None,
    ) -> None:
        """Use it as `async with Client(...) as client`.

        :param target: An http, https, ws or wss URL, or a channel, which the client then owns.
        :param token: Sent as Bearer.
        :param ca: A PEM file with the authority that signed the server's certificate.
        :param version: The protocol revision. By default, the newest that the server has.
        :param timeout: Seconds for each request.
        :param max_reply: Bytes in a message from the server.
        :param max_pages: Pages in a listing.
        :param on_notification: A plain function, called with (method, params).
        """
        if version != STATELESS and version not in WITH_SESSIONS:
            raise ValueError("unknown protocol revision: %s" % version)
        self.address = None
        if isinstance(target, str):
            from ..http.outgoing import Address

            self.by_http = not target.strip().lower().startswith("ws")
            schemes = ("http", "https") if self.by_http else ("ws", "wss")
            self.address = Address(target, schemes, ca, token)
        self.target = target
        self.identity = {"name": name, "version": "1"}
        self.wanted = version
        self.timeout = timeout
        self.max_reply = max_reply
        self.max_pages = max_pages
        self.on_notification = on_notification
        self.watchers: "dict[int, Handler]" = {}  # of progress, by request id

    async def __aenter__(self) -> "Client":
        self.route = await asyncio.wait_for(self._open_route(), self.timeout)
        try:
            if self.wanted not in (STATELESS, None) or not await self._discover():
                await self._initialize()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *error: "Any") -> None:
        route, self.route = self.route, None
        await _briefly(route.close())

    async def _open_route(self) -> "Any":
        if self.address and self.by_http:
            from .over_http import OverHttp

            return OverHttp(self, self.address)
        from .over_channel import OverChannel

        if not self.address:
            return OverChannel(self, self.target)
        from ..websocket.dialler import open_channel

        limits = Limits()
        limits.body = self.max_reply
        return OverChannel(self, await open_channel(self.address, limits))

    async def _discover(self) -> bool:
        """Older servers refuse in many ways, and on a channel some say nothing."""
        self.protocol_version = STATELESS
        patience = min(self.timeout, self.route.probe_seconds or self.timeout)
        try:
            result = await self._send("server/discover", {}, None if self.wanted else patience)
        except (McpError, ClientError, asyncio.TimeoutError) as error:
            if isinstance(error, ClientError):
                older = 400 <= error.status <= 500 and error.status not in (401, 403)
            else:
                older = isinstance(error, McpError) or self.route.probe_seconds
            if self.wanted or not older:
                raise
            return False
        if STATELESS not in _member(result, "supportedVersions", list):
            if self.wanted:
                raise ClientError("the server does not speak " + STATELESS)
            return False
        self._learn(result, _member(result, "_meta", dict).get(PREFIX + "serverInfo"))
        return True

    async def _initialize(self) -> None:
        self.protocol_version = None
        offer = self.wanted or WITH_SESSIONS[0]
        params = {"protocolVersion": offer, "capabilities": {}, "clientInfo": self.identity}
        result = await self._send("initialize", params)
        if result.get("protocolVersion") not in WITH_SESSIONS[:-1]:
            raise ClientError("the server speaks no revision that this client knows")
        self.protocol_version = result["protocolVersion"]
        self._learn(result, result.get("serverInfo"))
        await asyncio.wait_for(self.notify("notifications/initialized", {}), self.timeout)

    def _learn(self, result: "Json", server_info: "Any") -> None:
        self.server_info = server_info
        self.server_capabilities = _member(result, "capabilities", dict)
        self.instructions = result.get("instructions")

    def list_tools(self) -> "Any":
        return self._list("tools/list", "tools")

    def list_resources(self) -> "Any":
        return self._list("resources/list", "resources")

    def list_resource_templates(self) -> "Any":
        return self._list("resources/templates/list", "resourceTemplates")

    def list_prompts(self) -> "Any":
        return self._list("prompts/list", "prompts")

    async def _list(self, method: str, key: str) -> "list[Json]":
        entries, cursor = [], None
        for _ in range(self.max_pages):
            page = await self.request(method, present(cursor=cursor))
            entries += [each for each in _member(page, key, list) if type(each) is dict]
            if (cursor := page.get("nextCursor")) is None:
                return entries
        raise ClientError("the listing is longer than max_pages (%d)" % self.max_pages)

    async def call_tool(
        self, name: str, arguments: "Json | None" = None, **options: "Any"
    ) -> "Json":
        """Return the result, in which `isError` marks a failure. Options are request()'s."""
        params = {"name": name, "arguments": arguments or {}}
        try:
            return await self.request("tools/call", params, **options)
        except McpError as error:
            if error.code != -32020 or self.protocol_version != STATELESS:
                raise
        # It did not run: it wants arguments mirrored in headers, and the listing says which.
        await self.list_tools()
        return await self.request("tools/call", params, **options)

    def read_resource(self, uri: str, **options: "Any") -> "Any":
        return self.request("resources/read", {"uri": uri}, **options)

    def get_prompt(self, name: str, arguments: "Json | None" = None, **options: "Any") -> "Any":
        return self.request("prompts/get", {"name": name, "arguments": arguments or {}}, **options)

    async def request(
        self,
        method: str,
        params: "Json | None" = None,
        *,
        timeout: "float | None" = None,
        on_progress: "Handler | None" = None,
    ) -> "Json":
        """Send any request and return its result.

        :param on_progress: A plain function, called with (progress, total, message).
        """
        params = params or {}
        for _ in range(_ROUNDS):
            try:
                result = await self._send(method, params, timeout, on_progress)
            except ClientError as error:
                if error.status != 404 or self.protocol_version == STATELESS:
                    raise
                await self._initialize()  # the server forgot the session, and ran nothing
                result = await self._send(method, params, timeout, on_progress)
            if result.get("resultType") != "input_required":
                return result
            if result.get("inputRequests") or "requestState" not in result:
                break
            params = dict(params, requestState=result["requestState"])
            await asyncio.sleep(0.25)
        raise ClientError("the server wants input that this client cannot give")

    def notify(self, method: str, params: "Json") -> "Any":
        return self.route.post({"jsonrpc": "2.0", "method": method, "params": params})

    async def _send(
        self, method: str, params: "Json", timeout: "Any" = None, on_progress: "Any" = None
    ) -> "Json":
        if not self.route:
            raise ClientError("use the client inside `async with`")
        self.count = number = self.count + 1
        meta = dict(params.get("_meta", ()))
        if self.protocol_version == STATELESS:
            meta[PROTOCOL_VERSION], meta[CAPABILITIES] = STATELESS, {}
            meta[PREFIX + "clientInfo"] = self.identity
        if on_progress:
            meta["progressToken"], self.watchers[number] = number, on_progress
        message = {"method": method, "params": dict(params, _meta=meta) if meta else params}
        # The id goes first, where a server finds it even in a message that is too large.
        data = b'{"jsonrpc":"2.0","id":%d,' % number + encode(message)[1:]
        try:
            asking = self.route.ask(number, method, params, data)
            reply = await asyncio.wait_for(asking, timeout or self.timeout)
        except (asyncio.TimeoutError, asyncio.CancelledError):
            if self.route and method not in ("initialize", "server/discover"):
                await _briefly(self.route.cancel(number))
            raise
        finally:
            self.watchers.pop(number, None)
        if type(error := reply.get("error")) is dict:
            raise McpError(error.get("code", 0), error.get("message", ""), error.get("data"))
        if type(reply.get("result")) is not dict:
            raise ClientError("the reply has no result")
        return reply["result"]

    async def hear(self, data: "Any") -> "Json | None":
        """For routes: act on a message from the server. Return it if it is a response."""
        try:
            message = decode(data, _NESTING)
        except McpError as error:
            if "memory" in str(error):
                raise ClientError("the reply is too large for the free memory")
            message = None
        if type(message) is not dict:
            raise ClientError("the server sent something that is not JSON-RPC")
        method, params = message.get("method"), message.get("params") or {}
        if method is None:
            return message
        if "id" in message:
            answer: "Json" = {"jsonrpc": "2.0", "id": message["id"], "result": {}}
            if method != "ping":
                del answer["result"]
                answer["error"] = {"code": -32601, "message": "Method not found"}
            await self.route.post(answer)
            return None
        try:
            if method == "notifications/progress":
                if watcher := self.watchers.get(params.get("progressToken", 0)):
                    watcher(params.get("progress"), params.get("total"), params.get("message"))
            elif self.on_notification:
                self.on_notification(method, params)
        except Exception as error:  # which must not cost the other calls their replies
            print_exception(error)
        return None


def _member(result: "Json", key: str, kind: type) -> "Any":
    """Empty if it is left out."""
    if type(value := result.get(key) or kind()) is not kind:
        raise ClientError("the reply's %s is malformed" % key)
    return value


async def _briefly(courtesy: "Any") -> None:
    try:
        await asyncio.wait_for(courtesy, 1)
    except (OSError, asyncio.TimeoutError):
        pass
