"""Follows a board's console over the network, across its restarts."""

import contextlib
import http.client
import sys
import time
from collections.abc import Iterator

from chipmcp_tools import finding, registry
from chipmcp_tools.board import console, startup
from chipmcp_tools.errors import UserError
from chipmcp_tools.registry import Board

_SILENT_SECONDS = 8  # a board that is well sends something every two
_LONGEST_LINE = 4096
_REFUSALS = {
    401: "does not accept the token",
    403: "shows its console only to the owner's token, and a public board has none",
    404: "has firmware without a network console. Deploy to it once by cable",
    503: "has no stream to spare. Close one of its clients, or raise `streams` under [limits]",
}


def lines(board: Board) -> Iterator[str]:
    """The last crash, the recent lines, and then each new one. Only the first try may fail."""
    position, has_worked, is_missed = None, False, False
    while True:
        try:
            board = _proven(board)
            with contextlib.closing(startup.connect(board, _SILENT_SECONDS)) as connection:
                events = _events(_open(connection, board, position))
                has_worked, is_missed, last_kind = True, False, None
                for event in events:
                    position = event.get("id", position)
                    yield from _shown(event, last_kind)
                    last_kind = event.get("event")
        except (UserError, OSError, http.client.HTTPException) as error:
            if isinstance(error, UserError) and not has_worked:
                raise
            if not has_worked:
                raise UserError(f"cannot reach {board.address} ({error}).") from None
        if not is_missed:
            print(f"Waiting for {board.name}...", file=sys.stderr)
        is_missed = True
        time.sleep(1)
        if board.unique_id:  # a deploy may have changed its token, name or port
            board = registry.with_id(board.unique_id) or board


def _proven(board: Board) -> Board:
    if board.route:
        return finding.locate(board)
    if not (known := finding.introduce(board)).route:
        raise UserError(
            f"nothing at {board.address} proves that it has this token, so none was sent. Check "
            "the address and the token. Firmware from before the network console needs a deploy."
        )
    return known


def _open(
    connection: http.client.HTTPConnection, board: Board, position: str | None
) -> http.client.HTTPResponse:
    headers = {"Authorization": f"Bearer {board.token}"} if board.token else {}
    connection.request(
        "GET", "/console", None, headers | ({"Last-Event-ID": position} if position else {})
    )
    response = connection.getresponse()
    if response.status != 200:
        response.close()
        reason = _REFUSALS.get(response.status, f"answered with HTTP {response.status}")
        raise UserError(f"{board.name} {reason}.")
    return response


def _events(response: http.client.HTTPResponse) -> Iterator[dict[str, str]]:
    event = {}
    with response:
        while line := response.readline(_LONGEST_LINE):
            name, _, value = console.text(line).partition(": ")
            if line != b"\n":
                event[name] = value
            else:
                yield from [event] if "data" in event else []
                event = {}


def _shown(event: dict[str, str], last_kind: str | None) -> Iterator[str]:
    kind = event.get("event")
    if kind == "crash" and last_kind != kind:
        yield "=== The last crash ==="
    elif last_kind == "crash" and kind != last_kind:
        yield "=== The recent console ==="
    yield "--- some lines may be missing here ---" if kind == "gap" else event["data"]
