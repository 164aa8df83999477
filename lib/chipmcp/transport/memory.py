"""Two channels that are joined in memory, for tests and for a client in the same program."""

import asyncio
from errno import ENOTCONN


class Slot:
    """Holds one message at a time, so a sender waits for its receiver."""

    message: "bytes | None" = None
    closed = False

    def __init__(self) -> None:
        self.changed = asyncio.Event()

    async def put(self, message: bytes) -> None:
        while self.message is not None and not self.closed:
            await self._wait()
        if self.closed:
            raise OSError(ENOTCONN)
        self.message = message
        self.changed.set()

    async def get(self) -> "bytes | None":
        while self.message is None and not self.closed:
            await self._wait()
        message, self.message = self.message, None
        self.changed.set()
        return message

    def close(self) -> None:
        self.closed = True
        self.changed.set()

    async def _wait(self) -> None:
        self.changed.clear()
        await self.changed.wait()


class End:
    def __init__(self, incoming: Slot, outgoing: Slot) -> None:
        self.receive, self.send = incoming.get, outgoing.put
        self._slots = incoming, outgoing

    def close(self) -> None:
        for slot in self._slots:
            slot.close()


def pair() -> "tuple[End, End]":
    """What one end sends, the other receives. Closing either ends both."""
    there, back = Slot(), Slot()
    return End(back, there), End(there, back)
