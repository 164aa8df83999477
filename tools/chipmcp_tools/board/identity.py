"""Keeps a project off another project's board, and a name on its own board, unless the user agrees.

A board is known by its chip's unique id. The registry keeps that with the board's name, and with
the folder that it was deployed from.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import typer

from chipmcp_tools import registry
from chipmcp_tools.board import siblings
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.config import DEFAULT_NAME, NAME_RULE, is_host_name, load_config
from chipmcp_tools.project.create import name_for


@dataclass(frozen=True)
class Attached:
    """A board, with the name and the token that it had when it was found."""

    unique_id: str
    name: str | None = None
    token: str | None = None

    def runs_as(self, entry: registry.Board) -> bool:
        """An entry for a serial port holds no token."""
        return self.name == entry.name.lower() and (bool(entry.port) or self.token == entry.token)


def agreed(question: str) -> bool:
    """False too when there is nobody to answer."""
    try:
        return typer.confirm(question)
    except typer.Abort:
        print()
        return False


class Claim:
    """A project's claim to a board and to its name. With `yes`, nothing is asked."""

    def __init__(self, project: Path, yes: bool, name: str | None = None) -> None:
        """A `name` is for a further board that shares the project."""
        if name is not None and not is_host_name(name):
            raise UserError(f"--name {NAME_RULE}.")
        self.folder = project.resolve()
        is_new = not (project / "device.toml").exists()
        self._first_name: str = name_for(project) if is_new else load_config(project)["name"]
        self._is_named = name is not None
        self.name = (name or self._first_name).lower()
        self._may_replace = self._may_move = yes

    @property
    def sibling(self) -> str | None:
        """The board's name, unless it is the one that device.toml names."""
        return None if self.name == self._first_name else self.name

    def keep_name(self, board: Attached, has_key: bool = False) -> None:
        """A board that shares the project stays who it is.

        One that `has_key`, the project's deploy key, shares it too if another has the first name.
        """
        holder = registry.find(self._first_name)
        is_second = has_key and holder and not _may_be(board, holder)
        if board.name and not self._is_named:
            if is_second or board.name in siblings.names(self.folder):
                self.name = board.name

    def require_board(self, board: Attached) -> None:
        if self._may_replace or not board.name or self._is_own(board):
            return
        entry = _deployed_as(board)
        origin = f" from {entry.project}" if entry else ""
        other = "another project named" if board.name == self.name else "the project"
        facts = f"board runs {other} {board.name}{origin}, and {self.folder} holds {self.name}"
        if not agreed(f"This {facts}. Go on?"):
            raise UserError(f"this {facts}. Nothing was changed. To go on, answer y or give --yes.")

    def require_name(self, board: Attached) -> None:
        holder = registry.find(self.name)
        if holder and not _may_be(board, holder):
            self._move_name(holder, "Nothing was changed")

    def note_installed(self, board: Attached, token: str | None) -> None:
        """The board has its new name and token, even if it never reaches the network."""
        for entry in registry.load().values():
            if entry.name.lower() != self.name:
                if entry.unique_id == board.unique_id:
                    _forget(entry)
            elif entry.url and entry.unique_id == board.unique_id:
                registry.add(replace(entry, token=token, project=str(self.folder)))

    def register(self, board: Attached, entry: registry.Board) -> None:
        """An entry without an id is this board's if it has this board's address."""
        holder = registry.find(self.name)
        if holder and holder.unique_id != board.unique_id:
            if holder.unique_id or holder.address != entry.address:
                self._move_name(holder, "This board is up to date, but is not registered")
        former = board.name and board.name != self.name and registry.find(board.name)
        if former and not former.unique_id and former.address == entry.address:
            _forget(former)
        registry.add(replace(entry, unique_id=board.unique_id, project=str(self.folder)))

    def _is_own(self, board: Attached) -> bool:
        """Projects can share a name, so the folder decides, or else the token."""
        if board.name != self.name:
            return False
        entry = _deployed_as(board)
        if entry and entry.project and Path(entry.project).is_dir():
            return Path(entry.project) == self.folder
        if board.token and (token := siblings.secrets_of(self.folder, self.sibling).get("token")):
            return board.token == token
        return self.name != DEFAULT_NAME

    def _move_name(self, holder: registry.Board, otherwise: str) -> None:
        facts = f"name {holder.name} is registered for another board, at {holder.address}"
        self._may_move = self._may_move or agreed(f"The {facts}. Move it to this one?")
        if not self._may_move:
            raise UserError(
                f"the {facts}. {otherwise}. "
                "Choose another name in device.toml, or move it: answer y or give --yes."
            )


def _deployed_as(board: Attached) -> registry.Board | None:
    """The board's entry, unless it has been deployed from another computer since."""
    entry = registry.with_id(board.unique_id)
    return entry if entry and entry.project and board.runs_as(entry) else None


def _may_be(board: Attached, entry: registry.Board) -> bool:
    """Entries made by hand, or by version 0.1.0, have no id."""
    return entry.unique_id == board.unique_id if entry.unique_id else board.runs_as(entry)


def _forget(entry: registry.Board) -> None:
    registry.remove(entry.name)
    print(f"This board is no longer registered as {entry.name}.")
