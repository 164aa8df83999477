"""Code that is loaded from flash when it is used, and dropped when the heap is tight.

All of MCP at once would fill a small heap. So only the path of a plain tool call, and code that
waits, stay loaded. The rest lives here, and is reached as `overlays.tasks.call(...)`. With room to
spare, nothing is ever dropped.

An overlay holds plain functions and no state. Whatever keeps one of its functions, objects or
coroutines keeps the whole module alive, so import nothing *from* an overlay.
"""

import asyncio
import sys

from ..port import collect, free_memory, import_packed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..hints import Any
    from . import (  # noqa: F401
        batch,
        compaction,
        completion,
        conversion,
        envelope,
        facts,
        failures,
        handshake,
        http_admission,
        http_body,
        http_crowding,
        http_head,
        http_long_head,
        http_reading,
        http_refusal,
        http_sending,
        http_setup,
        http_verbs,
        json_shapes,
        json_values,
        lifecycle,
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
        shortcut,
        tasks,
        uri_template,
    )

_FLOOR = 12_000  # bytes that requests need
_TYPICAL = 2000  # bytes that an overlay takes

_loaded: "list[str]" = []
_held: "list[str]" = []
ballast: "list[Any]" = []  # a block of heap, kept whole for the text of a long message
room = -1  # free bytes, were all overlays dropped, as make_room() last found
tight = False


def load(package: str, name: str) -> "Any":
    """Import an overlay. A package of overlays calls this from its own `__getattr__`."""
    if name.startswith("__"):
        raise AttributeError(name)
    path = package + "." + name
    if room < 0 or free_memory() < _FLOOR + 6000 or len(_loaded) > 15:
        make_room(True)
    elif free_memory() > 100_000:
        collect()  # packs it low. A smaller heap is collected often anyway
    try:
        __import__(path)
    except MemoryError:
        recover()
        try:
            import_packed(path)
        except MemoryError:
            recover()
            raise
    if path not in _loaded:  # an interrupt may have loaded it meanwhile
        _loaded.append(path)
    if tight and free_memory() < _FLOOR:
        asyncio.create_task(_release_soon())
    return sys.modules[path]


async def _release_soon() -> None:
    release(_FLOOR)


def make_room(measure: bool = False) -> bool:
    """Call before taking memory for a while. False if it is tight: let go of what can be spared."""
    global room, tight
    if room > 170_000 and not measure:  # more than all limits together can fill
        return True
    if (free := free_memory()) < 32_000:
        free = collect()
    room = free + _TYPICAL * len(_loaded)
    tight = room < 32_000
    if free < 40_000:  # generous: on a chip, sockets draw on the same memory
        _drop_for(max(_FLOOR + 9000 - free, _TYPICAL * (len(_loaded) - 14)), 0)
    return not tight


def recover() -> None:
    """After a MemoryError: free all that can be spared."""
    release()
    ballast.clear()
    sys.modules["chipmcp.codec"].depths.clear()
    for path in sys.modules:
        if sys.modules.get(path) is None:  # an import failed with its entry half made
            sys.modules.pop(path, None)
            break


def release(wanted: int = 1 << 29, spared: int = 0) -> None:
    """Drop overlays, the oldest first, until about that much is free or only `spared` are left."""
    if len(_loaded) > spared and free_memory() < wanted:
        _drop_for(wanted - collect(), spared)


def _drop_for(shortage: int, spared: int) -> None:
    for path in _loaded[: max(0, len(_loaded) - spared)]:
        package, _, name = path.rpartition(".")
        if shortage > 0 and name not in _held:
            sys.modules[package].__dict__.pop(name, None)
            sys.modules.pop(path, None)
            _loaded.remove(path)
            shortage -= _TYPICAL


async def holding(names: "tuple[str, ...]", work: "Any") -> "Any":
    """Await an overlay's coroutine. Dropped meanwhile, it would be loaded once for each user."""
    _held.extend(names)
    try:
        return await work
    finally:
        for name in names:
            _held.remove(name)


def __getattr__(name: str) -> "Any":
    return load(__name__, name)
