"""Steps for the envelope: tokens, handshakes, batches and errors."""

import json
import re

from chipmcp_tools.e2e.device import CLIENT, GET_STATUS, Device, greeting, initialize
from chipmcp_tools.e2e.verdicts import Flawed, Skipped, expect, expect_among, require
from chipmcp_tools.e2e.wire import SESSION, Headers, notification, request

MODERN = "2026-07-28"
META = "io.modelcontextprotocol/"


async def bare_request(device: Device) -> None:
    for request_id in (7, "seven"):
        reply = await device.bare.exchange(request("ping") | {"id": request_id})
        expect("the result of ping", reply.get("result"), {})


async def token(device: Device) -> None:
    async def status(authorization: str | None) -> int:
        headers = {"Authorization": authorization}
        return (await device.bare.send("POST", request("ping"), headers)).status_code

    if (without := await status(None)) == 200:
        raise Skipped("the board is open: it needs no token")
    expect("the status without a token", without, 401)
    expect("the status with a wrong token", await status("Bearer not-the-token"), 401)


async def handshake(device: Device) -> str:
    wire = device.bare.another()
    result = await initialize(wire)
    expect_among("the capabilities", result["capabilities"], "tools", "resources", "prompts")
    await wire.result("ping")
    expect("the status of DELETE", (await wire.send("DELETE")).status_code, 200)
    expect("the status after DELETE", (await wire.send("POST", request("ping"))).status_code, 404)
    reply = await device.bare.exchange(greeting("1999-01-01"))
    offered = reply["result"]["protocolVersion"]
    require(offered >= "2024-11-05", "an unknown revision was accepted as it is")
    return "{name} {version}".format(**result["serverInfo"])


async def stateless_revision(device: Device) -> None:
    meta = {
        META + "protocolVersion": MODERN,
        META + "clientInfo": CLIENT,
        META + "clientCapabilities": {},
    }

    async def result(method: str, **params: str) -> dict:
        headers: Headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method}
        headers["Mcp-Name"] = params.get("name")
        reply = await device.bare.exchange(request(method, **params, _meta=meta), headers)
        expect(f"the result type of {method}", reply["result"]["resultType"], "complete")
        return reply["result"]

    expect_among("the revisions", (await result("server/discover"))["supportedVersions"], MODERN)
    require(not (await result("tools/call", name=GET_STATUS)).get("isError"), "the call failed")


async def wire_format(device: Device) -> None:
    response = await device.bare.send("POST", greeting())
    if not response.extensions.get("reason_phrase"):
        raise Flawed("the status line has no reason phrase")
    if SESSION.encode() not in dict(response.headers.raw):
        raise Flawed(f"the header is not spelt {SESSION}")
    if re.search(r"\s", re.sub(r'"(\\.|[^"\\])*"', "", response.text.strip())):
        raise Flawed("the JSON is not compact")


async def batches(device: Device) -> None:
    good, bad = request("ping"), request("no/such/method")
    news = notification("notifications/initialized")
    replies = (await device.bare.send("POST", [good, news, bad])).json()
    require(isinstance(replies, list), "a batch was not answered with an array")
    expect("the ids in the reply", sorted(one["id"] for one in replies), [good["id"], bad["id"]])
    by_id = {reply["id"]: reply for reply in replies}
    expect("the result of ping", by_id[good["id"]].get("result"), {})
    expect("the unknown method's code", by_id[bad["id"]]["error"]["code"], -32601)
    response = await device.bare.send("POST", [news, news])
    expect("the answer to notifications alone", [response.status_code, response.text], [202, ""])


async def error_data(device: Device) -> None:
    wire, absent = device.bare, "device://no-such-resource"
    data = await wire.error(-32601, "no/such/method")
    expect("data.method of -32601", data.get("method"), "no/such/method")
    data = await wire.error(-32602, "resources/read")
    expect("data.method of -32602", data.get("method"), "resources/read")
    expect("data.expected of -32602", data.get("expected"), "params.uri")
    data = await wire.error(-32002, "resources/read", uri=absent)
    expect("data.uri of -32002", data.get("uri"), absent)
    null_id = json.dumps(request("ping") | {"id": None}).encode()
    for body, code in ((b'{"a', -32700), (b"[]", -32600), (b"[1]", -32600), (null_id, -32600)):
        reply = (await wire.send("POST", body)).json()
        error = (reply[0] if isinstance(reply, list) else reply)["error"]
        expect(f"the code for {body.decode()}", error["code"], code)
        expect_among(f"the data of {code}", error.get("data") or {}, "reason")
