"""A local stdio server on the official SDK that speaks only the `initialize` revisions."""

import os

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server

asked = []
subscribed = set()


async def list_tools(ctx, params):
    names = ["ask", "touch", "crash", "environment"]
    page = int(params.cursor or 0)
    return types.ListToolsResult(
        tools=[types.Tool(name=names[page], input_schema={"type": "object"})],
        next_cursor=str(page + 1) if page + 1 < len(names) else None,
    )


async def call_tool(ctx, params):
    text = os.environ.get("NOTES_KEY", "")
    if params.name == "ask":
        asked.append(1)
        form = {"type": "object", "properties": {"sure": {"type": "boolean"}}}
        answer = await ctx.session.elicit("Sure?", form, related_request_id=ctx.request_id)
        await ctx.session.report_progress(1, 1)
        text = f"{answer.action} {len(asked)}"
    elif params.name == "touch":
        for uri in subscribed:
            await ctx.session.send_resource_updated(uri)
    elif params.name == "crash":
        os._exit(1)
    return types.CallToolResult(content=[types.TextContent(text=text)])


async def list_resources(ctx, params):
    return types.ListResourcesResult(resources=[types.Resource(name="today", uri="notes://today")])


async def subscribe(ctx, params):
    subscribed.add(params.uri)
    return types.EmptyResult()


async def main():
    server = Server(
        "notes",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_subscribe_resource=subscribe,
    )
    async with stdio_server() as (read, write):
        await serve_loop(server, read, write, lifespan_state={})


anyio.run(main)
