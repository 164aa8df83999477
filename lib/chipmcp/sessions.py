"""The clients that are told of changes: sessions up to 2025-11-25, and 2026-07-28's listeners."""

import asyncio
import os

from .outbox import notification

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .hints import Json, Sequence
    from .outbox import Outbox
    from .server import Server


def new_key(size: int = 8) -> str:
    return os.urandom(size).hex()


class Session:
    """Made afresh for each request from what its transport knows. The server keeps one only while
    it has something to remember: a stream, a subscription or a log level."""

    version = "2025-11-25"
    offers: "Sequence[str]" = ()  # the kinds of question that the client takes
    client_name = ""
    log_level = "info"
    altered = False  # it has facts that its transport cannot restore
    since = 0  # its last use

    stream: "Outbox | None" = None
    resumable: "list[Outbox]" = []  # streamed replies that have not reached their end
    lists: "Sequence[str]" = ("tools", "resources", "prompts")
    topics: "dict[str, bool]" = {}  # subscriptions, and whether each has news; shared while empty
    meta: "Json | None" = None  # marks each notification of a listener

    def __init__(self, key: str = "") -> None:
        self.key = key or new_key()

    def outboxes(self) -> "list[Outbox]":
        return ([self.stream] if self.stream else []) + self.resumable

    def in_use(self) -> bool:
        return bool(self.meta) or any(outbox.reader for outbox in self.outboxes())

    def notify(self, method: str, params: "Json") -> None:
        if self.stream:
            self.stream.put(
                notification(method, dict(params, _meta=self.meta) if self.meta else params)
            )


async def announce(server: "Server") -> None:
    """Turn the marks that resource_updated() leaves, perhaps in an interrupt, into messages.

    It polls, because waiting on a ThreadSafeFlag beside five sockets crashes the unix port.
    """
    while True:
        try:
            await asyncio.sleep(0.02)
            if not server.sessions:
                break
            if server.news:
                server.news = False
                for session in server.sessions.values():
                    for uri in session.topics:
                        if session.topics[uri]:
                            session.notify("resources/updated", {"uri": uri})
                            session.topics[uri] = False  # the client reads it only after this
        except MemoryError:
            server.news = True
    del server.jobs["announce"]


async def listening(server: "Server", listener: Session, acknowledgement: bytes) -> None:
    """Hold a subscriptions/listen request open until it is cancelled."""
    assert listener.stream
    listener.stream.put(acknowledgement)
    server.sessions[listener.key] = listener
    try:
        await asyncio.Event().wait()
    finally:
        server.sessions.pop(listener.key, None)
