"""What the user asked of the simulator."""

import re
from dataclasses import dataclass
from pathlib import Path

from chipmcp_tools.errors import UserError


@dataclass(frozen=True)
class Settings:
    project: Path
    port: int | None
    runtime: str
    heap: int  # 0 for the chip's budget
    chip: str | None
    token: str | None
    read_token: str | None
    state: Path | None
    flash: Path | None
    serial: bool
    wrap_in_ms: int | None
    events: Path | None
    controls: list[str]
    under: list[str]  # the command that runs the interpreter, if any
    watch: bool = False  # restart when a file of the project is saved

    def __post_init__(self) -> None:
        if self.state and self.flash:
            raise UserError("--state and --flash each hold the board's files. Give one of them.")
        if self.runtime == "cpython" and (self.serial or self.flash or self.wrap_in_ms):
            raise UserError("--serial, --flash and --wrap-in need --runtime micropython.")
        if self.serial and (self.token or self.read_token):
            raise UserError("with --serial, the tokens are the ones that you deploy.")
        if self.read_token and self.token in (None, self.read_token):
            raise UserError("--read-token needs a --token that differs from it.")


def heap_bytes(size: str) -> int:
    if match := re.fullmatch(r"(\d{1,10})([km]?)b?", size.strip().lower()):
        count = int(match[1]) * 1024 ** ("", "k", "m").index(match[2])
        if 32 * 1024 <= count <= 1024**3:
            return count
    raise UserError(f"--heap must be a size from 32k to 1024m, such as 164k, not {size!r}.")
