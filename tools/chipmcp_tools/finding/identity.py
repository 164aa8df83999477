"""Has a board prove who it is, and sends no token for that.

It signs a fresh challenge, its id and its own address, with a key made from the token. Whoever has
taken over its old address can pass the challenge on, but the answer then names another address.
"""

import contextlib
import hashlib
import hmac
import json
import re
import ssl
from dataclasses import dataclass
from secrets import token_hex
from typing import cast

import anyio
import httpcore2
import httpx2

from chipmcp_tools import registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.registry import Board

SECONDS = 4
LONGEST_CARD = 1000
_FIELDS = {  # anyone may send a card, and it is printed
    "id": r"[0-9a-f]{2,32}",
    "name": registry.NAME.pattern,
    "address": r"[0-9.]{0,15}",
    "url": r"https?://[0-9.]{0,15}:[0-9]{1,5}/mcp",
}
_BROKEN = (httpcore2.NetworkError, httpcore2.ProtocolError, ssl.SSLError, TimeoutError)


@dataclass(frozen=True)
class Card:
    """What a board says of itself."""

    unique_id: str
    name: str
    address: str
    url: str
    proofs: tuple[str, ...]  # one for each of its tokens

    @classmethod
    def parse(cls, data: bytes) -> "Card | None":
        with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
            said = json.loads(data)
            if all(re.fullmatch(rule, said[key]) for key, rule in _FIELDS.items()):
                proofs = tuple(bytes.fromhex(proof).hex() for proof in said["proofs"])
                return cls(said["id"], said["name"], said["address"], said["url"], proofs)
        return None


@dataclass(frozen=True)
class Answer:
    card: Card
    challenge: str
    peer: str  # the address that it came from

    def proves(self, board: Board) -> bool:
        return not self._doubt(board)

    def require(self, board: Board) -> None:
        if doubt := self._doubt(board):
            raise UserError(f"{doubt}, so no token was sent")

    def _doubt(self, board: Board) -> str | None:
        card = self.card
        if card.unique_id != board.unique_id:
            return f"another board answers, named {card.name}"
        if board.route == registry.DIRECT and card.address != self.peer:
            return "something answers in the board's name"
        if not board.token:
            return None
        key = hashlib.sha256(board.token.encode()).digest()
        signed = f"chipmcp identity\n{card.unique_id}\n{card.address}\n{self.challenge}"
        expected = hmac.new(key, signed.encode(), "sha256").hexdigest()
        if any(hmac.compare_digest(expected, proof) for proof in card.proofs):
            return None
        return "it did not prove that it has this token, which a deploy may have replaced"


async def ask(board: Board) -> Answer:
    """On a connection of its own. TLS is not verified, since nothing secret is sent."""
    url = httpx2.URL(board.url or "")
    port = url.port or (443 if url.scheme == "https" else 80)
    backend = cast(httpcore2.AsyncNetworkBackend, httpcore2.AnyIOBackend())
    try:
        with anyio.fail_after(SECONDS):
            # Boards have no IPv6 address, and mDNS takes seconds to give up on finding one.
            only_ipv4 = "0.0.0.0" if url.host.endswith(".local") else None
            stream = await backend.connect_tcp(url.host, port, None, only_ipv4)
    except _BROKEN:
        raise UserError("nothing answers") from None
    try:
        if url.scheme == "https":
            with anyio.fail_after(2 * SECONDS):
                stream = await stream.start_tls(httpx2.create_ssl_context(verify=False))
        return await challenge(stream)
    except _BROKEN:
        raise UserError("the TLS handshake fails") from None
    finally:
        await stream.aclose()


async def challenge(stream: httpcore2.AsyncNetworkStream) -> Answer:
    """On an open connection, which can then carry other requests."""
    peer, nonce, body = stream.get_extra_info("server_addr")[0], token_hex(16), b""
    url = httpcore2.URL(scheme="http", host=peer, target="/identity")
    connection = httpcore2.AsyncHTTP11Connection(url.origin, stream)
    try:
        with anyio.fail_after(SECONDS):
            async with connection.stream("GET", url, headers={"Mcp-Challenge": nonce}) as response:
                async for block in response.aiter_stream():
                    if len(body := body + block) > LONGEST_CARD:
                        break
    except _BROKEN:
        raise UserError("it does not answer") from None
    if not (card := Card.parse(body)):
        raise UserError("something else answers, so no token was sent")
    return Answer(card, nonce, peer)
