"""Installs a release so that a power cut leaves either the old one or the new one, whole.

The board has two release folders, and runs the one that /slot names. A deploy fills and verifies
the other, and has one boot run it on trial. It then switches with one rename, which littlefs makes
atomic, and removes the old one.
"""

import contextlib
import json
from collections.abc import Collection, Iterator
from typing import Any

from chipmcp_tools import release
from chipmcp_tools.board import transfer
from chipmcp_tools.board.link import FOLDER, FlashFull, Link, digest
from chipmcp_tools.board.progress import progress
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.table import FORMAT
from chipmcp_tools.release import Files

CONFIG, SECRETS = "config.json", "secrets.json"
HANG_SECONDS = 30  # past its time, after which the watchdog ends a trial that cannot end itself
# A release's folder has one of these from its first write to its last removal, so that even a part
# of one is recognised. Version 0.1.0 kept its modules in folders.
_MARKS = (release.LOADER, "chipmcp")
# The SHA-256 of version 0.1.0's boot.py and main.py, which are not the user's to keep.
_FORMER_SCRIPTS = (
    "13b447c0b414b1d69326c7c3c99b1787f0adce3a6625e1b9f80090cf24c307ff",
    "7c58e0f9f7cb27f084f8450dc01fd48df42d3b3fa90304f2b8832a935aac0c89",
)
_DAMAGED = "a file was damaged on the way. Try again; by cable, try another one."
_DRAFT = ".chipmcp-"
# When boot.py or main.py changes too, one rename is not enough. The switch then makes this the
# board's boot.py: it finishes the other renames, at the next start if need be, and replaces itself.
_START_FILES = ("slot", "main.py", "boot.py")
_FINISH_SWITCH = f"""\
import os
for name in {_START_FILES}:
    if "{_DRAFT}" + name in os.listdir():
        os.rename("{_DRAFT}" + name, name)
with open("boot.py") as file:
    script = file.read()
exec(script)
"""
# A trial changes only main.py, which first puts the earlier one back. So whatever version ran
# before, and however the trial ends, the next boot is as if there had been none.
_TRIAL = f"""\
import os, sys, machine
os.rename("{_DRAFT}before", "main.py")
machine.WDT(timeout={{hang_ms}})
sys.path.insert(0, "{{slot}}")
import archive
from firmware import system
system.trial = {{seconds}}
"""


class Slots:
    def __init__(self, board: Link) -> None:
        self.board = board
        named = (board.read("slot") or b"").strip()
        self.active = named.decode() if named in (b"a", b"b") else None
        self.spare = "b" if self.active == "a" else "a"
        if board.size(_DRAFT + "before") is not None and _is_trial(board.read("main.py")):
            board.rename(_DRAFT + "before", "main.py")  # a deploy was cut off before its trial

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

    def runs(self, files: Files) -> bool:
        """Whether `files` are the running release. If so, whatever else is amiss is put right."""
        if not (self.active and self.holds(self.active, files)):
            return False
        self.switch(self.active)
        self.abandon()
        return True

    def fill(self, files: Files) -> int:
        """Put `files` in the spare folder. Return how many bytes crossed the link."""
        self._refuse_to_overwrite()
        with self._leaving_room():
            return self._fill_spare(files)

    def stage_trial(self, seconds: int) -> str:
        """Return the file that, once it is main.py, starts the spare on trial for that long."""
        main = release.start_files(self.spare)["main.py"].decode()
        hang_ms = 1000 * (seconds + HANG_SECONDS)
        script = _TRIAL.format(slot=self.spare, seconds=seconds, hang_ms=hang_ms) + main
        with self._leaving_room():
            self._stage("before", self.board.read("main.py") or b"")
            self._stage("trial", script.encode())
        return _DRAFT + "trial"

    def confirm(self) -> None:
        """Make the spare the release that every boot runs."""
        with self._leaving_room():
            self.switch(self.spare)
        if self.active:
            self._discard(self.active)

    def abandon(self) -> None:
        self._discard(self.spare)

    def replace(self, path: str, content: bytes) -> None:
        """Change one file atomically."""
        self._stage("draft", content)
        self.board.rename(_DRAFT + "draft", path)

    @contextlib.contextmanager
    def _leaving_room(self) -> Iterator[None]:
        """For the saved state, which a full flash would lose."""
        try:
            yield
        except FlashFull:
            with contextlib.suppress(FlashFull):
                self.board.call("close")
            if Slots(self.board).active != self.spare:
                self.abandon()
            raise

    def _refuse_to_overwrite(self) -> None:
        names = self.board.names(self.spare)
        if names.intersection(_MARKS):
            return
        if self.board.size(self.spare) not in (None, FOLDER) or names:
            raise _in_the_way(self.spare)
        if not self.active and self.board.size("slot") is not None:
            raise _in_the_way("slot")

    def _begun(self, folder: str, files: Files) -> dict[str, int]:
        """The size of each file in `folder` that is right as far as it goes."""
        return {
            name: size
            for name, size in self.board.sizes(folder).items()
            if name in files
            and size <= len(files[name])
            and self._starts_with(f"{folder}/{name}", files[name][:size])
        }

    def holds(self, folder: str, files: Files) -> bool:
        sizes = {name: len(content) for name, content in files.items()}
        return self.board.sizes(folder) == sizes and all(
            self._starts_with(f"{folder}/{name}", content) for name, content in files.items()
        )

    def _starts_with(self, path: str, content: bytes) -> bool:
        return self.board.digests(path, [0, len(content)]) == [digest(content)]

    def _fill_spare(self, files: Files) -> int:
        board, spare = self.board, self.spare
        begun = self._begun(spare, files)  # by a deploy that was cut off
        if release.LOADER not in begun:
            begun = {}
        self._empty(spare, keep=begun)
        board.make_folder(spare)
        held = transfer.survey(board, self.active) if self.active else {}
        plans = {
            name: transfer.plan(name, files[name], begun.get(name, 0), held)
            for name in sorted(files, key=lambda name: name not in _MARKS)
        }
        stretches = [stretch for plan in plans.values() for stretch in plan]
        with progress("Copying", sum(len(stretch.content) for stretch in stretches)) as advance:
            for name, plan in plans.items():
                transfer.append(board, f"{spare}/{name}", plan, advance)
        if not self.holds(spare, files):
            raise UserError(_DAMAGED)
        return sum(len(stretch.content) for stretch in stretches if not stretch.held)

    def _empty(self, folder: str, keep: Collection[str] = ()) -> None:
        """The secrets go first, and the mark last."""
        names = self.board.names(folder).difference(keep)
        for name in sorted(names, key=lambda name: (name in _MARKS, name != SECRETS, name)):
            self.board.remove(f"{folder}/{name}")

    def _discard(self, folder: str) -> None:
        if self.board.names(folder).intersection(_MARKS):
            self._empty(folder)
            self.board.remove(folder)

    def switch(self, slot: str) -> None:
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
            self.replace("boot.py", _FINISH_SWITCH.encode())
            for name in _START_FILES:
                self.board.rename(_DRAFT + name, name)

    def _stage(self, name: str, content: bytes) -> None:
        self.board.write(_DRAFT + name, content)
        if self.board.read(_DRAFT + name) != content:
            raise UserError(_DAMAGED)

    def _keep(self, name: str, script: bytes) -> None:
        """MicroPython's own boot.py holds only comments, and is not worth a copy."""
        has_code = any(line.strip()[:1] not in (b"", b"#") for line in script.splitlines())
        if has_code and digest(script) not in _FORMER_SCRIPTS:
            copy = f"{name}.{digest(script)[:6]}.old"
            self.board.write(copy, script)
            print(f"Kept the board's earlier {name} as {copy}")


def _is_trial(script: bytes | None) -> bool:
    return (script or b"").startswith(_TRIAL.partition("{")[0].encode())


def _in_the_way(name: str) -> UserError:
    return UserError(
        f"the board has a /{name} of your own, and the firmware needs that name. "
        "Move it with mpremote, then deploy again."
    )
