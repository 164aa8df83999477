"""JSON-RPC, and what every method shares: declarations, catalogs, calls and outboxes."""

from ..base.memory import pager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import (
        batch,
        complaints,
        conversion,
        envelope,
        failures,
        lifecycle,
        raw_schema,
        roster,
        schemas,
    )

__getattr__ = pager(__name__)
