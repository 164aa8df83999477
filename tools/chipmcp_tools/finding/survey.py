"""Compares the boards that a search found with the registry, and brings that up to date."""

import asyncio
import contextlib
import socket
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from chipmcp_tools import registry
from chipmcp_tools.finding import following
from chipmcp_tools.finding.identity import Card
from chipmcp_tools.registry import Board

NOTES = {
    "registered": "registered as {}",
    "moved": "registered as {}, which has moved here",
    "unproved": "did not prove to be {}",
    "new": "not registered",
}


def rows(cards: list[Card]) -> list[dict[str, Any]]:
    boards = [each for each in registry.load().values() if str(each.url).startswith("http")]
    found = []
    for card in cards:
        board = next((each for each in boards if _may_be(each, card)), None)
        facts = {"name": card.name, "url": card.url, "unique_id": card.unique_id}
        status = _status(board, card) if board else "new"
        found.append(facts | {"status": status, "registered_as": board and board.name})
    return found


def _may_be(board: Board, card: Card) -> bool:
    """An entry that was added by hand has no id yet."""
    if board.unique_id:
        return board.unique_id == card.unique_id
    url, own = urlsplit(str(board.url)), urlsplit(card.url)
    port = url.port or (443 if url.scheme == "https" else 80)
    return url.hostname in (card.address, f"{card.name}.local") and port == own.port


def _status(board: Board, card: Card) -> str:
    if board.route == registry.FORWARDED:
        return "registered"
    # An entry from before boards could prove themselves is held to that from now on.
    known = replace(board, unique_id=card.unique_id, route=registry.DIRECT)
    if not (found := asyncio.run(following.prove_among([card], known))):
        return "unproved"
    if known != board:
        registry.add(known)
    if _resolves(board, card.address):
        return "registered"
    following.remember(known, found)
    return "moved"


def _resolves(board: Board, address: str) -> bool:
    with contextlib.suppress(OSError):
        return socket.gethostbyname(urlsplit(str(board.url)).hostname or "") == address
    return False
