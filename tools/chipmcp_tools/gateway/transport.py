"""Opens the SDK's message streams to a board: over HTTP, a serial port, or a command's pipes."""

import functools
import ssl
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import anyio
import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from chipmcp_tools import finding
from chipmcp_tools.gateway.failures import Refused
from chipmcp_tools.registry import Board

Streams = tuple[Any, Any]

CONNECT_SECONDS = 3
QUIET_STREAM_SECONDS = 45  # three missed heartbeats
REFUSALS = (401, 403, 413, 429, 431, 503)


def open_streams(board: Board) -> AbstractAsyncContextManager[Streams]:
    if board.url:
        return _http(board, board.url)
    if board.port:
        from chipmcp_tools.serial_link import serial_link

        return _until_eof(serial_link(board.port))
    program, *arguments = board.command or []
    command = StdioServerParameters(
        command=program, args=arguments, env=board.env, cwd=board.folder
    )
    return _until_eof(stdio_client(command))


def http_client(board: Board) -> httpx2.AsyncClient:
    connections = httpx2.AsyncHTTPTransport(
        verify=trusting(board.certificate),
        limits=httpx2.Limits(max_keepalive_connections=3, keepalive_expiry=60),
        # Boards have no IPv6 address, and mDNS takes seconds to give up on finding one.
        local_address="0.0.0.0" if httpx2.URL(board.url or "").host.endswith(".local") else None,
    )
    return httpx2.AsyncClient(
        transport=finding.guarded(board, connections),
        headers={b"Authorization": f"Bearer {board.token}".encode()} if board.token else None,
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        trust_env=False,  # a proxy cannot reach the LAN, and must not see the token
    )


@functools.cache
def trusting(certificate: str | None) -> ssl.SSLContext:
    """Trusts the given certificate alone, or else the system's. It is large, so it is shared."""
    if not certificate:
        return httpx2.create_ssl_context()
    context = ssl.create_default_context(cadata=certificate)
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


@asynccontextmanager
async def _http(board: Board, url: str) -> AsyncIterator[Streams]:
    async def limit_silence(request: httpx2.Request) -> None:
        # A board that loses power leaves its stream open at our end.
        if request.headers.get("Mcp-Method") == "subscriptions/listen":
            request.extensions["timeout"]["read"] = QUIET_STREAM_SECONDS

    async def name_refusal(response: httpx2.Response) -> None:
        if response.status_code not in REFUSALS:
            return
        await response.aread()
        match _json_in(response):
            case {"id": int() | str(), "error": _} if response.status_code != 401:
                return  # an answer to the request, which the SDK passes on
            case {"error": {"message": str(cause)}}:
                raise Refused(response.status_code, bool(board.token), cause)
        raise Refused(response.status_code, bool(board.token))

    client = http_client(board)
    client.event_hooks = {"request": [limit_silence], "response": [name_refusal]}
    async with (
        client,
        streamable_http_client(url, http_client=client, keep_open_on_network_error=True) as streams,
    ):
        yield streams


def _json_in(response: httpx2.Response) -> object:
    try:
        return response.json()
    except ValueError:
        return None


@asynccontextmanager
async def _until_eof(opening: AbstractAsyncContextManager[Streams]) -> AsyncIterator[Streams]:
    """Raise EOFError when the other end goes, which the SDK notices only at the next request."""
    async with opening as (read, write), anyio.create_task_group() as tasks:
        forward, forwarded = anyio.create_memory_object_stream[Any]()

        async def pump() -> None:
            with forward:
                async for message in read:
                    try:
                        await forward.send(message)
                    except anyio.BrokenResourceError:
                        return
            raise EOFError

        tasks.start_soon(pump)
        yield forwarded, write
        tasks.cancel_scope.cancel()
