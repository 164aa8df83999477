"""Messages on their way to one client. Adding one never waits, and memory stays bounded."""

import asyncio

from ..base import memory
from ..base.codec import as_parts, encode
from ..base.port import ticks_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..base.limits import Limits
    from ..hints import Any, Json, Message, Pending

    Event = tuple[int, Message, int]  # its number, itself and its size

_NOTIFICATION = b'{"jsonrpc":"2.0","method":"notifications/'


def notification(method: str, params: "Json") -> bytes:
    return b"".join((_NOTIFICATION, method.encode(), b'","params":', encode(params), b"}"))


class Outbox:
    name = b""  # given by a transport that can resume the stream; sent messages are then kept
    reader: "Any" = None  # whatever is delivering the messages
    interrupted = False  # the reader is asked to leave, and come back for the rest
    ended = False
    reply: "Message | None" = None  # the message that ended it

    def __init__(self, limits: "Limits", standing: bool = False) -> None:
        """A standing outbox outlives the replies that pass through it."""
        self.limits = limits
        self.standing = standing
        self.events: "list[Event]" = []
        self.size = 0
        self.count = 0  # the number of the newest message
        self.cursor = 0  # and of the last one taken
        self.changed = asyncio.Event()
        self.since = ticks_ms()  # when it last had a reader

    def put(self, message: "Message") -> None:
        size = 0
        for part in as_parts(message):
            size += len(part) if type(part) is bytes else 2048  # made as it is sent
        self.count += 1
        self.events.append((self.count, message, size))
        self.size += size
        self.changed.set()
        while self.full() and self.shrink():
            pass
        # What has been sent is kept only for replay.
        while len(self.events) > 3 and self.events[0][0] <= self.cursor:
            if not memory.is_short and memory.has_room(size):
                break
            self.shrink()

    def finish(self, reply: "Message | None") -> None:
        """Add a request's last message, if it has one."""
        if not self.standing:
            self.ended, self.reply = True, reply
        self.changed.set()
        if reply:
            self.put(reply)

    def take(self) -> "Message | None":
        """The next message, whose number is then in `cursor`."""
        for event in self.events:
            if event[0] > self.cursor:
                self.cursor = event[0]
                if not self.name or self.full():
                    self._remove(event)
                return event[1]
        return None

    def wait(self) -> "Pending":
        """Await this when take() has nothing. It may also return with nothing new."""
        self.changed.clear()
        return self.changed.wait()

    def full(self) -> bool:
        return self.size > self.limits.queued_bytes or len(self.events) > self.limits.queued_events

    def shrink(self) -> bool:
        """Drop a sent message, else a repeated notification, else the oldest. No unsent reply."""
        oldest, seen = None, {}
        for event in self.events:
            number, message, _ = event
            if number <= self.cursor:
                return self._remove(event)
            if type(message) is bytes and message.startswith(_NOTIFICATION):
                if message in seen:
                    return self._remove(seen[message])
                seen[message] = event
                if not oldest and number < self.count:
                    oldest = event
        return bool(oldest) and self._remove(oldest)

    def _remove(self, event: "Event") -> bool:
        self.events.remove(event)
        self.size -= event[2]
        return True
