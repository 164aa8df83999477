"""A DHT11 or DHT22 thermometer and hygrometer."""

import _thread
import asyncio
import time

import dht
from machine import Pin
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ON_COMPUTER = const(False)


def connect(pin: int, model: int) -> "Any":
    sensor = (dht.DHT11 if model == 11 else dht.DHT22)(Pin(pin, Pin.IN, Pin.PULL_UP))
    last: "Any" = None  # when it was asked

    def measure(outcome: "list[Any]") -> None:
        try:
            outcome[0] = sensor.measure()
        except Exception as error:
            outcome[0] = error

    async def sample() -> "Any":
        nonlocal last
        age = -1 if last is None else time.ticks_diff(time.ticks_ms(), last)
        # It answers with what it measured at the last request, so after a long pause it is asked
        # twice. Between requests it needs two seconds of rest.
        for rest in (2000 - age,) if 0 <= age < 15000 else (0, 2000):
            await asyncio.sleep(max(0, rest) / 1000)
            last, outcome = time.ticks_ms(), [False]
            _thread.start_new_thread(measure, (outcome,))  # the driver sleeps for 270 ms
            while outcome[0] is False:
                await asyncio.sleep(0.05)
            if outcome[0]:
                raise outcome[0]  # pyright: ignore[reportGeneralTypeIssues]
        if not 0 < sensor.humidity() <= 100:  # all zeros pass the checksum
            raise ValueError("impossible humidity: is the model right?")
        return {"value": round(sensor.temperature(), 1), "humidity": round(sensor.humidity(), 1)}

    return sample


if _ON_COMPUTER:

    def describe(part: "Any") -> None:
        part.pin("pin", "output")
        span = "0 to 50" if part.choice("model", 22, (11, 22)) == 11 else "-40 to 80"
        reads = "the humidity at {id} in %, and as value its temperature, " + span
        part.sensor(reads, "°C", threshold=0.5, interval="10s")
