"""Compiles the library and the firmware as one program, which takes less heap than their files."""

import ast
import hashlib
import json
import re
import tempfile
from pathlib import Path

from chipmcp_tools import bytecode, sources
from chipmcp_tools.linker import joining, modules, moving, renaming

PACKAGES = (sources.LIBRARY, sources.DEVICE / "firmware")


def link(http: bool, app: bytes) -> dict[str, bytes]:
    """The .mpy files, without line numbers, by path from the release's folder.

    `app` is the user's bytecode, which spells out the name of each module that it imports.
    """
    imported = sorted({name.decode() for name in re.findall(rb"chipmcp(?:\.\w+)+", app)})
    return {
        path: bytecode.compile_source(source.encode(), bytecode.module_name(path), lines=False)
        for path, source in _remembered(http, imported).items()
    }


def linked_sources(http: bool, imported: list[str]) -> dict[str, str]:
    program = [module for package in PACKAGES for module in modules.read(package)]
    program = joining.join(program, http, imported)
    renaming.shorten_names(program)
    moving.shorten_paths(program)
    return {module.path: ast.unparse(module.tree) for module in program}


def _remembered(http: bool, imported: list[str]) -> dict[str, str]:
    """Linking takes a second, and the simulator would need it at every start."""
    digest = hashlib.sha256(repr((http, imported)).encode())
    for folder in *PACKAGES, Path(__file__).parent:
        for source in sorted(folder.rglob("*.py")):
            digest.update(b"%s\0%s\0" % (bytes(source.relative_to(folder)), source.read_bytes()))
    cached = bytecode.CACHED / f"{digest.hexdigest()}.json"
    if not cached.exists():
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as scratch:
            Path(scratch, "linked").write_text(json.dumps(linked_sources(http, imported)))
            Path(scratch, "linked").replace(cached)
    return json.loads(cached.read_text())
