"""Loads the routines of device.toml at boot, so that they count in the project's fit.

The computer has checked them. Those of clients follow once the fit is judged, since in safe mode no
client could delete one.
"""

from firmware import forward, routines, system


def install() -> None:
    for entry in routines.store.read(True):
        routines.entries.append(routines.loading.with_plan(entry, True, entry["plan"]))
    system.server.on_startup(forward(routines, "resuming", "start"))
