"""Code that is loaded from flash when it is used, and dropped when the heap is tight.

All of MCP at once would fill a small heap. So only the path of a plain tool call, and code that
waits, stay loaded. The rest lives here, and is reached as `overlays.tasks.call(...)`. With room to
spare, nothing is ever dropped.

An overlay holds plain functions and no state. Whatever keeps one of its functions, objects or
coroutines keeps the whole module alive, so import nothing *from* an overlay.
"""

import gc
import sys

from ..port import free_memory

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

_loaded: "list[tuple[str, str]]" = []


def load(package: str, name: str) -> "Any":
    """Import an overlay. A package of overlays calls this from its own `__getattr__`."""
    if name.startswith("__"):
        raise AttributeError(name)
    # Collecting first packs the module into the lowest holes, and so keeps the heap's top whole.
    gc.collect()
    make_room()
    module = __import__(package + "." + name, None, None, (name,))
    _loaded.append((package, name))
    return module


def make_room() -> bool:
    """Call before taking memory for a while. False if too little is left for other requests."""
    release(40_000, 10)  # generous, since on a chip sockets draw on the same free memory
    release(14_000)
    return free_memory() >= 10_000


def release(wanted: int, spared: int = 0) -> None:
    """Drop overlays, the oldest first, until that many bytes are free or only `spared` are left."""
    while len(_loaded) > spared and free_memory() < wanted:
        gc.collect()
        if free_memory() < wanted:
            package, name = _loaded.pop(0)
            delattr(sys.modules[package], name)
            del sys.modules[package + "." + name]


def __getattr__(name: str) -> "Any":
    return load(__name__, name)
