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
        compaction,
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
        long_text,
        mirroring,
        mishaps,
        paging,
        prompts,
        questions,
        quoting,
        raw_schema,
        registration,
        relief,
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
_TYPICAL = 2000  # bytes that an overlay takes

_loaded: "list[str]" = []
tight = False  # as make_room() last found


def load(package: str, name: str) -> "Any":
    """Import an overlay. A package of overlays calls this from its own `__getattr__`."""
    if name.startswith("__"):
        raise AttributeError(name)
    make_room()
    path = package + "." + name
    try:
        import_packed(path, 4096)
    except MemoryError:
        release()
        import_packed(path)
    if path not in _loaded:  # an interrupt may have loaded it meanwhile
        _loaded.append(path)
    if free_memory() < _FLOOR:
        asyncio.create_task(_release_soon())
    return sys.modules[path]


async def _release_soon() -> None:
    release(_FLOOR)


def make_room() -> bool:
    """Call before taking memory for a while. False if it is tight: let go of what can be spared."""
    global tight
    if (free := free_memory()) < 40_000:
        gc.collect()
        free = free_memory()
    tight = free + _TYPICAL * len(_loaded) < 28_000
    if free < 40_000:  # generous, since on a chip sockets draw on the same free memory
        _drop_for(max(_FLOOR + 8000 - free, _TYPICAL * (len(_loaded) - 12)), 0)
    while True:
        try:
            bytearray(4200)  # free memory in crumbs is of no use
            return not tight
        except MemoryError:
            if not _loaded:
                tight = True
                return False
            _drop()


def release(wanted: int = 1 << 29, spared: int = 0) -> None:
    """Drop overlays, the oldest first, until about that much is free or only `spared` are left."""
    if len(_loaded) > spared and free_memory() < wanted:
        gc.collect()
        _drop_for(wanted - free_memory(), spared)


def _drop_for(shortage: int, spared: int) -> None:
    while shortage > 0 and len(_loaded) > spared:
        _drop()
        shortage -= _TYPICAL


def _drop() -> None:
    package, _, name = _loaded[0].rpartition(".")
    sys.modules[package].__dict__.pop(name, None)
    sys.modules.pop(_loaded.pop(0), None)


def __getattr__(name: str) -> "Any":
    return load(__name__, name)
