"""The status after a delay. It is apart from `status`, which need not stay loaded meanwhile."""

import asyncio

import firmware

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json

PAGEABLE = True


async def after(seconds: float) -> "Json":
    await asyncio.sleep(seconds)
    return firmware.status.read(True)
