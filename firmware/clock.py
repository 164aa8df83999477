"""The wall clock, which NTP sets. It can jump, so measure a duration with `system.uptime`."""

import time


def now() -> int:
    """Seconds since 2000 began in UTC, or 0 while the board does not know the date."""
    seconds = time.time()
    return seconds if seconds > 789_000_000 else 0  # a chip starts in 2000, and this is in 2025
