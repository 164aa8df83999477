"""Installs a release so that a power cut leaves either the old one or the new one, whole.

The board has two release folders, and runs the one that /slot names. A deploy fills and verifies
the other, then switches with one rename, which littlefs makes atomic.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from chipmcp_tools import release
from chipmcp_tools.board.progress import progress
from chipmcp_tools.board.repl import FlashFull, Repl
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.table import FORMAT
from chipmcp_tools.release import Files

SECRETS = "secrets.json"
_DRAFT = ".chipmcp-"
# When boot.py or main.py changes too, one rename is not enough. The switch then makes this the
# board's boot.py: it finishes the other renames, at the next start if need be, and replaces itself.
_FINISH_SWITCH = f"""\
import os
for name in ("slot", "main.py", "boot.py"):
    if "{_DRAFT}" + name in os.listdir():
        os.rename("{_DRAFT}" + name, name)
"""
_THEN_BOOT = 'with open("boot.py") as file:\n    script = file.read()\nexec(script)\n'


class Slots:
    def __init__(self, board: Repl) -> None:
        self.board = board
        named = (board.read("slot") or b"").strip()
        self.active = named.decode() if named in (b"a", b"b") else None
        self.spare = "b" if self.active == "a" else "a"

    def stored(self, name: str) -> dict[str, Any]:
        """A JSON file of the running release; empty if it is missing or damaged."""
        content = self.active and self.board.read(f"{self.active}/{name}")
        try:
            values = json.loads(content or "{}")
            newer = values.get("format", FORMAT) > FORMAT
        except (ValueError, AttributeError, TypeError):
            return {}
        if newer:
            raise UserError("a newer chipmcp set this board up. Upgrade chipmcp to work with it.")
        return values

    def install(self, files: Files) -> int:
        """Make `files` the running release. Return how many crossed the cable."""
        wanted = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        running = self.board.digests(self.active) if self.active else {}
        if self.active and running == wanted:
            self._switch(self.active)
            return 0
        self._refuse_to_overwrite()
        try:
            sent = self._fill_spare(files, wanted, running)
            self._switch(self.spare)
        except FlashFull:
            if Slots(self.board).active != self.spare:  # leave room for the saved state
                self._remove(self.spare, self.board.digests(self.spare))
            raise
        if SECRETS in running:
            self._remove(self.active, [SECRETS])
        return sent

    def replace(self, path: str, content: bytes) -> None:
        """Change one file atomically."""
        self._stage("draft", content)
        self.board.call("os.rename", _DRAFT + "draft", path)

    def _refuse_to_overwrite(self) -> None:
        """A release's first file is in chipmcp/, so even a partial one is recognised."""
        kind = self.board.call("kind", self.spare)
        names = self.board.call("os.listdir", self.spare) if kind == "folder" else []
        if "chipmcp" in names:
            return
        if names or kind == "file":
            raise _in_the_way(self.spare)
        if not self.active and self.board.call("kind", "slot"):
            raise _in_the_way("slot")

    def _fill_spare(self, files: Files, wanted: dict[str, str], running: dict[str, str]) -> int:
        board, spare = self.board, self.spare
        present = board.digests(spare)
        self._remove(spare, present.keys() - wanted.keys())
        missing = [name for name in files if present.get(name) != wanted[name]]
        to_send = [name for name in missing if running.get(name) != wanted[name]]
        with progress("Copying", sum(len(files[name]) for name in to_send)) as advance:
            for name in missing:
                if name in to_send:
                    board.write(f"{spare}/{name}", files[name])
                    advance(len(files[name]))
                else:
                    board.call("copy", f"{self.active}/{name}", f"{spare}/{name}")
        board.call("prune", spare)
        if board.digests(spare) != wanted:
            raise UserError("files were damaged on the way. Try again, with another USB cable.")
        return len(to_send)

    def _switch(self, slot: str) -> None:
        start = release.start_files(slot)
        old = {name: self.board.read(name) for name in start}
        changed = [name for name in start if old[name] != start[name]]
        if changed == ["slot"]:
            self.replace("slot", start["slot"])
        elif changed:
            for name, content in start.items():
                self._stage(name, content)
                if name in changed and name != "slot":
                    self._keep(name, old[name] or b"")
            self.replace("boot.py", (_FINISH_SWITCH + _THEN_BOOT).encode())
            self.board.run(_FINISH_SWITCH)

    def _stage(self, name: str, content: bytes) -> None:
        self.board.write(_DRAFT + name, content)
        if self.board.read(_DRAFT + name) != content:
            raise UserError("a file was damaged on the way. Try again, with another USB cable.")

    def _keep(self, name: str, script: bytes) -> None:
        """MicroPython's own boot.py holds only comments, and is not worth a copy."""
        if any(line.strip()[:1] not in (b"", b"#") for line in script.splitlines()):
            copy = f"{name}.{hashlib.sha256(script).hexdigest()[:6]}.old"
            self.board.call("copy", name, copy)
            print(f"Kept the board's earlier {name} as {copy}")

    def _remove(self, folder: str | None, names: Iterable[str]) -> None:
        for name in names:
            self.board.call("os.remove", f"{folder}/{name}")


def _in_the_way(name: str) -> UserError:
    return UserError(
        f"the board has a /{name} of your own, and the firmware needs that name. "
        "Move it with mpremote, then deploy again."
    )
