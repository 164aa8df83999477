"""The steps of a boot that need the most heap, once the config and its code have left it."""

import archive
from firmware import supervisor, system


def finish(has_routines: bool) -> None:
    try:
        system.server.compact(archive.folder[:-2] + "listings.cache")
    except OSError:
        pass  # the flash is full, so the listings stay in RAM
    if has_routines:
        supervisor.once("firmware.routines.setup").install()
