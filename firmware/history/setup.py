"""Starts the history, and declares its tools. Dropped after start-up."""

import os
from binascii import crc32

import archive
from chipmcp import Float, Int, Server, Str
from firmware import forward, history, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json


def install(server: Server, config: "Json") -> None:
    history.folder = archive.root + "history/"
    try:
        os.mkdir(archive.root + "history")
    except OSError:
        pass  # it is there, or else the flash is full, which each save will say
    if config["parts"]:
        _keep_actions(server)
        if system.safe_mode:
            system.cleanups.append((forward(history, "actions", "save"),))
        else:
            _keep_readings(server, config["panel"])
            system.cleanups.append((forward(history, "recorder", "finish"),))


def _keep_actions(server: Server) -> None:
    system.chores["firmware.history.actions"] = 86400
    server.tool(
        "Get the latest 12 actions, oldest first: when, which client or routine, what, and the "
        "result. Give hours or part to search the last days, across restarts.",
        Float("hours", "How far back to search", min=0.01, max=8760, default=None),
        Str("part", "Only what concerns this part", default=None),
        Int("skip", "Leave out the newest so many, for an earlier page", min=0, default=0),
        name="self.get_log",
        title="Action log",
        read_only=True,
        idempotent=True,
    )((history, "actions", "search"))


def _keep_readings(server: Server, with_panel: bool) -> None:
    from firmware import parts
    from firmware.parts.part import observers

    keys, owners, names = [], [], []
    for id in parts.ids:
        part, facts = system.parts[id], parts.facts(id)
        fields = list(facts["fields"])
        if hasattr(part, "is_on"):
            fields = ["value"] if facts["fields"]["value"] == "flag" else ["value", "on"]
        for field in fields:
            owners.append(part)
            names.append(field)
            # With its unit, so that old figures are never shown in a new one.
            keys.append(crc32(" ".join((id, field, facts.get("unit", ""))).encode()) >> 8)
    history.owners, history.fields = tuple(owners), tuple(names)
    history.recorder.begin(keys)
    observers.append(history.note)
    system.chores["firmware.history.recorder"] = 60  # by when NTP has usually answered
    server.tool(
        "Get a part's past readings, up to 7 days back: the minimum, mean and maximum over the "
        "span, and at most 50 points. For an output, also the seconds that it was on. Times are "
        "UTC, and null figures mean that nothing was recorded then.",
        Str("part", "The part's name"),
        Float("hours", "How far back", min=0.1, max=168, default=24),
        Str("field", "Another of the part's numbers, such as humidity", default="value"),
        name="self.get_history",
        title="History",
        meta={"ui": {"resourceUri": "ui://chipmcp/app"}} if with_panel else None,
        read_only=True,
        idempotent=True,
    )((history, "query", "get"))
