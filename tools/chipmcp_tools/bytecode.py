"""Compiles device code to .mpy, which loads in a quarter of the heap that source needs."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

import mpy_cross

from chipmcp_tools.errors import UserError
from chipmcp_tools.toolchain import CACHE, MICROPYTHON_VERSION

HOST_ONLY = ("cpython.py", "hints.pyi")


def compile_file(source: Path, name: str) -> bytes:
    """Return the .mpy for one file. `name` is what tracebacks call it."""
    key = hashlib.sha256(name.encode() + b"\0" + source.read_bytes()).hexdigest()
    cached = CACHE / f"mpy-{MICROPYTHON_VERSION}" / f"{key}.mpy"
    if not cached.exists():
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
            output = Path(folder, "out.mpy")
            compiler = mpy_cross.run("-s", name, "-o", output, source, stderr=subprocess.PIPE)
            complaint = compiler.communicate()[1].decode().splitlines()
            if compiler.returncode:
                raise UserError(": ".join(line.strip() for line in complaint[-2:]))
            output.replace(cached)
    return cached.read_bytes()


def compile_package(package: Path) -> dict[str, bytes]:
    """Return a package's files by path from its parent: Python as .mpy, the rest as they are."""
    files = {}
    for source in sorted(package.rglob("*")):
        if source.is_dir() or "__pycache__" in source.parts or source.name in HOST_ONLY:
            continue
        name = source.relative_to(package.parent).as_posix()
        if source.suffix == ".py":
            # Tracebacks then use the module's name, which is in the heap anyway.
            path = name.removesuffix(".py")
            module = path.removesuffix("/__init__").replace("/", ".")
            files[path + ".mpy"] = compile_file(source, module)
        else:
            files[name] = source.read_bytes()
    return files


def write_files(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
