"""The readings of all parts: one JSON object, kept in pieces so that it needs no large block."""

import json

from chipmcp import ToolError, base
from firmware import parts

PAGEABLE = True


class Readings:
    def __init__(self) -> None:
        report, plain = parts.readings.report, base.json_values.plain  # paged in once for all
        self.json_pieces = pieces = []
        for id in parts.ids:
            try:
                reading = report(parts.facts(id, True))
                del reading["uri"]
            except ToolError as error:
                reading = {"error": str(error)}
            text = json.dumps({id: plain(reading)}, separators=(",", ":"))
            pieces.append((b"," if pieces else b"{") + text.encode()[1:-1])
        pieces.append(b"}")

    def text(self) -> str:
        return b"".join(self.json_pieces).decode()
