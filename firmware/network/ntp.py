"""Sets the clock from the internet, once a day."""

import asyncio

import ntptime

from chipmcp import base
from chipmcp.base import memory
from firmware import network, system

PAGEABLE = True


def start() -> None:
    network.clock_due = system.uptime + 86400
    asyncio.create_task(memory.holding(__name__, _ask()))


async def _ask() -> None:
    try:
        await base.threads.run(ntptime.settime)  # its DNS look-up can block for many seconds
    except Exception:  # a network without a way out is normal
        # Timed routines wait for the clock, and a router may come up before its way out does.
        network.clock_due = system.uptime + (30 if system.uptime < 600 else 300)
