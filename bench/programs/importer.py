"""Imports the modules that are named, and prints the microseconds and the heap of each alone."""

import builtins
import gc
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Absent:
    """Stands for a module that only a chip has."""

    def __getattr__(self, name: str) -> "Any":
        return Absent


for name in "dht", "ds18x20", "esp32", "machine", "neopixel", "network", "ntptime", "onewire":
    sys.modules[name] = Absent()
sys.modules["archive"] = archive = Absent()  # it opens a release, and these modules are loose files
archive.root = archive.folder = "./"

usual_import = builtins.__import__
pending = set(sys.argv[2:])
spent = [0, 0]  # on the modules that have been reported


def totals() -> "tuple[int, int]":
    gc.collect()
    return time.ticks_us() - spent[0], gc.mem_alloc() - spent[1]


def import_packages(name: str, scope: "Any" = None, *rest: "Any") -> None:
    """Those that hold the module, so that none of them is counted with it."""
    if level := rest and rest[-1]:  # of a relative import
        own = scope["__name__"].split(".") + ["__init__"] * ("__path__" in scope)
        name = ".".join(own[:-level] + [name] * bool(name))
    package = name.rpartition(".")[0]
    if package and package not in sys.modules:
        measured_import(package)


def measured_import(*arguments: "Any") -> "Any":
    import_packages(*arguments)
    entered, before = time.ticks_us() - spent[0], totals()
    outer = [name for name in pending if name in sys.modules]
    module = usual_import(*arguments)
    microseconds = time.ticks_us() - spent[0] - before[0]
    names = [name for name in pending if name in sys.modules and name not in outer]
    outer = None
    if names:
        held = totals()[1] - before[1]
        pending.remove(names[0])
        print(names[0], microseconds, held)
        spent[1] += held
    spent[0] = time.ticks_us() - entered
    return module


__import__("asyncio")
builtins.__import__ = measured_import
for name in sys.argv[2:]:
    measured_import(name)
