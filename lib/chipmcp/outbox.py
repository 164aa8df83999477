"""Messages on their way to one client. Adding one never waits, and memory stays bounded."""

import asyncio

from .encoding import NOTIFICATION
from .port import ticks_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Any, Message
    from .limits import Limits


class Outbox:
    name = b""  # given by a transport that can resume the stream; sent messages are then kept
    reader: "Any" = None  # whatever is delivering the messages
    ended = False
    reply: "Message | None" = None  # the message that ended it
    interrupted = False  # the reader is asked to leave, and come back for the rest

    def __init__(self, limits: "Limits", standing: bool = False) -> None:
        """A standing outbox outlives the replies that pass through it."""
        self.limits = limits
        self.standing = standing
        self.events: "list[tuple[int, Message]]" = []
        self.count = 0  # the number of the newest message
        self.cursor = 0  # and of the last one taken
        self.changed = asyncio.Event()
        self.since = ticks_ms()  # when it last had a reader

    def put(self, message: "Message") -> None:
        self.count += 1
        self.events.append((self.count, message))
        self.changed.set()
        while self.full() and (event := self._expendable()):
            self.events.remove(event)

    def finish(self, reply: "Message | None") -> None:
        """Add a request's last message, if it has one."""
        if reply:
            self.put(reply)
        if not self.standing:
            self.ended, self.reply = True, reply
        self.changed.set()

    def take(self) -> "Message | None":
        """The next message, whose number is then in `cursor`."""
        for event in self.events:
            if event[0] > self.cursor:
                self.cursor = event[0]
                if not self.name:
                    self.events.remove(event)
                return event[1]
        return None

    async def wait(self) -> None:
        """Call when take() has nothing. It may also return with nothing new."""
        self.changed.clear()
        await self.changed.wait()

    def full(self) -> bool:
        limits = self.limits
        if len(self.events) > limits.queued_events:
            return True
        return sum(len(event[1]) for event in self.events) > limits.queued_bytes

    def _expendable(self) -> "tuple[int, Message] | None":
        """A sent message, else a repeated notification, else the oldest. Never an unsent reply."""
        events = self.events
        if events[0][0] <= self.cursor:
            return events[0]
        messages = [event[1] for event in events]
        notes = [e for e in events[:-1] if type(e[1]) is bytes and e[1].startswith(NOTIFICATION)]
        return max(notes, key=lambda event: messages.count(event[1]) > 1) if notes else None
