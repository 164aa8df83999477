"""Posts the waiting alerts to `alert_url`, one at a time, and again later if that fails.

The body is JSON, which a Home Assistant webhook hands to its automation. ntfy would show JSON as it
stands, so three headers, which anything else ignores, tell it what to take from there.
"""

import asyncio

import archive
from chipmcp.base import memory
from chipmcp.base.codec import encode
from chipmcp.base.outgoing import connect
from chipmcp.http.outgoing import Address, explain, send
from firmware import action_log, alerts, say, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json

PAGEABLE = True

_PATIENCE = 20  # seconds for one attempt
_FIRST_PAUSE = 5
_LONGEST_PAUSE = 300
_IDLE = 86400
_HEAP = 3000  # for the task, its frames and the request


def chore() -> int:
    if not alerts.is_sending:
        if not memory.has_room(_HEAP, True):
            return _FIRST_PAUSE
        asyncio.create_task(memory.holding(__name__, _deliver()))
        alerts.is_sending = True
    return _LONGEST_PAUSE  # the task sets a better time when it ends


async def _deliver() -> None:
    try:
        while waiting := alerts.queue.oldest_waiting():
            await _attempt(*waiting)
            if alerts.pause:
                break
        system.chores[__name__] = system.uptime + (alerts.pause if waiting else _IDLE)
    finally:
        alerts.is_sending = False


async def _attempt(number: int, alert: "Json") -> None:
    status = 0
    try:
        if system.wlan and not system.address:
            raise OSError("there is no Wi-Fi")
        status = await asyncio.wait_for(_post(alert), _PATIENCE)
        problem = None if 200 <= status < 300 else "the endpoint answered HTTP %d" % status
    except asyncio.TimeoutError:
        problem = "the endpoint did not answer"
    except Exception as error:
        problem = "the endpoint could not be reached (%s)" % explain(error)
    if 200 <= status < 500 and status not in (408, 429):  # so trying again would change nothing
        alerts.pause, alerts.problem = 0, None
        alerts.queue.settle(number, problem)
        if problem:
            say("alert: not delivered: " + problem)
            action_log.record("device", "alert", "Not delivered: " + problem, True)
        return
    alerts.pause = min(2 * alerts.pause or _FIRST_PAUSE, _LONGEST_PAUSE)
    if problem != alerts.problem:
        alerts.problem = problem
        say("alert: %s; still trying" % problem)
        system.server.resource_updated("device://alerts")


async def _post(alert: "Json") -> int:
    """The response's status. The rest of it is not read."""
    address = Address(alerts.url, ("http", "https"), archive.folder + "alert_ca.crt", None)
    body = encode(dict(alert, board=system.name, message=_message(alert)))
    link = await connect(address.host, address.port, address.ssl)
    try:
        await send(
            link,
            b"POST %sContent-Type: application/json\r\nContent-Length: %d\r\nConnection: close\r\n"
            b"X-Template: yes\r\nX-Title: {{.board}}\r\nX-Message: {{.message}}\r\n\r\n%s"
            % (address.head + alerts.login, len(body), body),
        )
        head = b""
        while len(head) < len(b"HTTP/1.1 200") and (more := await link.receive()):
            head += more
        if not (head.startswith(b"HTTP/1.") and head[9:12].isdigit()):
            raise OSError("it does not speak HTTP" if head else "it hung up")
        return int(head[9:12])
    finally:
        link.close()


def _message(alert: "Json") -> str:
    """For a person, as in "Too cold (air 4.5, 20 min ago)"."""
    readings, minutes = alert["readings"], alert["seconds_ago"] // 60
    notes = ["%s %s" % (name, encode(readings[name]).decode()) for name in sorted(readings)]
    if minutes > 1:
        notes.append("%d min ago" % minutes if minutes < 120 else "%d h ago" % (minutes // 60))
    return "%s (%s)" % (alert["text"], ", ".join(notes)) if notes else alert["text"]
