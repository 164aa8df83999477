"""Short ways to drive parts, and to time their pins."""

from pathlib import Path

from support.wire import text_of

EIGHT = (Path(__file__).parents[1] / "firmware/parts/eight.toml").read_text()
SENSORS = "device://sensors/"
YES = {"action": "accept", "content": {"confirm": True}}


def accepted(wire, tool, **arguments):
    result = wire.call(tool, **arguments)
    assert not result.get("isError"), result
    return result["structuredContent"]


def refused(wire, tool, **arguments):
    result = wire.call(tool, **arguments)
    assert result.get("isError"), result
    return text_of(result)


def pulses(sim, pin):
    """The length in seconds of each high pulse that has ended."""
    edges = sim.events("pin", pin=pin)
    return [end["t"] - start["t"] for start, end in zip(edges, edges[1:]) if start["level"] == 1]
