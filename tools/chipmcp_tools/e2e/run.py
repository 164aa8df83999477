"""Runs the steps in order, prints a line for each, and puts the settings back whatever happens."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial

import httpx2
from rich.console import Console
from rich.text import Text

from chipmcp_tools.e2e import protocol_steps, resource_steps, stream_steps, tool_steps
from chipmcp_tools.e2e.device import Device
from chipmcp_tools.e2e.verdicts import BAD_REPLY, Failed, Flawed, Skipped
from chipmcp_tools.e2e.wire import Wire, request
from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway.failures import Refused, explain, harmless
from chipmcp_tools.gateway.targets import address_of
from chipmcp_tools.gateway.transport import http_client
from chipmcp_tools.registry import Board

Step = Callable[[Device], Awaitable[str | None]]

REPLY_SECONDS = 10
STEP_SECONDS = 45
COLOURS = {"ok": "green", "skip": "dim", "warn": "yellow", "FAIL": "bold red"}
STEPS: dict[str, Step] = {
    "bare request": protocol_steps.bare_request,
    "token": protocol_steps.token,
    "handshake and session": protocol_steps.handshake,
    "revision 2026-07-28": protocol_steps.stateless_revision,
    "wire format": protocol_steps.wire_format,
    "tool get_device_status": tool_steps.status,
    "tools/list": tool_steps.listing,
    "tool set_volume": tool_steps.volume,
    "tool set_brightness": tool_steps.brightness,
    "tool set_theme": tool_steps.theme,
    "tool set_hsv": tool_steps.hsv,
    "tool set_rgb": tool_steps.rgb,
    "bad arguments": tool_steps.bad_arguments,
    "resources": resource_steps.resources,
    "sensor template": resource_steps.sensors,
    "prompts": resource_steps.prompt,
    "completion": resource_steps.completion,
    "tasks: list, get, result": tool_steps.task_result,
    "tasks: cancel": tool_steps.task_cancel,
    "batches": protocol_steps.batches,
    "error data": protocol_steps.error_data,
    "stream and priming event": stream_steps.stream_first,
    "tool touch_status and both notifications": stream_steps.notifications,
    "subscription to a real change": stream_steps.change_notifies,
    "unsubscribe": stream_steps.unsubscribe,
    **{
        f"tool {tool.rpartition('.')[2]}": partial(stream_steps.question, method)
        for method, (tool, _) in stream_steps.QUESTIONS.items()
    },
    "reconnection with replay": stream_steps.replay,
    "SSE-only endpoint": stream_steps.sse_only,
    "heartbeat": stream_steps.heartbeat,
}


class Check:
    def __init__(self, board: Board, strict: bool, transcript: Callable[[str], None]) -> None:
        self._board, self._strict, self._transcript = board, strict, transcript
        self._console = Console(highlight=False, soft_wrap=True)
        self._counts: Counter[str] = Counter()

    async def run(self, paths: list[str]) -> bool:
        """Check the board at the first of these paths that it has. True if nothing failed."""
        async with http_client(self._board) as http:
            http.base_url = httpx2.URL(self._board.url or "").join("/")
            http.timeout = httpx2.Timeout(REPLY_SECONDS)
            device = Device(await self._reach(http, paths))
            try:
                for title, step in STEPS.items():
                    if not await self._step(title, step, device):
                        break
            finally:
                last = asyncio.create_task(self._step("settings restored", Device.restore, device))
                try:
                    await asyncio.shield(last)
                finally:
                    await last  # even if this is when Ctrl-C comes
        tally = "{ok} passed, {FAIL} failed, {warn} with warnings, {skip} skipped"
        self._console.print(tally.format_map(self._counts))
        return not self._counts["FAIL"]

    async def _reach(self, http: httpx2.AsyncClient, paths: list[str]) -> Wire:
        where = address_of(self._board)
        for path in paths:
            wire = Wire(http, path, lambda line: self._transcript(self._printable(line)))
            try:
                status = (await wire.send("POST", request("ping"))).status_code
            except httpx2.HTTPError as error:
                raise UserError(f"cannot reach {where}: {explain(error)}") from None
            if status == 401:
                raise UserError(f"cannot use {where}: {Refused(status, bool(self._board.token))}")
            if status != 404:
                return wire
        raise UserError(f"{where} is not found (404). Give the board's path as ENDPOINT.")

    async def _step(self, title: str, step: Step, device: Device) -> bool:
        """Return False when the board has gone, so that the other steps need not time out."""
        verdict, is_there = "FAIL", True
        try:
            async with asyncio.timeout(STEP_SECONDS):
                detail, verdict = await step(device), "ok"
        except Skipped as reason:
            detail, verdict = str(reason), "skip"
        except Flawed as flaw:
            detail, verdict = str(flaw), "FAIL" if self._strict else "warn"
        except Failed as failure:
            detail = str(failure)
        except BAD_REPLY as error:
            detail = f"a reply has the wrong shape ({type(error).__name__}: {error})"
        except (httpx2.HTTPError, TimeoutError) as error:
            detail, is_there = explain(error), await self._answers(device)
        self._counts[verdict] += 1
        line = self._printable(f"{title}: {detail}" if detail else title)
        self._transcript(f"= {verdict} {line}")
        self._console.print(Text.assemble((f"{verdict:5}", COLOURS[verdict]), line))
        return is_there

    async def _answers(self, device: Device) -> bool:
        try:
            await device.bare.send("POST", request("ping"))
        except httpx2.HTTPError:
            return False
        return True

    def _printable(self, text: str) -> str:
        text = text.replace(self._board.token, "[token]") if self._board.token else text
        return harmless(text).replace("\n", " ")
