"""Asks the sensor on a thread, because MicroPython's driver sleeps for 270 ms."""

import asyncio
import time

import dht
from machine import Pin
from micropython import const

from chipmcp import base
from firmware.parts.sensor import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from firmware.parts.part import Reading
    from firmware.parts.sensor import Sample

_REST_MS = const(2000)  # which the sensor needs between requests
_STALE_MS = const(15000)


def connect(pin: int, model: int, low: int, high: int) -> "Sample":
    sensor = (dht.DHT11 if model == 11 else dht.DHT22)(Pin(pin, Pin.IN, Pin.PULL_UP))
    # All zeros pass the checksum, and a DHT22 that is read as a DHT11 gives up to 3.
    driest = 4 if model == 11 else 0.05
    last = None  # when it was last asked

    async def ask() -> None:
        nonlocal last
        try:
            await base.threads.run(sensor.measure)
        finally:
            last = time.ticks_ms()

    async def sample() -> "Reading":
        age = _STALE_MS if last is None else time.ticks_diff(time.ticks_ms(), last)
        if not 0 <= age < _STALE_MS:  # it answers with what it measured at the request before
            await ask()
            age = 0
        await asyncio.sleep_ms(max(0, _REST_MS - age))
        await ask()
        tenths = round(sensor.temperature() * 10)
        if tenths < -0x4000:  # a clone's two's complement, which was read as a sign and a size
            tenths = -0x8000 - tenths
        if model == 11 and sensor.buf[3] & 0x80:  # a minus sign, which MicroPython's driver ignores
            raise ValueError("it is below 0 °C")
        humidity = within(round(sensor.humidity(), 1), driest, 100)
        return {"value": within(tenths / 10, low, high), "humidity": humidity}

    return sample
