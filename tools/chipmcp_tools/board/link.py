"""What an installer can do with a board, by cable or over the network.

Either link makes the calls of firmware/remote/files.py. Long jobs are cut into short calls here,
so that a running board goes on serving between them. Paths are from the board's root.
"""

import abc
import contextlib
import hashlib
import itertools
import re
import threading
from typing import Any, NamedTuple, Self

from chipmcp_tools.errors import UserError

STEP = 8192  # the most bytes that one call copies or hashes
FOLDER = -1  # in place of a size
_READ = 400  # bytes, which come back in hex
_DIGESTS = 12  # in one answer
_PULSE_SECONDS = 0.5


class FlashFull(UserError):
    pass


class Lost(UserError):
    """The board cannot be reached, or no longer."""


class Info(NamedTuple):
    machine: str
    mpy: int
    version: tuple[int, ...]
    unique_id: str
    has_psram: bool


def digest(content: bytes) -> str:
    """What `Link.digests` gives for these bytes: the SHA-256 of each step of them."""
    steps = range(0, len(content), STEP)
    return "".join(hashlib.sha256(content[at : at + STEP]).hexdigest() for at in steps)


def refusal(reason: str) -> UserError:
    """For an error that a call raised on the board."""
    if re.match(r"OSError\D*28\b", reason):
        return FlashFull(
            "the board's flash is full. Remove files with `mpremote rm`, and try again."
        )
    return UserError(f"the board reported {reason}. Reset it and try again.")


class Link(abc.ABC):
    """A board goes back to work when its link falls silent, so an idle link keeps up a pulse."""

    place: str  # fit to print
    block: int  # the most bytes in one write

    def __init__(self) -> None:
        self._is_open = False
        self._turn = threading.RLock()
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        try:
            self.attach()
        except BaseException:
            self.__exit__()
            raise
        threading.Thread(target=self._pulse, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._detach()

    @abc.abstractmethod
    def attach(self) -> None:
        """Get ready for calls, at first or after a restart."""

    @abc.abstractmethod
    def call(self, name: str, *arguments: object) -> Any:
        """The last argument may be bytes."""

    @abc.abstractmethod
    def restart(self, main: str | None = None) -> None:
        """With `main`, that file becomes main.py in the same step."""

    @abc.abstractmethod
    def _detach(self) -> None: ...

    def info(self) -> Info:
        machine, mpy, version, *rest = self.call("info")
        return Info(machine, mpy, tuple(version), *rest)

    def size(self, path: str) -> int | None:
        return self.call("stat", f"/{path}")

    def names(self, folder: str) -> set[str]:
        return set(self.call("listdir", f"/{folder}") if self.size(folder) == FOLDER else ())

    def sizes(self, folder: str) -> dict[str, int]:
        """Of the files that are directly in `folder`."""
        found = {name: self.size(f"{folder}/{name}") or 0 for name in sorted(self.names(folder))}
        return {name: size for name, size in found.items() if size != FOLDER}

    def read(self, path: str) -> bytes | None:
        size = self.size(path)
        return None if size is None or size == FOLDER else self.read_part(path, 0, size)

    def read_part(self, path: str, start: int, end: int) -> bytes:
        cuts = itertools.pairwise([*range(start, end, _READ), end])
        return bytes.fromhex("".join(self.call("read", f"/{path}", *cut) for cut in cuts))

    def digests(self, path: str, bounds: list[int]) -> list[str]:
        """One for each stretch of a file between two bounds."""
        stretches = [range(start, end, STEP) for start, end in itertools.pairwise(bounds)]
        cuts, found = [*itertools.chain(*stretches), *bounds[-1:]], []
        while len(cuts) > 1:
            batch = [cut for cut in cuts[: _DIGESTS + 1] if cut <= cuts[0] + STEP]
            found += self.call("digest", f"/{path}", batch)
            del cuts[: len(batch) - 1]
        each = iter(found)
        return ["".join(itertools.islice(each, len(stretch))) for stretch in stretches]

    def write(self, path: str, content: bytes) -> None:
        self.call("open", f"/{path}", "wb")
        for at in range(0, len(content), self.block):
            self.call("write", content[at : at + self.block])
        self.call("close")

    def make_folder(self, path: str) -> None:
        if self.size(path) is None:
            self.call("mkdir", f"/{path}")

    def rename(self, path: str, new_path: str) -> None:
        self.call("rename", f"/{path}", f"/{new_path}")

    def remove(self, path: str) -> None:
        """A file, or a folder with all that is in it, if there is one."""
        size = self.size(path)
        if size == FOLDER:
            for name in sorted(self.names(path)):
                self.remove(f"{path}/{name}")
            self.call("rmdir", f"/{path}")
        elif size is not None:
            self.call("remove", f"/{path}")

    def _pulse(self) -> None:
        while not self._ended.wait(_PULSE_SECONDS):
            with self._turn, contextlib.suppress(UserError):  # the next call fails too
                if self._is_open:
                    self.size("")
