"""Routines: what the board does by itself, at a time, at an interval or on a condition.

Only `watch` stays in the heap, and only once there is a routine. The rest is in small modules that
call each other in turn rather than in depth, since a running function's module cannot be paged out.

- `definition` and `binding` check a routine, on the computer too, and `loading` makes it.
- `watch` starts `rounds`, in which `engine` decides and `acting` and `holding` keep the books.
- `schedule` and `times` know the calendar, and `store` the files.
- `setup` and `resuming` are the boot.
- `listing` and `editing` are the tools, with `request`, `wording`, `consent`, `changes`
  and `report`.
"""

from chipmcp.base import memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import (
        acting,
        binding,
        changes,
        consent,
        definition,
        editing,
        engine,
        holding,
        listing,
        loading,
        report,
        request,
        resuming,
        rounds,
        schedule,
        store,
        times,
        watch,
        wording,
    )

entries: "list[watch.Routine]" = []  # those of device.toml first

__getattr__ = memory.pager(__name__)
