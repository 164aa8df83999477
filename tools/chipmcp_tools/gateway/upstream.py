"""One board over time: what it offers, whether it is there, and bringing it back when it is not."""

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable

import anyio
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.shared.subscriptions import (
    PromptsListChanged,
    ResourcesListChanged,
    ResourceUpdated,
    ServerEvent,
    ToolsListChanged,
)
from pydantic import ValidationError

from chipmcp_tools import registry
from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway.broker import Announcement, Presence
from chipmcp_tools.gateway.caller import Caller, Json
from chipmcp_tools.gateway.failures import Unreachable, explain, may_pass, never_ran
from chipmcp_tools.gateway.link import LISTINGS, Link
from chipmcp_tools.gateway.names import Names
from chipmcp_tools.gateway.targets import is_broker
from chipmcp_tools.gateway.transport import open_streams
from chipmcp_tools.registry import Board

log = logging.getLogger("chipmcp")

SLOW_SECONDS = 1  # a request that takes longer has the board probed
RETURN_SECONDS = 0.5  # how long a request waits to see whether an offline board is back
IDLE_PROBE_SECONDS = 10
COMMAND_SECONDS = 60  # a local server may first have to install itself
BOOT_SECONDS = 8  # opening its serial port may reset a board
RETRY_SECONDS = (0.25, 0.5, 1, 2, 4)
COMMAND_RETRY_SECONDS = (0.25, 1, 4, 15, 60)
BURST = 3  # a board has six connections for all of its clients
USUAL_TOOLS = 10  # counted for a server on a broker that has not said
GONE = "it is not on the broker"
AFFECTED = {
    ToolsListChanged(): ("tools",),
    PromptsListChanged(): ("prompts",),
    ResourcesListChanged(): ("resources", "resourceTemplates"),
}


class Upstream:
    """With `publish`, follows the board's changes and reports them there.

    It is reached through a broker while it has a `presence` there. A guest has no other address.
    """

    def __init__(
        self,
        board: Board,
        names: Names,
        timeout: float,
        publish: Callable[[ServerEvent], None] | None,
        discover: Callable[[], Awaitable[None]],
    ) -> None:
        self.board, self.names, self._publish = board, names, publish
        self._timeout = COMMAND_SECONDS if board.command else timeout
        self._discover = discover
        self.is_guest = is_broker(board)
        self.presence: Presence | None = None
        self.said: Announcement | None = None  # in its latest presence
        self.wanted_at = 0.0
        self._requests = 0
        self._is_registered = not self.is_guest and registry.load().get(board.name) == board
        self.link: Link | None = None
        self.problem: str | None = None
        self.instructions: str | None = None
        # Listings outlast an outage: many clients list once, and a call then says what is wrong.
        self.listings: dict[str, list[Json]] = {kind: [] for kind in LISTINGS}
        self.tried = asyncio.Event()
        self._attempt_ended = asyncio.Event()
        self._hurry = asyncio.Event()
        self._stale: set[ServerEvent] = set()
        self._watched: Counter[str] = Counter()
        self._burst = asyncio.Semaphore(BURST)
        self._slow_requests = 0
        self._is_joining = False  # it has answered, and is being listed

    @property
    def is_online(self) -> bool:
        return bool(self.link or self.presence)

    @property
    def is_in_use(self) -> bool:
        return bool(self._requests or self._watched or not self.tried.is_set())

    @property
    def tool_count(self) -> int:
        if self.listings["tools"] or not self.said:
            return len(self.listings["tools"])
        return self.said.meta.chipmcp.tools if self.said.meta.chipmcp else USUAL_TOOLS

    def note_presence(self, presence: Presence | None) -> None:
        self.presence = presence
        if presence:
            self.said = presence.said
            self._hurry.set()

    def rest(self) -> None:
        """Call it as `run` is cancelled. The next request then waits for a new first attempt."""
        self.link, self.problem, self.tried = None, None, asyncio.Event()

    async def run(self) -> None:
        delays = COMMAND_RETRY_SECONDS if self.board.command else RETRY_SECONDS
        failures = 0
        while True:
            began, was_present = anyio.current_time(), self.presence
            try:
                await self._stay_connected()
            except Exception as error:  # whatever one board does, the others carry on
                if self.board.unique_id and not (self.tried.is_set() or was_present):
                    await self._discover()  # it may be away from this network, and on a broker
                    if self.presence:
                        continue
                # Many clients list only once, so a first stumble is not yet the answer.
                stumbled = self.board.url and not self.tried.is_set() and may_pass(error)
                if failures or not stumbled:
                    self._report(explain(error))
            failures = 0 if anyio.current_time() - began > delays[-1] else failures + 1
            if self.presence is was_present or not self.presence:
                self._hurry.clear()
            with anyio.move_on_after(delays[min(failures, len(delays) - 1)]):
                await self._hurry.wait()
            if self._is_registered:  # a deploy may have changed its address or token
                with contextlib.suppress(UserError):
                    self.board = registry.load().get(self.board.name, self.board)

    async def connected(self) -> Link:
        if not self.tried.is_set():
            await self.tried.wait()
        elif not self.link:
            self._hurry.set()
            with anyio.move_on_after(RETURN_SECONDS):
                await self._attempt_ended.wait()
            if self._is_joining:  # clients may have been told of its tools already
                await self._attempt_ended.wait()
        if not self.link:
            raise Unreachable(f"{self.outage}. Nothing was sent.")
        return self.link

    @property
    def outage(self) -> str:
        problem = GONE if self.is_guest and not self.presence else self.problem
        return f"{self.board.name} is offline: {problem or 'it does not answer'}"

    async def request(self, method: str, params: Json, caller: Caller) -> Json:
        async with self._turn():
            link = await self.connected()
            try:
                return await link.request(method, params, caller)
            except (ConnectionClosedError, SessionNotFoundError, ValidationError) as error:
                link.doubted.set()
                reason = (not self.link and self.problem) or explain(error)
                outcome = "The request may have run, and was not sent again."
                if never_ran(error):
                    outcome = "The request did not run."
                raise Unreachable(f"{self.board.name} failed: {reason}. {outcome}") from None

    async def relist(self, link: Link, kind: str) -> None:
        event, kinds = next(pair for pair in AFFECTED.items() if kind in pair[1])
        is_news = event in self._stale
        self._stale.discard(event)
        for kind in kinds:
            try:
                fresh = self.names.listing(kind, await link.listing(kind))
            except MCPError:
                if not self.link:
                    raise
                self._stale.add(event)  # try later: calls in flight matter more than a listing
                return
            is_news |= fresh != self.listings[kind]
            self.listings[kind] = fresh
        if is_news and self._publish:
            self._publish(event)

    @contextlib.asynccontextmanager
    async def watching(self, uri: str) -> AsyncIterator[None]:
        """Hear of changes to a resource. An offline board is told when it is back."""
        self._watched[uri] += 1
        try:
            if link := self.link:
                with anyio.move_on_after(SLOW_SECONDS * 2):
                    with contextlib.suppress(ConnectionClosedError):
                        await link.watch(self._watched.keys())
                link.doubted.set()
            yield
        finally:
            self._watched[uri] -= 1
            if not self._watched[uri]:
                del self._watched[uri]
            if self.link:
                self.link.doubted.set()

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Spread out a burst. A slow request gives up its place, so it never holds back "stop"."""
        is_slow = False

        def became_slow() -> None:
            nonlocal is_slow
            is_slow = True
            self._slow_requests += 1
            self._burst.release()
            if self.link:
                self.link.doubted.set()

        await self._burst.acquire()
        self._requests += 1
        timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, became_slow)
        try:
            yield
        finally:
            timer.cancel()
            self._requests -= 1
            if is_slow:
                self._slow_requests -= 1
            else:
                self._burst.release()

    def _new_link(self) -> Link:
        if presence := self.presence:
            # Another maker's server may leave unanswered any first request but `initialize`.
            return Link(presence.streams(), self._heard, bool(presence.said.meta.chipmcp))
        if self.is_guest:
            raise UserError(GONE)
        return Link(open_streams(self.board), self._heard)

    async def _stay_connected(self) -> None:
        link = self._new_link()
        booting = BOOT_SECONDS if self.board.port else 0
        with anyio.fail_after(self._timeout + booting) as patience:

            def be_patient() -> None:
                """A slow board may need longer than the timeout for all its listings together."""
                patience.deadline = max(patience.deadline, anyio.current_time() + self._timeout)

            link.on_reply = be_patient
            async with link.open():
                try:
                    self.instructions = link.client.instructions
                    self._is_joining = True
                    await self._catch_up(link)
                    self.link = link
                    self._report(None)
                    if self._publish:
                        link.doubted.set()  # for what changed while it was being listed
                    while True:
                        patience.deadline = float("inf")
                        await self._until_doubted(link)
                        # A command may block for as long as it likes: its exit would be seen.
                        if not self.board.command:
                            patience.deadline = anyio.current_time() + self._timeout
                            await link.probe()
                            patience.deadline = anyio.current_time() + self._timeout
                        if self._publish:
                            await self._catch_up(link)
                finally:
                    self.link = None
                    if patience.cancel_called and anyio.current_time() >= patience.deadline:
                        self._report(explain(TimeoutError()))

    async def _until_doubted(self, link: Link) -> None:
        with anyio.move_on_after(SLOW_SECONDS * 2 if self._slow_requests else IDLE_PROBE_SECONDS):
            await link.doubted.wait()
        link.doubted.clear()
        if not link.is_watching:
            await anyio.sleep(RETRY_SECONDS[0])  # or a stream that ends at once would spin

    async def _catch_up(self, link: Link) -> None:
        """List what has changed. Without a stream anything may have, so this becomes polling."""
        if self._publish:
            with contextlib.suppress(MCPError):
                await link.watch(self._watched.keys())
        was_deaf = link.may_have_missed_news()
        for event, kinds in AFFECTED.items():
            if was_deaf or event in self._stale:
                await self.relist(link, kinds[0])
        if was_deaf and self._publish:
            for uri in self._watched:
                self._heard(ResourceUpdated(uri))

    def _heard(self, event: ServerEvent) -> None:
        if isinstance(event, ResourceUpdated):
            if self._publish:
                self._publish(ResourceUpdated(self.names.outer_uri(event.uri)))
        else:
            self._stale.add(event)
            if self.link:
                self.link.doubted.set()

    def _report(self, problem: str | None) -> None:
        is_news = problem != self.problem or not self.tried.is_set()
        self.problem, self._is_joining = problem, False
        if is_news:
            log.info("%s", self.outage if problem else f"{self.board.name} is online")
        self.tried.set()
        self._attempt_ended.set()
        self._attempt_ended = asyncio.Event()
