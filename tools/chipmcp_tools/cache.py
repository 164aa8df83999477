"""Results that are slow to make, kept in the user's cache folder from one run to the next.

A result is used again only by the very code that made it: a change to any source file of chipmcp
has it made anew. The new one takes the old one's place, so the cache does not grow with each edit.
"""

import contextlib
import hashlib
import marshal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from chipmcp_tools import sources
from chipmcp_tools.toolchain import CACHE

Value = TypeVar("Value")

RESULTS = CACHE / "results"
_TOOLS = Path(__file__).parent


def remembered(make: Callable[..., Value], *arguments: object) -> Value:
    """`make(*arguments)`, which must depend on nothing else but chipmcp's own Python files.

    The arguments and the result are of built-in types. The arguments are not stored.
    """
    call = _TOOLS, sys.version, make.__module__, make.__qualname__, arguments
    note = RESULTS / hashlib.sha256(repr(call).encode()).hexdigest()
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
        version, value = marshal.loads(note.read_bytes())
        if version == _RUNNING:
            return value
    value: Any = make(*arguments)
    if _version() == _RUNNING:  # or else a file has been saved since this program began
        RESULTS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=RESULTS) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(marshal.dumps((_RUNNING, value)))
            draft.replace(note)
    return value


def _version() -> bytes:
    digest = hashlib.sha256()
    for package in _TOOLS, sources.LIBRARY, sources.DEVICE / "firmware":
        for path in sorted(map(str, package.rglob("*.py"))):
            digest.update(b"%b\0%b\0" % (path.encode(), Path(path).read_bytes()))
    return digest.digest()


_RUNNING = _version()
