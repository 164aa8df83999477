"""`python -m bench.traffic FILE ARGUMENT...`: runs `chipmcp`, and counts its traffic with a board.

The simulator's links are far faster than real ones. On a cable a person waits for the bytes, and
over Wi-Fi for the round trips. FILE gets both, as JSON.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import serial

from chipmcp_tools import cli
from chipmcp_tools.board.channel import Channel
from chipmcp_tools.board.repl import Repl

counts: Counter[str] = Counter()


def count(kind: type, method: str, name: str, amount: Callable[[Any], int]) -> None:
    """Add up the `amount` of each of the method's results."""
    plain = getattr(kind, method)

    def counted(*arguments: Any, **options: Any) -> Any:
        result = plain(*arguments, **options)
        counts[name] += amount(result)
        return result

    setattr(kind, method, counted)


count(serial.Serial, "read", "bytes", len)
count(serial.Serial, "write", "bytes", int)
for link in Repl, Channel:
    count(link, "call", "trips", lambda _: 1)
output = Path(sys.argv.pop(1))
try:
    cli.main()
finally:
    output.write_text(json.dumps(counts))
