"""Steps for resources, the prompt and completion. Only the board's own are read."""

from chipmcp_tools.e2e.device import STATUS, Device
from chipmcp_tools.e2e.verdicts import Failed, Flawed, expect, expect_among, require
from chipmcp_tools.e2e.wire import Json

SYSTEM = "device://system"
SENSORS = "device://sensors/{id}"
PROMPT = "status.summary"


async def resources(device: Device) -> None:
    listed = await device.bare.listing("resources/list", "resources")
    expect_among("resources/list", [entry["uri"] for entry in listed], STATUS, SYSTEM)
    for uri in (STATUS, SYSTEM):
        require(await device.bare.read(uri), f"{uri} is empty")


async def sensors(device: Device) -> None:
    listed = await device.bare.listing("resources/templates/list", "resourceTemplates")
    expect_among("the templates", [entry["uriTemplate"] for entry in listed], SENSORS)
    await device.bare.error(-32002, "resources/read", uri=SENSORS.format(id="no-such-sensor"))
    await _reading(device, "heap")
    try:  # these depend on the chip and on its radio
        await _reading(device, "temperature")
        await _reading(device, "rssi")
    except Failed as failure:
        raise Flawed(failure) from None


async def prompt(device: Device) -> None:
    listed = await device.bare.listing("prompts/list", "prompts")
    expect_among("prompts/list", [entry["name"] for entry in listed], PROMPT)
    messages = (await device.bare.result("prompts/get", name=PROMPT))["messages"]
    expect("the list of roles", [message["role"] for message in messages], ["user"])
    require(messages[0]["content"]["text"], "the prompt is empty")
    if device.found:
        result = await device.bare.result(
            "prompts/get", name=PROMPT, arguments={"device": "screen"}
        )
        theme = (await device.settings())["theme"]
        require(theme in result["messages"][0]["content"]["text"], "the prompt lacks the state")


async def completion(device: Device) -> None:
    async def values(ref: Json, name: str, value: str) -> list[str]:
        argument = {"name": name, "value": value}
        result = await device.bare.result("completion/complete", ref=ref, argument=argument)
        return result["completion"]["values"]

    summary = {"type": "ref/prompt", "name": PROMPT}
    if device.found:
        expect("the completion of theme=d", await values(summary, "theme", "d"), ["dark"])
        expect("the completion of device=s", await values(summary, "device", "s"), ["screen"])
    ids = await values({"type": "ref/resource", "uri": SENSORS}, "id", "")
    expect_among("the completions of id", ids, "temperature", "rssi", "heap")


async def _reading(device: Device, sensor: str) -> None:
    reading = await device.bare.read(uri := SENSORS.format(id=sensor))
    expect_among(uri, reading, "uri", "value", "unit")
    require(type(reading["value"]) in (int, float), f"the value of {uri} is not a number")
