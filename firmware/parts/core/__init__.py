"""What every part does: it is read, and tells subscribers when its reading really changes."""

import asyncio

from chipmcp import ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from chipmcp import Server

    Reading = dict[str, Any]

STEP_MS = 50

parts: "dict[str, Part]" = {}


class Part:
    # An instance stores only what differs from these. Times are counted in steps of `watch`.
    unit = ""
    threshold = interval = min_interval = until_poll = quiet = 0
    reading: "Any" = None  # the latest, or the text of a failure
    announced: "Any" = None
    changed = False
    sample: "Any" = None  # set for a sensor that has to be asked
    measuring: "Any" = None  # an Event, while it is being asked

    def __init__(self, id: str) -> None:
        self.id = id

    def update(self, reading: "Reading | str") -> None:
        """Take a new reading. A timer or an interrupt may call this."""
        self.reading = reading
        if _differs(self.announced, reading, self.threshold):
            self.changed = self.announced is not None
            self.announced = reading

    def report(self) -> "Reading":
        if isinstance(self.reading, str):
            raise ToolError("%s failed: %s. Check its wiring." % (self.id, self.reading))
        return dict(self.reading, uri="device://sensors/" + self.id, unit=self.unit)

    async def read(self) -> "Reading":
        """A sensor's answer comes from a measurement that began after the question."""
        if self.measuring:
            await self.measuring.wait()
        if self.sample:
            await self.poll().wait()
        return self.report()

    def poll(self) -> "Any":
        # A task of its own serves all who wait, and ends properly even if they give up.
        if not self.measuring:
            done = asyncio.Event()
            asyncio.create_task(self._measure(done))
            self.measuring, self.until_poll = done, self.interval
        return self.measuring

    async def _measure(self, done: "Any") -> None:
        reading = "out of memory"
        try:
            answer = self.sample()
            reading = await answer if hasattr(answer, "send") else answer
        except Exception as error:
            reading = "%s %s" % (type(error).__name__, error)
        finally:
            self.measuring = None
            done.set()
            self.update(reading)


def _differs(old: "Any", new: "Any", threshold: float) -> bool:
    if isinstance(old, dict) and isinstance(new, dict) and len(old) == len(new):
        for key in new:
            if _differs(old.get(key), new[key], threshold):
                return True
        return False
    if type(old) in (int, float) and type(new) in (int, float):
        return old != new and abs(old - new) * 1.001 >= threshold  # 0.3 - 0.2 is under 0.1
    return old != new


async def watch(server: "Server") -> None:
    """Poll the sensors. Announce each change, late rather than sooner than `min_interval`."""
    while True:
        await asyncio.sleep(STEP_MS / 1000)
        try:
            for part in parts.values():
                if part.until_poll:
                    part.until_poll -= 1
                if part.sample and not part.until_poll:
                    part.poll()
                if part.quiet:
                    part.quiet -= 1
                if part.changed and not part.quiet:
                    uri = "device://sensors/" + part.id
                    part.quiet, part.changed = part.min_interval, False
                    server.resource_updated(uri)
        except MemoryError:
            pass  # what was missed is still due at the next step
