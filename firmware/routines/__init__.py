"""Routines: what the board does by itself, at a time, at an interval or on a condition.

`definition` checks one, on the computer too, and `loading` makes a `watch.Routine` of it. `watch`
is the only code that stays in the heap, and only once there is a routine. It wakes `engine`, which
decides, and has `acting` do it. `times` knows the calendar, and `store` the files. `editing`,
`changes` and `listing` are the tools.
"""

from chipmcp.base import memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import (
        acting,
        changes,
        definition,
        editing,
        engine,
        listing,
        loading,
        resuming,
        store,
        times,
        watch,
    )

entries: "list[watch.Routine]" = []  # those of device.toml first

__getattr__ = memory.pager(__name__)
