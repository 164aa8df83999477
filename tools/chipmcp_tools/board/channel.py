"""The link over the network: a running board's receiver, which opens only to its deploy key.

firmware/remote/receiver.py describes the messages. They prove each end to the other, so it does no
harm to try an address at which something else answers, and TLS need not be verified.
"""

import contextlib
import hmac
import http.client
import io
import json
import os
import socket
import ssl
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from cryptography.hazmat.primitives import hashes, padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from chipmcp_tools import finding
from chipmcp_tools.board.link import Link, Lost, refusal
from chipmcp_tools.client import Address
from chipmcp_tools.errors import UserError
from chipmcp_tools.registry import Board

PROTOCOL = b"chipmcp-deploy/1"
_CONNECT_SECONDS = 5
_SILENT_SECONDS = 30  # after which the board's own watchdog would have restarted it
_SEARCH_PAUSE_SECONDS = 15


class WrongKey(UserError):
    pass


class Status(NamedTuple):
    slot: str  # the release that is running
    address: str | None  # once it has noticed that it is on the network
    is_on_trial: bool
    safe_mode: str | None


class Messages:
    """One connection's encryption, in both directions."""

    def __init__(self, deploy_key: str, salt: bytes) -> None:
        self._key = HKDF(hashes.SHA256(), 32, salt, PROTOCOL).derive(deploy_key.encode())
        self._number = 0

    def seal(self, text: bytes) -> bytes:
        vector, padder = os.urandom(16), padding.PKCS7(128).padder()
        padded = padder.update(text) + padder.finalize()
        sealed = vector + self._cipher(vector).encryptor().update(padded)
        return (len(sealed) + 16).to_bytes(2, "big") + sealed + self._next_tag(sealed)

    def receive(self, stream: io.BufferedIOBase) -> bytes | None:
        """The next message's text, or None if that is not genuine."""
        message = _exactly(stream, int.from_bytes(_exactly(stream, 2), "big"))
        if not hmac.compare_digest(message[-16:], self._next_tag(message[:-16])):
            return None
        padded = self._cipher(message[:16]).decryptor().update(message[16:-16])
        return padded[: -padded[-1]]

    def _cipher(self, vector: bytes) -> Cipher[modes.CBC]:
        return Cipher(algorithms.AES(self._key[16:]), modes.CBC(vector))

    def _next_tag(self, sealed: bytes) -> bytes:
        context = b"%d" % self._number
        self._number += 1
        signed = context + sealed + (8 * len(context)).to_bytes(8, "big")
        return hmac.digest(self._key[:16], signed, "sha256")[:16]


class Channel(Link):
    """`entry` is where the board last answered. `keys` are those that it may hold."""

    block = 896

    def __init__(self, entry: Board, keys: Sequence[str]) -> None:
        super().__init__()
        self.entry, self.keys = entry, keys
        self.place = entry.address
        self.peer = ""  # its IP address
        self._resources = contextlib.ExitStack()

    def attach(self) -> None:
        with self._turn:
            try:
                self._connect(self.entry)
            except UserError:  # whatever is at its address may be another device
                if (found := finding.locate(self.entry, prove=False)) == self.entry:
                    raise
                self._connect(found)

    def await_return(self, deadline: float, other: Board | None = None) -> None:
        """Attach to a board that is restarting, at its address or at an `other` that it may get."""
        next_search = time.monotonic() + _SEARCH_PAUSE_SECONDS
        while time.monotonic() < deadline:
            is_overdue = time.monotonic() > next_search
            for entry in dict.fromkeys([other or self.entry, self.entry]):
                with contextlib.suppress(UserError), self._turn:
                    self._connect(finding.locate(entry, prove=False) if is_overdue else entry)
                    if self.status().address:
                        return
            if is_overdue:
                next_search = time.monotonic() + _SEARCH_PAUSE_SECONDS
            time.sleep(0.3)
        raise Lost(
            f"the board has not come back at {self.place}. Check its power and its Wi-Fi, "
            "or look for it with `chipmcp boards find`."
        )

    def call(self, name: str, *arguments: object) -> Any:
        text = json.dumps([name, *(each for each in arguments if not isinstance(each, bytes))])
        data = [each for each in arguments if isinstance(each, bytes)]
        with self._turn:
            answer = None
            if self._is_open:
                with contextlib.suppress(OSError):
                    answer = self._exchange(b"\n".join([text.encode(), *data]))
            if answer is None:
                self._detach()
                raise Lost(
                    f"lost contact with the board at {self.place}. Run this again; "
                    "a deploy that is cut off does no harm."
                )
        result, error = json.loads(answer)
        if error:
            raise refusal(error)
        return result

    def proven(self, entry: Board) -> Board:
        """`entry` at this address, if its token is safe there. A relay can pass this channel on."""
        known = replace(entry, unique_id=self.entry.unique_id, route=self.entry.route)
        try:
            return finding.locate(replace(known, url=self.entry.url))
        except UserError as error:
            raise Lost(str(error)) from None

    def status(self) -> Status:
        return Status(*self.call("status"))

    def restart(self, main: str | None = None) -> None:
        with self._turn, contextlib.suppress(OSError), self._resources:
            self.call("reset", *([f"/{main}", "/main.py"] if main else []))
            self._is_open = False
            self._socket.settimeout(_CONNECT_SECONDS)
            self._stream.read(1)  # until it has stopped serving

    def _detach(self) -> None:
        with self._turn:
            self._is_open = False
            self._resources.close()

    def _connect(self, entry: Board) -> None:
        try:
            if not any(self._greet(str(entry.url), key) for key in self.keys):
                raise WrongKey(
                    f"the board at {entry.address} does not have this project's deploy_key. "
                    "Put the key back in secrets.toml, or deploy once by cable."
                )
            self._is_open = True
            if entry.unique_id not in (None, self.info().unique_id):
                raise Lost(f"another board than {entry.name} answers at {entry.address}.")
        except (OSError, http.client.HTTPException) as error:
            self._detach()
            raise Lost(
                f"cannot reach the board at {entry.address} ({error}). Check its power, "
                "and that this computer is on the same network."
            ) from None
        except UserError:
            self._detach()
            raise
        self._socket.settimeout(_SILENT_SECONDS)
        self.entry, self.place = entry, entry.address

    def _greet(self, url: str, key: str) -> bool:
        self._detach()
        self._socket = self._resources.enter_context(open_socket(url))
        self._stream = self._resources.enter_context(self._socket.makefile("rb"))
        self.peer = self._socket.getpeername()[0]
        challenge, nonce = upgrade(self._socket, self._stream, url), os.urandom(16)
        self._messages = Messages(key, challenge + nonce)
        self._socket.sendall(nonce)
        return self._exchange(b"") is not None

    def _exchange(self, text: bytes) -> bytes | None:
        self._socket.sendall(self._messages.seal(text))
        return self._messages.receive(self._stream)


def open_socket(url: str) -> socket.socket:
    parts, tls = urlsplit(url), None
    if parts.scheme == "https":
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    seconds = _CONNECT_SECONDS * (3 if tls else 1)  # a chip is slow at handshakes
    port = parts.port or (443 if tls else 80)
    return Address(port, parts.hostname or "", tls, seconds).open_socket()


def upgrade(link: socket.socket, stream: io.BufferedIOBase, url: str) -> bytes:
    """Ask for the receiver, and return its challenge."""
    link.sendall(
        b"GET /deploy HTTP/1.1\r\nHost: %b\r\nConnection: Upgrade\r\nUpgrade: %b\r\n\r\n"
        % (urlsplit(url).netloc.encode(), PROTOCOL)
    )
    if not (status := stream.readline(100)):
        raise ConnectionError("it closed the connection")
    if status.split()[1:2] != [b"101"]:
        raise UserError(
            f"what answers at {urlsplit(url).netloc} takes no deploys over the network. "
            "Deploy once by cable, with `network_deploy` left on."
        )
    http.client.parse_headers(stream)
    return _exactly(stream, 16)


def _exactly(stream: io.BufferedIOBase, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise ConnectionError("it closed the connection")
    return data
