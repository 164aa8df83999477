"""The alerts, in a journal, so that they cost no heap and outlast a power cut.

An alert is [number, source, text, readings]. They are delivered in order, and then each gets an
outcome: [number, delivery, problem]. So those that wait are the ones after the last outcome.
"""

import json

import firmware
from chipmcp.base.codec import encode
from firmware import action_log, alerts, history, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from chipmcp.hints import Json
    from firmware.history.journal import Record

PAGEABLE = True

_URI = "device://alerts"
_SHOWN = 12
_WAITING = 30  # at most. Older ones are given up
_AN_HOUR = 30
_ALIKE_AN_HOUR = 6
_FULL = 24_000  # bytes


def send(source: str, text: str, readings: "Json") -> bool:
    """Raise an alert. False if it got no further than the log, since there have been too many."""
    while len(text) > 200 or len(encode(text)) > 700:
        text = text[: min(len(text) - 10, 197)] + "..."
    readings = {name: readings[name] for name in sorted(readings)[:6]}
    now, number, recent = history.journal.now(), alerts.settled, []
    with history.journal.Records("alerts") as records:
        for when, alert, _ in _alerts(records, _AN_HOUR):
            number = max(number, alert[0])
            if not 0 <= now - when < 3600:
                break
            recent.append(alert[2] == text)
    if len(recent) >= _AN_HOUR or sum(recent) >= _ALIKE_AN_HOUR:
        action_log.record(source, "alert", "Held back, after too many alerts: " + text, True)
        return False
    say("alert: " + encode(text).decode())  # quoted, so that it cannot pass for another line
    action_log.record(source, "alert", text)
    alert = [number + 1, source, text, readings]
    if alerts.url:
        _add([alert])
        if not alerts.pause:
            system.chores["firmware.alerts.delivery"] = 0
    else:
        _add([alert, [number + 1, "off", None]])
    _tell_clients({"level": "alert", "logger": "alerts", "data": described(now, now, alert)})
    return True


def _tell_clients(message: "Json") -> None:
    for session in system.server.sessions.values():
        if not session.meta and session.log_level != "emergency":  # one with `meta` takes no log
            session.notify("message", message)


def read() -> "Iterator[Json]":
    now = history.journal.now()
    with history.journal.Records("alerts") as records:
        shown = [(when, encode(alert), end) for when, alert, end in _alerts(records, _SHOWN)]
    return map(lambda each: _with_outcome(now, *each), reversed(shown))


def _with_outcome(now: int, when: int, alert: bytes, outcome: "list[Any]") -> "Json":
    return dict(described(now, when, json.loads(alert)), delivery=outcome[0], problem=outcome[1])


def described(now: int, when: int, alert: "list[Any]") -> "Json":
    return {
        "time": firmware.timestamps.text(when),
        "seconds_ago": max(now - when, 0),
        "source": alert[1],
        "text": alert[2],
        "readings": alert[3],
    }


def oldest_waiting() -> "tuple[int, Json] | None":
    now, oldest = history.journal.now(), None
    with history.journal.Records("alerts") as records:
        for when, alert, outcome in _alerts(records, _WAITING):
            if outcome[0] != "waiting":
                break
            oldest = when, alert
    return oldest and (oldest[1][0], described(now, *oldest))


def settle(number: int, problem: "str | None") -> None:
    alerts.settled = number
    _add([[number, "failed" if problem else "sent", problem]])


def _add(entries: "list[list[Any]]") -> None:
    now = history.journal.now()
    if history.journal.append("alerts", [(now, encode(entry)) for entry in entries]) > _FULL:
        history.journal.retire("alerts")
    system.server.resource_updated(_URI)


def _alerts(records: "Iterable[Record]", count: int) -> "Iterator[tuple[int, Any, list[Any]]]":
    """The newest so many, each with its time, and with its delivery and problem."""
    outcomes, settled = {}, alerts.settled
    for when, payload in records:
        entry = json.loads(payload)
        if len(entry) == 3:
            outcomes[entry[0]], settled = entry[1:], max(settled, entry[0])
            continue
        if entry[0] > settled:
            unsettled = ["waiting", alerts.problem] if alerts.url else ["off", None]
        else:
            unsettled = ["failed", "too many were waiting"]
        yield when, entry, outcomes.pop(entry[0], unsettled)
        if not (count := count - 1):
            return
