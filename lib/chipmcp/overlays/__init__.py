"""Code that is loaded from flash when it is used, and dropped when the heap is tight.

All of MCP at once would fill a small heap. So only the path of a plain tool call, and code that
waits, stay loaded. The rest lives here, and is reached as `overlays.tasks.call(...)`. With room to
spare, nothing is ever dropped.

An overlay holds plain functions and no state. Whatever keeps one of its functions, objects or
coroutines keeps the whole module alive, so import nothing *from* an overlay.
"""

import asyncio
import gc
import sys

from ..port import free_memory, import_packed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from . import (  # noqa: F401
        batch,
        completion,
        conversion,
        envelope,
        failures,
        handshake,
        http_admission,
        http_body,
        http_head,
        http_refusal,
        http_setup,
        http_verbs,
        json_shapes,
        json_values,
        listen,
        mirroring,
        paging,
        prompts,
        questions,
        raw_schema,
        registration,
        reports,
        resources,
        results,
        schemas,
        session_ids,
        sessions,
        tasks,
        uri_template,
    )

_FLOOR = 12_000  # bytes that requests need

_loaded: "list[tuple[str, str]]" = []


def load(package: str, name: str) -> "Any":
    """Import an overlay. A package of overlays calls this from its own `__getattr__`."""
    if name.startswith("__"):
        raise AttributeError(name)
    make_room()
    try:
        module = import_packed(package + "." + name, 4096)
    except MemoryError:
        release()
        module = import_packed(package + "." + name)
    _loaded.append((package, name))
    if free_memory() < _FLOOR:
        asyncio.create_task(_release_soon())
    return module


async def _release_soon() -> None:
    release(_FLOOR)


def make_room() -> bool:
    """Call before taking memory for a while. False if too little is left for other requests."""
    release(40_000, 10)  # generous, since on a chip sockets draw on the same free memory
    release(_FLOOR + 6000)
    while True:
        try:
            bytearray(4200)  # free memory in crumbs is of no use
            return free_memory() >= 10_000
        except MemoryError:
            if not _loaded:
                return False
            _drop()


def release(wanted: int = 1 << 29, spared: int = 0) -> None:
    """Drop overlays, the oldest first, until that many bytes are free or only `spared` are left."""
    while len(_loaded) > spared and free_memory() < wanted:
        gc.collect()
        if free_memory() < wanted:
            _drop()


def _drop() -> None:
    package, name = _loaded.pop(0)
    delattr(sys.modules[package], name)
    del sys.modules[package + "." + name]


def __getattr__(name: str) -> "Any":
    return load(__name__, name)
