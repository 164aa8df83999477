"""Lists, calls, reads and watches for a person at the command line, or for a script."""

import asyncio
import base64
import functools
import json
import sys
import textwrap
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TextIO

from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import ResourceUpdated
from rich.console import Console
from rich.text import Text

from chipmcp_tools.errors import UserError
from chipmcp_tools.gateway import arguments
from chipmcp_tools.gateway.caller import Caller, Json
from chipmcp_tools.gateway.directory import Directory
from chipmcp_tools.gateway.failures import Unreachable, harmless
from chipmcp_tools.gateway.questions import answering


def run(fleet: Directory, job: Callable[[Directory], Awaitable[bool]]) -> bool:
    """Do one job with the fleet. True means that all went well."""

    async def main() -> bool:
        async with fleet.running():
            return await job(fleet)

    try:
        return asyncio.run(main())
    except MCPError as error:
        raise UserError(harmless(error.message)) from None


async def tools(as_json: bool, fleet: Directory) -> bool:
    outages = await fleet.outages()
    if as_json:
        print(json.dumps(fleet.listing("tools")))
    else:
        console = Console(highlight=False)
        for tool in fleet.listing("tools"):
            console.print(Text(tool["name"], "bold"), soft_wrap=True)
            for line in (tool.get("description"), *arguments.describe(tool["inputSchema"])):
                if line:
                    print(textwrap.indent(harmless(line), "    "))
    if fleet.is_large:
        _note(f"chipmcp: these stand for {len(fleet.upstreams)} boards. See --most-tools.")
    for outage in outages:
        _note(f"chipmcp: {outage}")
    return not outages


async def call(name: str, pairs: Sequence[str], as_json: bool, yes: bool, fleet: Directory) -> bool:
    tool = await fleet.entry("tools", name)
    params = {"name": tool["name"], "arguments": arguments.parse(pairs, tool["inputSchema"])}
    result = await _request(fleet, "tools/call", params, yes)
    failed = bool(result.get("isError"))
    if as_json:
        print(json.dumps(result))
    elif "structuredContent" in result and sys.stdout.isatty():
        Console().print_json(data=result["structuredContent"], sort_keys=True)
    else:
        for block in result["content"]:
            _show(block, sys.stderr if failed else sys.stdout)
        if not result["content"] and "structuredContent" in result:
            print(json.dumps(result["structuredContent"]))
    return not failed


async def read(uri: str, as_json: bool, fleet: Directory) -> bool:
    result = await _request(fleet, "resources/read", {"uri": uri})
    if as_json:
        print(json.dumps(result))
        return True
    for content in result["contents"]:
        if sys.stdout.isatty():
            _show(content, sys.stdout)
        elif "blob" in content:
            sys.stdout.buffer.write(base64.b64decode(content["blob"]))
        else:
            sys.stdout.buffer.write(content["text"].removesuffix("\n").encode() + b"\n")
    return True


async def watch(uri: str, as_json: bool, count: int | None, fleet: Directory) -> bool:
    await fleet.look_for({"uri": uri})
    await fleet.owner(uri).connected()
    changed = asyncio.Event()
    fleet.subscribe(lambda event: changed.set() if isinstance(event, ResourceUpdated) else None)
    shown, last = 0, None
    async with fleet.watching(uri):
        while True:
            changed.clear()
            try:
                result = await _request(fleet, "resources/read", {"uri": uri})
            except MCPError as error:
                if not shown:
                    raise
                if not isinstance(error, Unreachable):  # an outage is logged as it begins
                    _note(f"chipmcp: {error.message}")
                result = last
            if result and result != last:
                _show_change(result, as_json)
                shown, last = shown + 1, result
            if shown == count:
                return True
            await changed.wait()


async def _request(fleet: Directory, method: str, params: Json, yes: bool = False) -> Json:
    caller = Caller(progress=_progress, log=_log, log_level="info")
    if yes or sys.stdin.isatty():
        caller.capabilities = {"elicitation": {"form": {}}}
        caller.ask = functools.partial(_ask, yes)
    params = await fleet.resolved(method, params)
    result = await answering(functools.partial(fleet.request, method), caller, params)
    bookkeeping = ("_meta", "resultType", "ttlMs", "cacheScope")
    return {key: value for key, value in result.items() if key not in bookkeeping}


async def _ask(yes: bool, question: Json) -> Json:
    params = question["params"]
    _note(params.get("message", ""))
    schema = params.get("requestedSchema", {})
    content = arguments.agree(schema) if yes else arguments.prompt(schema)
    return {"action": "decline"} if content is None else {"action": "accept", "content": content}


async def _progress(progress: float, total: float | None, message: str | None) -> None:
    amount = f"{progress / total:.0%}" if total else f"{progress:g}"
    _note(f"[{amount}] {message or ''}".rstrip())


async def _log(params: Json) -> None:
    _note(f"{params['level']}: {params.get('data')}")


def _show_change(result: Json, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result), flush=True)
        return
    for content in result["contents"]:
        print(time.strftime("%H:%M:%S"), end=" ")
        _show(content, sys.stdout)


def _show(block: Json, file: TextIO) -> None:
    block = block.get("resource", block)
    if "text" in block:
        text = block["text"]
    elif data := block.get("data") or block.get("blob"):
        size = len(base64.b64decode(data))
        text = f"[{block.get('mimeType', 'binary')}, {size} bytes; --json gives the data]"
    else:
        text = block.get("uri", "")
    print(harmless(text), file=file, flush=True)


def _note(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)
