"""The example, driven by the official client."""

import asyncio
import json
from pathlib import Path

import pytest
from mcp import Client, types

from support.parts import SENSORS, pulses
from support.sim import simulator

EXAMPLE = Path(__file__).parents[3] / "examples/plant_watering/device.toml"
PUMP = 26


@pytest.fixture
def sim(tmp_path):
    with simulator(tmp_path, EXAMPLE.read_text(), before=["set soil 2.4"]) as sim:
        yield sim


def drive(sim, mode, steps):
    """Run steps(call, client) for a user who always says yes. Returns what they were asked."""
    questions = []

    async def elicit(context, params):
        assert sim.level(PUMP) == 0
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={"confirm": True})

    async def session():
        async with Client(sim.url, mode=mode, elicitation_callback=elicit) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            await steps(call, client)

    asyncio.run(session())
    return questions


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_dry_soil_gets_one_measured_dose(sim, mode):
    async def steps(call, client):
        assert (await call("soil_read"))["value"] == 25
        assert (await call("tank_empty_read"))["value"] is False
        assert (await client.call_tool("pump_set", {"on": True, "seconds": 31})).is_error
        assert (await call("pump_set", on=True, seconds=2))["value"] is True
        assert (await client.call_tool("lamp_set", {"percent": 50})).is_error
        sim.until(lambda: pulses(sim, PUMP))
        sim.control("set soil 1.6")
        soil = await client.read_resource(SENSORS + "soil")
        assert json.loads(soil.contents[0].text)["value"] == 75
        assert (await call("lamp_set", percent=50))["value"] == 50
        log = json.loads((await client.read_resource("device://log")).contents[0].text)
        assert [entry["result"] for entry in log if "pump" in entry["action"]][1:] == [
            "ok",
            "time is up",
        ]

    (question,) = drive(sim, mode, steps)
    assert "Waters the basil" in question and "seconds: 2" in question
    (dose,) = pulses(sim, PUMP)
    assert 1.9 < dose < 2.5


def test_the_pump_does_not_run_dry(sim):
    drive(sim, "auto", lambda call, client: call("pump_set", on=True))
    sim.control("hold tank_empty")
    (run,) = sim.until(lambda: pulses(sim, PUMP))
    assert run < 20
    assert not drive(sim, "auto", lambda call, client: call("pump_set", on=True))
    assert sim.level(PUMP) == 0


def test_a_pump_that_is_forgotten_stops_after_30_s(sim):
    drive(sim, "auto", lambda call, client: call("pump_set", on=True))
    (run,) = sim.until(lambda: pulses(sim, PUMP), seconds=60)
    assert 29.9 < run < 30.5
