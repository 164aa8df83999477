"""Everything that differs between the two interpreters, behind one set of names."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING or sys.implementation.name == "micropython":
    from .micropython import Acceptor, Flag, Link, print_exception, ticks_ms
else:
    from .cpython import Acceptor, Flag, Link, print_exception, ticks_ms  # noqa: F401


def elapsed(since: int) -> int:
    """Milliseconds since a reading of ticks_ms(). Right for 12 days, across the counter's wrap."""
    return (ticks_ms() - since) & 0x3FFFFFFF
