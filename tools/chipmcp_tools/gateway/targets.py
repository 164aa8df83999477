"""Turns what a user types (a name, an address or a serial port) into a board, or a broker."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from chipmcp_tools import registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.registry import Board

SERIAL_PORT = re.compile(r"/|\\\\|COM\d+$|(socket|rfc2217)://", re.IGNORECASE)
HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[\w.%]*:[\w:.%]+", re.ASCII)
NAMED = re.compile(rf"({registry.NAME.pattern})=(.+)")


def is_broker(board: Board) -> bool:
    """A broker's URL has its user, and its `token` is the password."""
    return (board.url or "").startswith(("mqtt://", "mqtts://"))


def choose(words: Sequence[str], token: str | None) -> list[Board]:
    """The boards named, or else all that are registered."""
    boards = [find(word, token) for word in words] or list(registry.load().values())
    if token and not words:
        if len(boards) > 1:
            raise UserError("--token is for one board: name the board that it belongs to")
        boards = [replace(board, token=_clean(token)) for board in boards]
    if not boards:
        raise UserError(
            "no boards are registered. Run `chipmcp boards add NAME URL`, or name one (see --help)."
        )
    return [board for index, board in enumerate(boards) if board not in boards[:index]]


def find(word: str, token: str | None, path: str = "/mcp") -> Board:
    """A registered board, or one at an address. `NAME=ADDRESS` names it."""
    if named := NAMED.fullmatch(word):
        return replace(find(named[2], token, path), name=named[1])
    if board := registry.find(word):
        return replace(board, token=_clean(token)) if token and board.url else board
    board = at(word, token, path)
    for known in registry.load().values():
        if _place(known) == _place(board):
            if is_broker(board) and "@" not in (board.url or ""):
                board = replace(board, url=known.url)
            if board.url == known.url or not is_broker(board):  # a password is one user's
                return replace(known, url=board.url, token=board.token or known.token)
            board = replace(board, certificate=known.certificate)
    return with_default_token(board)


def with_default_token(board: Board) -> Board:
    if board.token or not board.url or is_broker(board):
        return board
    return replace(board, token=_clean(os.environ.get("CHIPMCP_TOKEN")))


def at(address: str, token: str | None, path: str = "/mcp") -> Board:
    """A board named after its address: a URL, HOST[:PORT], a local TCP port or a serial port."""
    address = address.strip()
    if SERIAL_PORT.match(address):
        return Board(_name_from(address.rpartition("/")[2]), port=address)
    if address.isdigit():
        address = f"127.0.0.1:{address}"
    try:
        url = urlsplit(address if "://" in address else f"http://{address}")
        host = url.hostname or ""
        is_mqtt = url.scheme in ("mqtt", "mqtts") and url.path in ("", "/") and not url.query
        is_known = (is_mqtt or url.scheme in ("http", "https")) and HOST.fullmatch(host)
        if not is_known or "@" in url.path or " " in address or not address.isprintable():
            raise ValueError
        name = _name_from(f"{host.removesuffix('.local')}-{url.port or ''}")
    except ValueError:
        # The address is not repeated, as it may hold a token.
        raise UserError(
            "that is not an address. Give a registered name, a URL such as "
            "http://lamp.local/mcp or mqtt://USER:PASSWORD@HOST, "
            "or a serial port such as /dev/ttyUSB0."
        ) from None
    if is_mqtt:
        user = f"{url.username}@" if url.username else ""
        place = f"{url.scheme}://{user}{url.netloc.rpartition('@')[2]}"
        return Board(name, url=place, token=unquote(url.password or "") or _clean(token))
    token = _clean(unquote(url.password or url.username or "") or token)
    url = url._replace(netloc=url.netloc.rpartition("@")[2], fragment="")
    if url.path in ("", "/"):
        url = url._replace(path=path)
    return Board(name, url=url.geturl(), token=token)


def _clean(token: str | None) -> str | None:
    token = (token or "").strip()
    if not token.isprintable():
        raise UserError("the token holds a control character")
    return token or None


def _place(board: Board) -> object:
    if not board.url:
        return board.port
    url = urlsplit(board.url.lower())
    return url.scheme, url.netloc.rpartition("@")[2]


def _name_from(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text)[-63:].strip("-") or "board"
