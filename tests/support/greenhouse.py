"""A month of weather and mishaps, and what examples/greenhouse should do in it.

The model follows the manual and shares no code with the firmware. It has one plain rule for each
routine, gets local time from zoneinfo, and moves in steps of ten seconds.
"""

import datetime
import math
import random
from collections import defaultdict
from zoneinfo import ZoneInfo

MINUTE, HOUR, DAY = 60, 3600, 86400
TICK = 10
MIDNIGHT = int(datetime.datetime(2027, 3, 26, tzinfo=datetime.UTC).timestamp())  # a Friday
START = MIDNIGHT + 5 * MINUTE
BERLIN = ZoneInfo("Europe/Berlin")
DEW = {"at": "02:30", "set": "mister", "to": {"on": True, "seconds": 5}}  # a client's routine

# The day of each week, the time in UTC, and what happens. Summer time begins on the first day 2.
MISHAPS = (
    (0, "02:40", "blackout", 10 * MINUTE),
    (1, "04:40", "door", True),
    (1, "05:40", "door", False),
    (0, "23:40", "off", "lamp"),
    (1, "00:40", "blackout", 10 * MINUTE),
    (1, "02:40", "air_failed", True),
    (1, "03:40", "air_failed", False),
    (1, "10:40", "tank", True),
    (1, "12:40", "tank", False),
    (1, "13:40", "tank", True),
    (1, "19:40", "tank", False),
    (2, "15:40", "wifi", False),
    (2, "18:40", "blackout", 10 * MINUTE),
    (2, "20:50", "wifi", True),
    (3, "02:40", "blackout", 3 * HOUR + 10 * MINUTE),
    (4, "11:40", "off", "fan"),
    (5, "09:40", "air_failed", True),
    (5, "14:40", "air_failed", False),
    (6, "18:40", "blackout", 2 * HOUR + 10 * MINUTE),
)


def script(days, seed):
    """(time, what, value), in order. The weather changes at twenty past each hour."""
    chance, events = random.Random(seed), []
    for day in range(days):
        low, high, damp = chance.uniform(11, 16), chance.uniform(29, 33), chance.uniform(20, 45)
        for hour in range(24):
            warmth = (1 - math.cos((hour - 2) * math.pi / 12)) / 2
            weather = {
                "air": int(low + (high - low) * warmth) + 0.5,
                "humidity": int(90 - 50 * warmth) + 0.5,
                "sun": 40_000 if 6 <= hour < 17 else 0,
                "soil": int(damp if day > 1 else 25) + 0.5,
            }
            events.append((MIDNIGHT + day * DAY + hour * HOUR + 20 * MINUTE, "weather", weather))
        for weekday, time, what, value in MISHAPS:
            if weekday == day % 7:
                at = MIDNIGHT + day * DAY + int(time[:2]) * HOUR + int(time[3:]) * MINUTE
                events.append((at, what, value))
    dark = [(at, at + value) for at, what, value in events if what == "blackout"]
    lit = [each for each in events if not any(start < each[0] < end for start, end in dark)]
    return sorted(lit, key=lambda event: event[0])


class Model:
    def __init__(self):
        self.edges = defaultdict(list)  # by output: when it went on, off, on...
        self.alerts = []
        self.air, self.humidity, self.sun, self.soil = 21.5, 50.5, 0, 50.5
        self.door = self.tank = self.air_failed = False
        self.wifi = True
        self.now = self.dark_until = self.last_mist = START
        self.last_alert = -math.inf
        self.night_over = None  # the night in which a client switched the lamp off
        self.minute = None
        self.boot()

    def boot(self):
        self.booted, self.has_date = self.now, self.wifi
        self.wants_heat = self.was_cold = False
        self.hot_since = self.empty_since = None
        self.cooled = self.told = False
        self.minute = None

    def is_on(self, output):
        return len(self.edges[output]) % 2 == 1

    def switch(self, output, on):
        if on != self.is_on(output):
            self.edges[output].append(self.now)

    def run(self, events, end):
        events = list(events)
        for self.now in range(START, end, TICK):
            while events and events[0][0] <= self.now:
                self.happen(*events.pop(0)[1:])
            if self.now == self.dark_until:
                self.boot()
            if self.now >= self.dark_until:
                self.has_date = self.has_date or self.wifi
                self.cool()
                self.heat()
                self.spray()
                self.dry()
                if self.has_date and self.now % MINUTE == 0:
                    self.by_the_clock()
        return self

    def happen(self, what, value):
        if what == "weather":
            vars(self).update(value)
        elif what == "blackout":
            self.dark_until = self.now + value
            for output in list(self.edges):
                self.switch(output, False)
        elif what == "off":
            self.switch(value, False)
            if value == "lamp":
                self.night_over = self.night()
        else:
            setattr(self, what, value)

    def heat(self):
        changed = max([self.booted, *self.edges["heater"][-1:]])
        if self.air_failed:
            self.switch("heater", False)
            return
        is_cold = self.air < 18
        if is_cold and not self.was_cold:
            self.wants_heat = True
        self.was_cold = is_cold
        if self.is_on("heater"):
            if self.air > 20 or self.door or self.now - changed >= 4 * HOUR:
                self.wants_heat = self.door and is_cold
                self.switch("heater", False)
        elif not is_cold:
            self.wants_heat = False
        elif self.wants_heat and not self.door and self.now - changed >= 5 * MINUTE:
            self.switch("heater", not self.is_on("fan"))

    def cool(self):
        if self.air_failed:
            if self.is_on("fan"):
                self.cooled, self.hot_since = False, -math.inf  # it resumes if it is still hot
            elif self.hot_since != -math.inf:
                self.hot_since = None
            self.switch("fan", False)
        elif self.air > 28:
            self.hot_since = self.hot_since or self.now
            if not self.cooled and self.now - self.hot_since >= 10 * MINUTE:
                self.cooled = True
                self.switch("fan", True)
        else:
            self.cooled, self.hot_since = False, None
            if self.air < 25:
                self.switch("fan", False)

    def pulse(self, output, seconds):
        if not self.tank:
            self.edges[output] += [self.now, self.now + seconds]

    def spray(self):
        since = self.last_mist if self.has_date else self.booted
        if self.now - since >= 3 * HOUR:
            self.last_mist = self.now
            if not self.air_failed and self.humidity < 60 and self.sun > 10_000:
                self.pulse("mister", 10)

    def dry(self):
        if not self.tank:
            self.empty_since, self.told = None, False
            return
        self.empty_since = self.empty_since or self.now
        if not self.told and self.now - self.empty_since >= MINUTE:
            self.told = True
            if self.now - self.last_alert >= 6 * HOUR:
                self.last_alert = self.now
                self.alerts.append(self.now)

    def night(self):
        return (datetime.datetime.fromtimestamp(self.now, BERLIN) - datetime.timedelta(0.5)).date()

    def by_the_clock(self):
        local = datetime.datetime.fromtimestamp(self.now, BERLIN)
        before, self.minute = self.minute, f"{local:%H:%M}"
        is_night = not "05:00" <= self.minute < "22:00"
        self.switch("lamp", is_night and self.night() != self.night_over)
        is_watering_day = f"{local:%a}" in ("Mon", "Wed", "Fri", "Sat")
        if self.minute in ("06:00", "19:00") and is_watering_day and self.soil < 35:
            self.pulse("pump", 20)
        if before and before < "02:30" <= self.minute:
            self.pulse("mister", 5)
