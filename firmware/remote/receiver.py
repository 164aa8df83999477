"""GET /deploy: turns the connection into a channel that only the holder of the deploy key can use.

The board sends 16 random bytes, and so does the computer. The connection's key is derived from
those and the deploy key, so nothing that was recorded is good for another. Then the computer calls
and the board answers, in turn. Each message is two bytes of length and a ciphertext whose tag also
covers the message's number. A length of zero says that the last one was not genuine.

The first call is empty. Each later one is `[name, *arguments]` in JSON, perhaps followed by a line
feed and bytes for one more argument. An answer is `[result, error]`.
"""

import json
import os

import archive
import firmware
from chipmcp.base import memory
from chipmcp.base.port import ticks_ms
from chipmcp.http.head import bad_request
from firmware import remote, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Any, Pending
    from chipmcp.http.connection import Connection
    from chipmcp.http.head import Head

    from .files import Files

PAGEABLE = True

_PROTOCOL = b"chipmcp-deploy/1"
_EMPTY, _LONGEST = 48, 1000  # bytes in a message


def get(connection: "Connection", head: "Head", body: bytes) -> "Pending":
    if head.headers.get(b"upgrade") != _PROTOCOL:
        raise bad_request("This path is for `chipmcp deploy`")
    head.closing = connection.receiving = True  # which gives each message a time limit
    return memory.holding(__name__, _serve(connection))


async def _serve(connection: "Connection") -> None:
    challenge = os.urandom(16)
    await connection.send(
        b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n%s"
        % (_PROTOCOL, challenge)
    )
    key = _key(challenge + await _take(connection, 16))
    number, files = 0, None
    try:
        while (text := await _receive(connection, key, number)) is not None:
            files = files or _admit(connection)
            text = _answer(files, text) if number else b""
            text = firmware.cipher.encrypt(key, os.urandom(16), b"%d" % (number + 1), text)
            await connection.send(len(text).to_bytes(2, "big") + text)
            number, connection.since = number + 2, ticks_ms()
        await connection.send(bytes(2))
    finally:
        if files:
            files.close()


def _key(salt: bytes) -> bytes:
    with open(archive.folder + "secrets.json") as file:
        return firmware.cipher.hkdf(json.load(file)["deploy_key"].encode(), salt, _PROTOCOL)


async def _take(connection: "Connection", size: int) -> bytes:
    while len(connection.data) < size:
        connection.data += await connection.receive()
    data, connection.data = connection.data[:size], connection.data[size:]
    return data


async def _receive(connection: "Connection", key: bytes, number: int) -> "bytes | None":
    size = int.from_bytes(await _take(connection, 2), "big")
    if size > (_LONGEST if number else _EMPTY):
        return None
    message = await _take(connection, size)
    return firmware.cipher.decrypt(key, b"%d" % number, message)


def _admit(connection: "Connection") -> "Files":
    """One deploy at a time. The newer wins, since the other's computer may be long gone."""
    for other in connection.listener.connections[:]:
        if other.standing and other.head and other.head.path == connection.head.path:
            other.drop()
    connection.trusted = connection.standing = True
    memory.has_gaps(4 * _LONGEST)  # it goes on all the same: a deploy may be the cure
    return remote.files.Files()


def _answer(files: "Files", text: bytes) -> bytes:
    call, has_data, data = text.partition(b"\n")
    try:
        name, *arguments = json.loads(call)
        if has_data:
            arguments.append(data)
        return json.dumps([_call(files, name, arguments), None]).encode()
    except Exception as error:
        return json.dumps([None, repr(error)]).encode()


def _call(files: "Files", name: str, arguments: "list[Any]") -> "Any":
    if name == "status":
        return [archive.folder.strip("/"), system.address, bool(system.trial), system.safe_mode]
    if name == "confirm":
        system.trial = 0
    elif name == "reset":
        if arguments:  # with the restart, or a trial could begin at some reset weeks later
            files.rename(*arguments)
        system.is_restarting = True
        system.tasks[0].cancel()
    else:
        return getattr(files, name)(*arguments)
    return None
