"""The official SDK's client against the firmware."""

import asyncio
import json

import pytest
from mcp import Client, types

from support.wire import eventually


async def elicit(context, params):
    return types.ElicitResult(action="accept", content={"confirm": True})


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_it_drives_the_pins(board, mode, version):
    async def drive():
        url = f"http://127.0.0.1:{board.port}/mcp"
        async with Client(url, mode=mode, elicitation_callback=elicit) as client:
            assert client.protocol_version == version
            assert "self_screen_set_hsv" in [t.name for t in (await client.list_tools()).tools]
            await client.call_tool("self_screen_set_hsv", {"HSV": [180, 50, 80]})
            await client.call_tool("self_screen_set_brightness", {"brightness": 25})
            refused = await client.call_tool("self_screen_set_brightness", {"brightness": 101})
            assert refused.is_error
            status = await client.call_tool("self_get_device_status")
            assert status.structured_content["screen"]["brightness"] == 25
            resource = await client.read_resource("device://status")
            assert json.loads(resource.contents[0].text)["hsv"] == [180, 50, 80]
            prompt = await client.get_prompt("status.summary", {"device": "screen"})
            assert "25" in prompt.messages[0].content.text
            assert not (await client.call_tool("self_server_elicitation_request")).is_error

    asyncio.run(drive())
    eventually(lambda: board.colours(5) == [[102, 204, 204]])
    assert board.duty(4) == pytest.approx(0.25, abs=1e-3)
