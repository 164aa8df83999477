"""A release on trial. Any reset brings back the one before it, until a deploy confirms this one."""

import os

from firmware import say, supervisor, system

PAGEABLE = True


def check() -> None:
    """Each second. By these lines, a deploy by cable knows that this very release is alive."""
    left = system.trial - system.uptime
    is_up = system.address or not system.wlan
    if left <= 0:
        raise supervisor.SetupError("it was not confirmed" if is_up else "it did not join Wi-Fi")
    if is_up:
        log = os.dupterm(None)  # there, they would push out lines that matter
        say("on trial for %d s more" % left)
        os.dupterm(log)
