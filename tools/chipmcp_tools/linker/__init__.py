"""Compiles the library and the firmware as one program, which takes less heap than their files."""

import ast
import hashlib
import json
import tempfile
from pathlib import Path

from chipmcp_tools import bytecode, sources
from chipmcp_tools.linker import joining, modules, moving, renaming

PACKAGES = (sources.LIBRARY, sources.DEVICE / "firmware")


def link(http: bool) -> dict[str, bytes]:
    """The .mpy files, without line numbers, by path from the release's folder."""
    return {
        path: bytecode.compile_source(source.encode(), bytecode.module_name(path), lines=False)
        for path, source in _remembered(http).items()
    }


def linked_sources(http: bool) -> dict[str, str]:
    program = [module for package in PACKAGES for module in modules.read(package)]
    program = joining.join(program, http)
    renaming.shorten_names(program)
    moving.shorten_paths(program)
    return {module.path: ast.unparse(module.tree) for module in program}


def _remembered(http: bool) -> dict[str, str]:
    """Linking takes a second, and the simulator would need it at every start."""
    digest = hashlib.sha256(bytes([http]))
    for folder in *PACKAGES, Path(__file__).parent:
        for source in sorted(folder.rglob("*.py")):
            digest.update(b"%s\0%s\0" % (bytes(source.relative_to(folder)), source.read_bytes()))
    cached = bytecode.CACHED / f"{digest.hexdigest()}.json"
    if not cached.exists():
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as scratch:
            Path(scratch, "linked").write_text(json.dumps(linked_sources(http)))
            Path(scratch, "linked").replace(cached)
    return json.loads(cached.read_text())
