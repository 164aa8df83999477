"""The board's flash: a folder, or a littlefs image whose writes a power cut can tear."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from chipmcp_tools import bytecode, toolchain
from chipmcp_tools.errors import UserError
from chipmcp_tools.sim.rom import ONCHIP

BLOCK = 4096
IMAGE_SIZE = 512 * BLOCK  # what a 4 MB chip has left for files
IMAGE_TOOL = ONCHIP / "imagetool.py"


class PowerCut(Exception):
    pass


class Folder:
    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self.path = path.resolve()

    def install(self, files: dict[str, bytes]) -> None:
        entries = [self.path / name for name in sorted({name.split("/")[0] for name in files})]
        taken = [entry for entry in entries if entry.exists()]
        if taken and not (self.path / "slot").is_file():
            raise UserError(f"{taken[0]} would be overwritten. Give --state a folder of its own.")
        for folder in filter(Path.is_dir, taken):
            shutil.rmtree(folder)
        bytecode.write_files(files, self.path)


class Image:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.writes = 0
        self.cut_at: int | None = None
        if not path.exists():
            path.write_bytes(b"\xff" * IMAGE_SIZE)
            self.install({}, "format")

    def install(self, files: dict[str, bytes], verb: str = "put") -> None:
        with tempfile.TemporaryDirectory() as folder:
            bytecode.write_files(files, Path(folder))
            self._run_tool(verb, folder)

    def files(self) -> dict[str, bytes]:
        with tempfile.TemporaryDirectory() as folder:
            self._run_tool("get", folder)
            return read_files(Path(folder))

    def write(self, block: int, offset: int, data: bytes) -> None:
        """Program or erase. The write that meets a power cut gets half way."""
        self.writes += 1
        torn = self.writes == self.cut_at
        with self.path.open("r+b") as image:
            image.seek(block * BLOCK + offset)
            image.write(data[: len(data) // 2] if torn else data)
        if torn:
            raise PowerCut

    def _run_tool(self, verb: str, folder: str) -> None:
        command = [
            toolchain.micropython(),
            "-X",
            "heapsize=64M",
            IMAGE_TOOL,
            self.path,
            verb,
            folder,
        ]
        size = self.path.stat().st_size
        whole = size >= 2 * BLOCK and not size % BLOCK
        if not whole or subprocess.run(command, capture_output=True).returncode:
            raise UserError(f"{self.path} is not a littlefs image, or it is full.")


def read_files(folder: Path) -> dict[str, bytes]:
    paths = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
