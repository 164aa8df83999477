"""Follows a board to its new address, and guards each connection that would carry its token."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import anyio.to_thread
import httpx2

from chipmcp_tools import registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.finding import identity, search
from chipmcp_tools.finding.identity import Card
from chipmcp_tools.registry import Board

log = logging.getLogger("chipmcp")

SEARCH_PAUSE_SECONDS = 15  # however many boards are missing, and however often they are tried

_searches: dict[tuple[str, ...], tuple[float, list[Card]]] = {}  # the latest, by where it asked
_searching = threading.Lock()


def guarded(board: Board, connections: httpx2.AsyncBaseTransport) -> httpx2.AsyncBaseTransport:
    return _Guarded(board, connections) if board.route else connections


async def follow(board: Board, seconds_old: float) -> Board | None:
    """Search for the board, unless a search at most that old has answered already."""
    if board.route != registry.DIRECT:
        return None
    host = httpx2.URL(board.url or "").host
    cards = await anyio.to_thread.run_sync(_search, host, seconds_old, abandon_on_cancel=True)
    return await prove_among(cards, board)


async def prove_among(cards: Iterable[Card], board: Board) -> Board | None:
    """The board at the address of the card that proves to be its own."""
    for card in cards:
        if card.unique_id == board.unique_id:
            moved = replace(
                board, url=str(httpx2.URL(board.url or "").copy_with(host=card.address))
            )
            with contextlib.suppress(UserError):
                (await identity.ask(moved)).require(moved)
                return moved
    return None


def _search(host: str, seconds_old: float) -> list[Card]:
    addresses = tuple(search.around(host))
    with _searching:
        when, cards = _searches.get(addresses, (-float("inf"), []))
        if time.monotonic() - when >= seconds_old:
            cards = search.search(addresses)
            _searches[addresses] = time.monotonic(), cards
        return cards


def remember(board: Board, moved: Board) -> None:
    """An https URL stays as it is, since the certificate names its host."""
    if moved.url != board.url and str(board.url).startswith("http:"):
        log.info("%s has moved to %s", board.name, moved.address)
        with contextlib.suppress(UserError):  # it is found again next time
            registry.move(board, str(moved.url))


class _Guarded(httpx2.AsyncBaseTransport):
    def __init__(self, board: Board, connections: httpx2.AsyncBaseTransport) -> None:
        self._board, self._connections = board, connections
        self._certified_host = httpx2.URL(board.url or "").host

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.url.scheme == "https":  # TLS is the proof
            request.extensions["sni_hostname"] = self._certified_host
        else:
            request.extensions["trace"] = self._prove
        try:
            return await self._send(request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):  # so nothing has been sent
            if not (found := await follow(self._board, SEARCH_PAUSE_SECONDS)):
                raise
        remember(self._board, found)
        self._board = found
        return await self._send(request)

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        request.url = request.url.copy_with(host=httpx2.URL(self._board.url or "").host)
        return await self._connections.handle_async_request(request)

    async def _prove(self, event: str, details: dict[str, Any]) -> None:
        """Each new connection passes through here before its first request."""
        if event == "connection.connect_tcp.complete":
            stream = details["return_value"]
            try:
                (await identity.challenge(stream)).require(self._board)
            except BaseException as error:
                with anyio.CancelScope(shield=True):
                    await stream.aclose()
                if isinstance(error, UserError):
                    raise httpx2.ConnectError(str(error)) from error
                raise
