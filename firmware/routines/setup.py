"""Loads the routines of device.toml at boot, so that they count in the project's fit.

Those of clients follow once that is judged, since in safe mode no client could delete one.
"""

from firmware import forward, routines, system


def install() -> None:
    for entry in routines.store.read(True):
        routines.entries.append(routines.loading.make(entry, True)[0])
    system.server.on_startup(forward(routines, "resuming", "start"))
