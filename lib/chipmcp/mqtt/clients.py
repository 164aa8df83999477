"""How clients come and go.

A handshake on the control topic opens a conversation, on a topic of the client's own. A resource
can also be read there with no conversation. Nothing that acts is taken there, so a call that was
meant for an earlier connection, or an earlier boot, finds nobody listening.
"""

from .. import core, mqtt
from ..base import memory
from ..base.codec import decode
from ..base.errors import McpError
from ..base.port import elapsed, ticks_ms
from ..core.dispatcher import act
from ..core.outbox import Outbox
from ..core.session import Session
from .connection import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from .connection import Connection

PAGEABLE = True

_FAREWELL = b'{"jsonrpc":"2.0","method":"notifications/disconnected"}'


def meet(connection: "Connection", body: bytes, size: int) -> "tuple[Client | None, Any]":
    """Take a message that is in no conversation. Return whom to answer, and with what."""
    server, (topic, at) = connection.server, mqtt.packets.read_string(body, 0)
    properties, at = mqtt.packets.read_properties(body, at)
    data, client_id = body[at:], properties.get(b"MCP-MQTT-CLIENT-ID", b"")
    if topic.startswith(b"$mcp-client/presence/"):
        for client in _talking(connection):
            if _topics(client)[1] == topic:
                hear_farewell(connection, client, data or _FAREWELL)
    if not (topic.startswith(b"$mcp-server/") and mqtt.packets.is_id(client_id)):
        return None, None
    client = Client()
    client.topic = mqtt.packets.string(b"$mcp-rpc/%s/%s" % (client_id, topic[12:]))
    client.read_only, client.portable = connection.read_only, connection.portable
    client.outbox = Outbox(server.limits, True)
    client.outbox.changed, client.outbox.reader = connection.changed, connection
    if len(body) < size or len(data) > server.limits.body:
        return client, too_large(connection, client, data, size - at)
    message = _decoded(connection, data)
    if message.get("method") in ("initialize", "server/discover"):
        _admit(connection, client)
    elif message.get("method") == "resources/read":
        client.streams = False
    else:
        return client, _refusal(client, data, "Begin with initialize or server/discover")
    answer = act(server, client, client.outbox, message)
    if client.session or answer is client.outbox:
        connection.clients.append(client)
    return client, answer


def _decoded(connection: "Connection", data: bytes) -> "Any":
    try:
        message = decode(data, connection.server.limits.nesting)
    except McpError:
        return {}
    return message if type(message) is dict else {}


def _talking(connection: "Connection") -> "list[Client]":
    return [client for client in connection.clients if client.session]


def _topics(client: Client) -> "tuple[bytes, bytes, bytes]":
    client_id = client.topic[2:].split(b"/")[1]
    return (
        client.topic[2:],
        b"$mcp-client/presence/" + client_id,
        b"$mcp-client/capability/" + client_id,
    )


def _admit(connection: "Connection", client: Client) -> None:
    """There is always a place, since the newcomer may want to switch something off."""
    for other in _talking(connection):
        if other.topic == client.topic:
            _dismiss(connection, other)
    others = _talking(connection)
    has_room = memory.has_room(1000, True)
    if len(others) >= connection.server.limits.connections or (others and not has_room):
        idlest = max(others, key=lambda each: elapsed(each.since))
        connection.unsent += connection.heading(idlest.topic, len(_FAREWELL)) + _FAREWELL
        _dismiss(connection, idlest)
    client.session, client.since = Session(), ticks_ms()
    client.session.stream = client.outbox
    connection.unsent += mqtt.packets.subscribe(*_topics(client))


def hear_farewell(connection: "Connection", client: Client, data: bytes) -> None:
    if _decoded(connection, data).get("method") == "notifications/disconnected":
        _dismiss(connection, client)


def _dismiss(connection: "Connection", client: "Any") -> None:
    connection.clients.remove(client)
    connection.unsent += mqtt.packets.unsubscribe(*_topics(client))
    core.roster.end(connection.server, client.session)
    client.outbox.events.clear()


def topic_for(connection: "Connection", client: Client, notification: bytes) -> bytes:
    """News of a change has a topic of its own, unless it answers one client's listening."""
    method = notification.split(b'"', 8)[7]
    is_news = method.rpartition(b"/")[2] in (b"list_changed", b"updated")
    if not is_news or b'/subscriptionId"' in notification:
        return client.topic
    server_id = connection.server.name.encode()
    return mqtt.packets.string(b"$mcp-server/capability/%s/%s" % (server_id, connection.name))


def too_large(connection: "Connection", client: Client, start: bytes, size: int) -> bytes:
    limit = connection.server.limits.body
    if size > limit:
        return _refusal(client, start, "Larger than the limit on body (%d bytes)" % limit)
    return _refusal(client, start, "Too large for the free memory")


def _refusal(client: Client, start: bytes, reason: str) -> bytes:
    error = McpError(-32600, reason + ", so nothing ran")
    return core.failures.reply(client, core.failures.id_in(start), error)
