"""Finds a registered board wherever it now is, and keeps its token from whoever is not that board.

`search` asks the network who is there, and `identity` has one of them prove it. Both concern only
entries with a `route`: other servers, and older firmware, can do neither.
"""

import asyncio
from dataclasses import replace
from urllib.parse import urlsplit

from chipmcp_tools import registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.finding import identity
from chipmcp_tools.finding.following import follow, guarded, remember
from chipmcp_tools.registry import Board

__all__ = ["guarded", "introduce", "locate"]


def introduce(board: Board) -> Board:
    """The entry with its id and route, if the board at its URL proves that it has the token.

    A board that is registered at that URL as its own address is held to it, as by `locate`.
    Otherwise a device that took the address over, and passed a deploy on, would get the token.
    """
    met = _meet(board)
    if met.route != registry.DIRECT:
        for former in registry.load().values():
            is_same = former.name == board.name or former.unique_id == met.unique_id
            if is_same and former.route == registry.DIRECT and _place(former) == _place(board):
                return locate(replace(board, unique_id=former.unique_id, route=former.route))
    return met


def locate(board: Board, prove: bool = True) -> Board:
    """The board, at an address where it has just proved itself. Call it before sending a token.

    Without `prove`, it need only give its id, so no token may go there, nor is the address kept.
    """
    if not board.route:
        return board
    sought = board if prove else replace(board, token=None)
    try:
        asyncio.run(identity.ask(sought)).require(sought)
    except UserError as problem:
        if not (found := asyncio.run(follow(sought, seconds_old=0))):
            raise UserError(f"{board.name} was not found: at {board.address}, {problem}.") from None
        if prove:
            remember(board, found)
        return replace(board, url=found.url)
    return board


def _place(board: Board) -> str:
    return urlsplit(str(board.url)).netloc


def _meet(board: Board) -> Board:
    try:
        answer = asyncio.run(identity.ask(board))
    except UserError:
        return board
    known = replace(board, unique_id=board.unique_id or answer.card.unique_id, route=None)
    if not answer.proves(known):
        return board
    # One that has only just joined may not know its address yet, and gets the stricter route.
    is_forwarded = answer.card.address not in (answer.peer, "")
    return replace(known, route=registry.FORWARDED if is_forwarded else registry.DIRECT)
