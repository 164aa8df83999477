"""Revision 2026-07-28: every request says which version and capabilities it has."""

import asyncio
import binascii

from .batch import Batch
from .encoding import encode, notification, present
from .errors import INVALID_PARAMS, Rejection, invalid_request
from .sessions import LOG_LEVELS, VERSIONS, Audience

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Json
    from .request import Request

VERSION = "2026-07-28"
PREFIX = "io.modelcontextprotocol/"
CAPABILITIES = PREFIX + "clientCapabilities"
LOG_LEVEL = PREFIX + "logLevel"
_PROTOCOL_VERSION = PREFIX + "protocolVersion"
_SUPPORTED = (VERSION,) + VERSIONS
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


def admit(request: "Request") -> None:
    """Mark a request as modern and check its metadata, unless it belongs to the older era."""
    peer, method, meta = request.peer, request.method, request.params.get("_meta")
    if type(meta) is not dict:
        meta = request.params["_meta"] = {}
    version, announced = meta.get(_PROTOCOL_VERSION), peer.version
    if version != VERSION:
        if version is None and method == "initialize":
            return
        if version is None and announced != VERSION:
            version = announced or VERSIONS[0]
        if version in VERSIONS and announced in (version, None):
            return
        if type(version) is str and announced in (version, None):
            data = {"supported": _SUPPORTED, "requested": version[:40]}
            raise Rejection(-32022, "Unsupported protocol version", data)
    if type(version) is not str or type(meta.get(CAPABILITIES)) is not dict:
        raise _malformed(request, CAPABILITIES if type(version) is str else _PROTOCOL_VERSION)
    if LOG_LEVEL in meta and meta[LOG_LEVEL] not in LOG_LEVELS:
        raise _malformed(request, LOG_LEVEL)
    if type(request.outbox) is Batch:
        raise invalid_request("revision %s has no batches" % VERSION)
    request.modern = True
    if peer.headers is not None:
        if announced != version:
            raise _mismatch(b"mcp-protocol-version")
        if peer.headers.get(b"mcp-method") != method.encode():
            raise _mismatch(b"mcp-method")
        key = _NAMED_BY.get(method) or (method.startswith("tasks/") and "taskId")
        if key and type(name := request.params.get(key)) is str:
            check_header(peer.headers, b"mcp-name", name)


def check_header(headers: "dict[bytes, bytes]", name: bytes, value: "Any") -> None:
    """Refuse a request unless the header mirrors this value from its body."""
    sent = headers.get(name)
    if sent and sent.startswith(b"=?base64?") and sent.endswith(b"?="):
        expected = value.encode() if type(value) is str else encode(value)
        if value is not None and sent[9:-2] + b"\n" == binascii.b2a_base64(expected):
            return
    elif type(value) is str:
        if sent == value.encode() and (len(sent or b"") == len(value)):  # ASCII only
            return
    elif sent in ((None,) if value is None else (encode(value), encode(value) + b".0")):
        return
    raise _mismatch(name)


def _mismatch(header: bytes) -> Rejection:
    return Rejection(-32020, "Header %s is missing or differs from the body" % header.decode())


def _malformed(request: "Request", key: str) -> Rejection:
    error = request.invalid("_meta." + key)
    return Rejection(INVALID_PARAMS, str(error), error.data)


def lacking(name: str, required: "Json") -> Rejection:
    """The error for a capability that the client did not declare."""
    message = "The client does not offer the %s capability" % name
    return Rejection(-32021, message, {"requiredCapabilities": required})


def discover(request: "Request") -> "Json":
    server = request.server
    capabilities = server.capabilities()
    if server.tasks:
        capabilities["extensions"] = {PREFIX + "tasks": {}}
    request.modern = True  # even if it came bare, as from curl
    return present(
        supportedVersions=_SUPPORTED,
        capabilities=capabilities,
        instructions=server.instructions,
        ttlMs=server.cache_ms,
        cacheScope="private",
    )


def listen(request: "Request") -> "Any":
    server, wanted = request.server, request.need("notifications", dict)
    audience = Audience()
    audience.meta = {PREFIX + "subscriptionId": request.request_id}
    audience.lists = [kind for kind in server.catalogs if wanted.get(kind + "ListChanged") is True]
    agreed: "Json" = {kind + "ListChanged": True for kind in audience.lists}
    for key, feature in ("resourceSubscriptions", server.resources), ("taskIds", server.tasks):
        topics = wanted.get(key)
        if topics is not None and feature:
            if type(topics) is not list or any(type(topic) is not str for topic in topics):
                raise request.invalid("notifications." + key)
            agreed[key] = [topic for topic in topics if feature.subscribe(request, audience, topic)]
    return _listening(request, audience, agreed)


async def _listening(request: "Request", audience: Audience, agreed: "Json") -> None:
    audiences = request.server.audiences
    audience.stream = request.open()
    acknowledgement = {"_meta": audience.meta, "notifications": agreed}
    audience.stream.put(notification("subscriptions/acknowledged", acknowledgement))
    audiences[audience] = audience
    try:
        await asyncio.Event().wait()  # until it is cancelled
    finally:
        del audiences[audience]


METHODS = {"server/discover": discover, "subscriptions/listen": listen}
