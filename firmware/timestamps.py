"""Times as clients see them."""

import time

from firmware import clock

PAGEABLE = True


def text(when: int) -> "str | None":
    """In ISO 8601, or None for a time that was made up for want of a clock."""
    date = time.gmtime(max(when, 0))
    return "%d-%02d-%02dT%02d:%02d:%02dZ" % date[:6] if clock.now() and date[0] > 2024 else None
