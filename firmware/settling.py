"""The steps of a boot that need the most heap, once the config and its code have left it."""

import asyncio

import archive
from chipmcp import Server
from firmware import supervisor, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Pending

_FOR_APPS = (  # from here on nothing else calls these, so without an app they leave the heap
    "__init__ tool resource prompt method remove_tool remove_resource remove_prompt compact "
    "on_startup on_shutdown on_call"
)


def finish(has_app: bool, has_routines: bool, transports: "list[Pending]") -> None:
    system.tasks += [asyncio.create_task(transport) for transport in transports]
    try:
        system.server.compact(archive.root + "listings.cache")
    except OSError:
        pass  # the flash is full, so the listings stay in RAM
    if has_routines:
        supervisor.once("firmware.routines.setup").install()
    if not has_app:
        for name in _FOR_APPS.split():
            setattr(Server, name, None)  # a class keeps hold of what is deleted from it
