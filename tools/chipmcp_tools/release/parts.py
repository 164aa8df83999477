"""What a board is told about its parts."""

from typing import Any


def pack(parts: list[dict[str, Any]]) -> tuple[Any, dict[str, bytes]]:
    """What config.json says of the parts, and the files that hold the rest."""
    return parts, {}
