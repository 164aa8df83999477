"""The user's boards and local stdio servers, kept in an owner-only file since it holds tokens."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock
from platformdirs import user_config_path

from chipmcp_tools.errors import UserError
from chipmcp_tools.project.private import write_private

FORMAT = 3  # format 2 had no route, and format 1 no unique_id or project either
DIRECT, FORWARDED = "direct", "forwarded"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}")


@dataclass(frozen=True)
class Board:
    """How to reach one server: by `url`, by serial `port`, or by running `command`."""

    name: str
    url: str | None = None
    port: str | None = None
    command: list[str] | None = None
    token: str | None = field(default=None, repr=False)
    certificate: str | None = field(default=None, repr=False)  # PEM text to trust for https
    folder: str | None = None  # where the command runs
    env: dict[str, str] | None = field(default=None, repr=False)
    unique_id: str | None = None  # the chip's, in hex
    project: str | None = None  # the folder that it was deployed from
    route: str | None = None  # for a board that can prove itself: whether `url` is its own address

    def __post_init__(self) -> None:
        if not NAME.fullmatch(self.name):
            raise UserError(f"{self.name!r} cannot be a name: use 1 to 63 letters, digits, - and _")
        if sum(map(bool, (self.url, self.port, self.command))) != 1:
            raise UserError(f"{self.name} needs exactly one of a URL, a serial port and a command")

    @property
    def address(self) -> str:
        """Where it is, fit to print. A URL's query can hold a secret."""
        if self.url:
            url = urlsplit(self.url)
            return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        return self.port or " ".join(self.command or ())


def path() -> Path:
    return Path(os.environ.get("CHIPMCP_CONFIG_DIR") or user_config_path("chipmcp"), "boards.json")


def load() -> dict[str, Board]:
    """Every registered board, by name."""
    try:
        stored = json.loads(path().read_bytes())
        if stored["format"] > FORMAT:
            raise UserError(f"{path()} was written by a newer chipmcp. Upgrade to use it.")
        return {name: _checked(name, fields) for name, fields in stored["boards"].items()}
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UserError(f"cannot read {path()}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UserError(f"{path()} is damaged ({error}). Repair it or delete it.") from error


def find(name: str) -> Board | None:
    return _named(name, load())


def with_id(unique_id: str) -> Board | None:
    return next((board for board in load().values() if board.unique_id == unique_id), None)


def add(board: Board) -> None:
    """Register a board, in place of any of the same name."""
    with _editing() as boards:
        boards[(_named(board.name, boards) or board).name] = board


def move(board: Board, url: str) -> None:
    """Give a board a new URL, wherever it is still registered with its old one."""
    with _editing() as boards:
        for name, known in boards.items():
            if (known.unique_id, known.url) == (board.unique_id, board.url):
                boards[name] = replace(known, url=url)


def remove(name: str) -> None:
    with _editing() as boards:
        if not (known := _named(name, boards)):
            raise UserError(f"no board is named {name!r}. See `chipmcp boards list`.")
        del boards[known.name]


def _named(name: str, boards: dict[str, Board]) -> Board | None:
    """Names are host names, so letter case does not count."""
    return next((board for board in boards.values() if board.name.lower() == name.lower()), None)


def _checked(name: str, fields: dict[str, Any]) -> Board:
    for key, value in fields.items():
        items = value.values() if isinstance(value, dict) else value
        kind = {"command": list, "env": dict}.get(key, str)
        if not (isinstance(value, kind) and all(isinstance(item, str) for item in items)):
            raise TypeError(f"the {key} of {name} has the wrong type")
    if fields.get("route", DIRECT) not in (DIRECT, FORWARDED):
        raise ValueError(f"the route of {name} is neither {DIRECT} nor {FORWARDED}")
    urlsplit(fields.get("url", ""))  # which raises ValueError for a host such as [::1
    return Board(name, **fields)


@contextlib.contextmanager
def _editing() -> Iterator[dict[str, Board]]:
    try:
        path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path().with_suffix(".lock")):
            boards = load()
            yield boards
            _save(boards)
    except OSError as error:
        raise UserError(f"cannot write {path()}: {error.strerror}") from error


def _save(boards: dict[str, Board]) -> None:
    entries = {
        board.name: {key: value for key, value in asdict(board).items() if value and key != "name"}
        for board in boards.values()
    }
    write_private(path(), json.dumps({"format": FORMAT, "boards": entries}, indent=2))
