"""Many boards as one: merged listings, and each request sent to the board that its name gives.

Boards on a broker join as guests. In a large fleet a guest is connected to only while it is used.
"""

import asyncio
import contextlib
import difflib
import itertools
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager

import anyio
from anyio.abc import TaskGroup
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent
from mcp.types import INVALID_PARAMS

from chipmcp_tools.gateway import numbers
from chipmcp_tools.gateway.broker import Broker, Presence
from chipmcp_tools.gateway.caller import Caller, Json
from chipmcp_tools.gateway.failures import Unreachable
from chipmcp_tools.gateway.names import Names, guest_prefix, portable, prefix_in, prefixes
from chipmcp_tools.gateway.options import MOST_TOOLS
from chipmcp_tools.gateway.targets import is_broker
from chipmcp_tools.gateway.upstream import AFFECTED, Upstream
from chipmcp_tools.registry import Board

log = logging.getLogger("chipmcp")

STRAGGLER_SECONDS = 1
STARTUP_SECONDS = 10
IDLE_SECONDS = 600  # longer than a board waits for the answer to a question
MOST_IDLE = 100  # guests that stay connected all the same
ABSENT_SECONDS = 24 * 3600  # for which a guest that has gone is still named as offline
TIDY_SECONDS = 5


class Fleet:
    """Connects to a board on first use. With `follow`, tells subscribers of every change."""

    tasks: TaskGroup

    def __init__(
        self, boards: Sequence[Board], timeout: float, *, follow: bool, most_tools: int = MOST_TOOLS
    ) -> None:
        self.timeout, self._follow, self._most_tools = timeout, follow, most_tools
        self._listeners: list[Callable[[ServerEvent], None]] = []
        self._started: dict[Upstream, anyio.CancelScope] = {}
        self._settled = asyncio.Event()
        self._is_large = self._has_said_so = self._is_discovering = self._is_eager = False
        self._guests: dict[tuple[Broker, str], Upstream] = {}
        self._left_at: dict[tuple[Broker, str], float] = {}
        self.brokers = [Broker(each, timeout, self._moved) for each in boards if is_broker(each)]
        is_alone = len(boards) == 1 and not self.brokers
        shown = [""] if is_alone else prefixes(board.name for board in boards)
        self.upstreams = {
            prefix: self._upstream(board, prefix)
            for prefix, board in zip(shown, boards)
            if not is_broker(board)
        }

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator["Fleet"]:
        # Names are looked up in threads, and those of absent boards must not use them all up.
        threads = ThreadPoolExecutor(4 * len(self.upstreams) + 32 * len(self.brokers) + 4)
        asyncio.get_running_loop().set_default_executor(threads)
        try:
            async with anyio.create_task_group() as self.tasks:
                yield self
                self.tasks.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            raise group.exceptions[0] from None

    @property
    def is_large(self) -> bool:
        """Once large, always large, so that clients' listings do not swing with a board or two."""
        if not self._is_large and "" not in self.upstreams:
            counts = (max(upstream.tool_count, 1) for upstream in self.upstreams.values())
            self._is_large = sum(counts) > self._most_tools
        return self._is_large

    def connect_all(self) -> None:
        if not self._is_eager:
            self._is_eager = True
            for upstream in self.upstreams.values():
                if not upstream.is_guest:
                    self._start(upstream)
            self.tasks.start_soon(self._settle)

    async def settled(self) -> None:
        """Wait until the boards that are there at the start have joined."""
        self.connect_all()
        await self._settled.wait()

    async def outages(self) -> list[str]:
        """Wait for every first attempt, and say what could not be reached."""
        await self.settled()
        for upstream in list(self._started):
            await upstream.tried.wait()
        return [each.outage for each in (*self.brokers, *self._started) if each.problem]

    async def discover(self) -> None:
        """Wait until each broker has said who is there, or has failed to."""
        if self.brokers and not self._is_discovering:
            self._is_discovering = True
            self.tasks.start_soon(self._tidy)
            for broker in self.brokers:
                self.tasks.start_soon(broker.run)
        for broker in self.brokers:
            await broker.tried.wait()

    async def look_for(self, params: Json) -> None:
        """Call it before asking for a request's owner, who may be a guest."""
        if prefix_in(_subject(params)) not in self.upstreams:
            await self.discover()

    def listing(self, kind: str) -> list[Json]:
        return [entry for each in self._listed().values() for entry in each.listings[kind]]

    def instructions(self) -> str | None:
        sayers, listed = defaultdict(list), self._listed()
        for prefix, upstream in listed.items():
            if upstream.instructions:
                sayers[upstream.instructions].append(prefix)
        if "" in listed:
            return next(iter(sayers), None)
        boards = ", ".join(listed) or "none yet"
        lines = [f"Names start with BOARD_ and URIs with BOARD+. Boards: {boards}."]
        return "\n\n".join(lines + [f"{', '.join(who)}: {text}" for text, who in sayers.items()])

    def known(self, name_or_uri: str) -> Upstream | None:
        return self.upstreams.get("") or self.upstreams.get(prefix_in(name_or_uri))

    def owner(self, name_or_uri: str) -> Upstream:
        if not (upstream := self.known(name_or_uri)):
            if down := [broker.outage for broker in self.brokers if broker.problem]:
                raise Unreachable(f"{'; '.join(down)}. Nothing was sent.")
            some = ", ".join(itertools.islice(self.upstreams, 30)) or "none is there yet"
            raise MCPError(
                INVALID_PARAMS,
                f"{name_or_uri} names no board. Start a name with BOARD_ and a URI with BOARD+, "
                f"where BOARD is one of: {some}{' and more' * (len(self.upstreams) > 30)}",
                {"uri": name_or_uri} if ":" in name_or_uri else None,
            )
        self._start(upstream)
        return upstream

    def owner_of(self, params: Json) -> Upstream:
        return self.owner(_subject(params))

    async def entry(self, kind: str, name: str) -> Json:
        """The listed tool or prompt that a name stands for."""
        await self.look_for({"name": name})
        upstream = self.owner(name)
        inner = await self._inner_name(upstream, kind, name)
        listed = upstream.listings[kind]
        return next(one for one in listed if upstream.names.inner_name(kind, one["name"]) == inner)

    async def request(self, method: str, caller: Caller, params: Json) -> Json:
        """Send a call, a read, a prompt, a completion or a task's request on to its board."""
        await self.look_for(params)
        upstream = self.owner_of(params)
        if method == "tools/call":
            schema = (await self.entry("tools", params["name"]))["inputSchema"]
            if refusal := numbers.refusal(params.get("arguments", {}), schema):
                return {"content": [{"type": "text", "text": refusal}], "isError": True}
        subject = dict(params.get("ref", params))
        if "name" in subject:
            kind = "tools" if method == "tools/call" else "prompts"
            subject["name"] = await self._inner_name(upstream, kind, subject["name"])
        else:
            key = "taskId" if "taskId" in subject else "uri"
            subject[key] = upstream.names.inner_uri(subject[key])
        inner = params | {"ref": subject} if "ref" in params else subject
        return upstream.names.result(await upstream.request(method, inner, caller))

    def watching(self, uri: str) -> AbstractAsyncContextManager[None]:
        upstream = self.owner(uri)
        return upstream.watching(upstream.names.inner_uri(uri))

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        """With `publish`, this makes a fleet one of the SDK's subscription buses."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    async def publish(self, event: ServerEvent) -> None:
        self._publish(event)

    def _publish(self, event: ServerEvent) -> None:
        events = [event]
        if not isinstance(event, ResourceUpdated) and self.is_large:  # its listings never change
            events, self._has_said_so = [] if self._has_said_so else list(AFFECTED), True
        for listener, each in itertools.product(self._listeners, events):
            listener(each)

    def _listed(self) -> dict[str, Upstream]:
        everyone = self.upstreams.items()
        return {prefix: each for prefix, each in everyone if each.presence or not each.is_guest}

    def _upstream(self, board: Board, prefix: str) -> Upstream:
        publish = self._publish if self._follow else None
        return Upstream(board, Names(prefix), self.timeout, publish, self.discover)

    def _moved(self, broker: Broker, server_id: str, presence: Presence | None) -> None:
        """A board has come to a broker, or has left it."""
        key = broker, server_id
        upstream = self._guests.get(key) or (presence and self._admit(presence))
        if not upstream:
            return
        self._guests[key] = upstream
        upstream.note_presence(presence)
        if presence:
            self._left_at.pop(key, None)
            if self._is_eager and broker.tried.is_set() and not self.is_large:
                self._start(upstream)
        else:
            self._left_at[key] = anyio.current_time()
        if upstream.is_guest and (upstream.listings["tools"] or self.is_large):
            for event in AFFECTED:
                self._publish(event)

    def _admit(self, presence: Presence) -> Upstream | None:
        """A guest is named by its id. Where that could be another's, its broker's name leads."""
        broker, server_id = presence.broker.entry, presence.address.server_id
        namesake = self.upstreams.get(prefix := guest_prefix(server_id))
        chip = namesake and namesake.board.unique_id
        if chip and chip == presence.said.meta.chip:
            return namesake
        if namesake or len(self.brokers) > 1:
            prefix = guest_prefix(f"{prefixes([broker.name])[0]}-{server_id}")
        if prefix in self.upstreams:
            log.warning("a board on %s is left out, as the name %s is taken", broker.name, prefix)
            return None
        self.upstreams[prefix] = self._upstream(Board(prefix, url=broker.url), prefix)
        return self.upstreams[prefix]

    async def _tidy(self) -> None:
        """Hang up on guests that nobody needs, and in the end forget those that have gone."""
        while True:
            await anyio.sleep(TIDY_SECONDS)
            now = anyio.current_time()
            idle = [each for each in self._started if each.is_guest and not each.is_in_use]
            for place, guest in enumerate(sorted(idle, key=lambda each: -each.wanted_at)):
                patience = IDLE_SECONDS if place < MOST_IDLE else TIDY_SECONDS
                if now - guest.wanted_at > patience and (self.is_large or not guest.presence):
                    self._started.pop(guest).cancel()
                    guest.rest()
            for key in [key for key, then in self._left_at.items() if now - then > ABSENT_SECONDS]:
                if (guest := self._guests[key]).is_guest and guest not in self._started:
                    del self._left_at[key], self._guests[key], self.upstreams[guest.names.prefix]

    async def _inner_name(self, upstream: Upstream, kind: str, name: str) -> str:
        if inner := upstream.names.inner_name(kind, name):
            return inner
        link = await upstream.connected()
        if not upstream.names.inner_name(kind, name):
            await upstream.relist(link, kind)  # it may be newer than the news of it
        if inner := upstream.names.inner_name(kind, name):
            return inner
        listed = [entry["name"] for entry in upstream.listings[kind]]
        near = [known for known in listed if known.endswith(portable(name))]
        near = near or difflib.get_close_matches(name, listed, 1)
        hint = f". Did you mean {near[0]}?" if near else ""
        raise MCPError(INVALID_PARAMS, f"Unknown {kind.removesuffix('s')}: {name}{hint}")

    def _start(self, upstream: Upstream) -> None:
        async def run(scope: anyio.CancelScope) -> None:
            with scope:
                await upstream.run()

        upstream.wanted_at = anyio.current_time()
        if upstream not in self._started:
            self._started[upstream] = scope = anyio.CancelScope()
            self.tasks.start_soon(run, scope)

    async def _connect_guests(self) -> None:
        await self.discover()
        for guest in () if self.is_large else self._guests.values():
            self._start(guest)

    async def _settle(self) -> None:
        """Once boards stop arriving, a silent address is not waited for. It can join later."""
        everyone = self._started
        self.tasks.start_soon(self._connect_guests)  # which goes on if a broker takes longer
        with anyio.move_on_after(STARTUP_SECONDS):
            await self._connect_guests()
            joined, since = 0, anyio.current_time()
            while late := [one.board for one in everyone if not one.tried.is_set()]:
                if (online := sum(bool(one.link) for one in everyone)) != joined:
                    joined, since = online, anyio.current_time()
                is_quiet = joined and anyio.current_time() - since > STRAGGLER_SECONDS
                if is_quiet and all(board.url for board in late):
                    break
                await anyio.sleep(0.02)
        self._settled.set()


def _subject(params: Json) -> str:
    subject = params.get("ref", params)
    return subject.get("name") or subject.get("uri") or subject.get("taskId", "")
