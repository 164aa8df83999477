"""Judges whether a release fits a chip that has no PSRAM, before the board is changed.

The figure comes from another interpreter, so only a project that surely cannot fit is refused.
The board measures for itself as it boots, and that is the last word.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from chipmcp.base.memory import BODY_COPIES, BUDGETS, CHIP_BODY
from chipmcp_tools import toolchain
from chipmcp_tools.board.fit import trial
from chipmcp_tools.board.slots import SECRETS
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.app import compile_app
from chipmcp_tools.project.chips import CHIPS, Chip
from chipmcp_tools.release import Files, archive

TLS_BYTES = 35_000  # of the network's memory, for one connection at its peak
# A heap grows by at least its own size, and an S2 cannot spare that much from its first.
HEAPS = BUDGETS | {"esp32s2": 64_000}

_HEAP_PER_BYTECODE = 1.7
_HEAP_BESIDE_BYTECODE = 38_000  # names, and the room for requests
_LEAST_HEAP = 70_000  # no release needs less


class TooLarge(UserError):
    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(f"{reason} {advice} The board was not changed.")
        self.reason = reason


@dataclass(frozen=True)
class Need:
    """Bytes of a chip's heap, with the default `body`."""

    likely: int
    least: int
    estimated_because: str = ""


def require(files: Files, project: Path, chip: Chip) -> str:
    """Return a line that tells how much room is left, or raise TooLarge."""
    config, secrets = json.loads(files["config.json"]), json.loads(files[SECRETS])
    dials_securely = secrets.get("dial_url", "").startswith("wss:")
    tls = "[tls]" if config["tls"] else "a wss:// dial_url" if dials_securely else ""
    if secrets.get("mqtt_url", "").startswith("mqtts:"):
        tls = tls or "an mqtts:// mqtt_url"
    if secrets.get("alert_url", "").startswith("https:"):
        tls = tls or "an https:// alert_url"
    body = config["limits"].get("body", CHIP_BODY)
    for_body = BODY_COPIES * max(body - CHIP_BODY, 0)
    need, heap = _need(files, project, chip), HEAPS[chip.id]
    total = need.likely + for_body
    advice = _other_boards(chip, total, TLS_BYTES if tls else 0)
    if tls and chip.network_bytes < TLS_BYTES:
        raise TooLarge(
            f"{tls} needs about {TLS_BYTES:,} bytes of the network's memory, "
            f"and an {chip.name} without PSRAM has about {chip.network_bytes:,}.",
            advice,
        )
    if need.least + for_body <= heap:
        return _report(need, total, chip)
    amount = "more than" if need.likely == trial.BEYOND else "about"
    reason = (
        f"the project needs {amount} {_rounded(total)} bytes of heap, "
        f"and an {chip.name} without PSRAM has {heap:,}."
    )
    if need.least <= heap:
        most = CHIP_BODY + max(heap - need.likely, 0) // BODY_COPIES // 256 * 256
        reason = f"with body = {body} under [limits], {reason}"
        advice = f"Lower body to {most} or less. {advice}"
    raise TooLarge(reason, advice)


def _need(files: Files, project: Path, chip: Chip) -> Need:
    try:
        toolchain.micropython()
        bare, least = trial.heap_needed(files, chip.id, with_app=False)
    except UserError:
        return _from_bytecode(files, "this computer has no MicroPython for the simulator")
    except trial.Unfinished as reason:
        return _from_bytecode(files, f"the firmware did not start in the simulator ({reason})")
    try:
        return Need(*trial.heap_needed(files, chip.id))
    except trial.Outgrown:
        return Need(trial.BEYOND, trial.BEYOND)
    except trial.Unfinished as reason:
        app = compile_app(project)  # its other modules may never be loaded
        return Need(
            bare + round(_HEAP_PER_BYTECODE * sum(map(len, app.values()))),
            least + len(app["app.mpy"]),
            f"app.py did not run in the simulator ({reason})",
        )


def _from_bytecode(files: Files, because: str) -> Need:
    pieces = archive.pieces(files[archive.NAME])
    resident = sum(len(piece) for piece in pieces if b"PAGEABLE" not in piece)
    return Need(_HEAP_BESIDE_BYTECODE + round(_HEAP_PER_BYTECODE * resident), _LEAST_HEAP, because)


def _report(need: Need, total: int, chip: Chip) -> str:
    heap = HEAPS[chip.id]
    room = f"which leaves {_rounded(heap - total)}" if total <= heap else "so it may not fit"
    figures = f"about {_rounded(total)} of the {chip.name}'s {heap:,} bytes of heap"
    line = f"Memory: the project needs {figures}, {room}."
    if need.estimated_because:
        line += (
            "\nThat is an estimate from its bytecode, without the app's buffers, "
            f"since {need.estimated_because}."
        )
    return line


def _other_boards(attached: Chip, heap: int, network: int) -> str:
    names = [
        f"an {chip.name}"
        for chip in CHIPS.values()
        if chip.id != attached.id and HEAPS[chip.id] >= heap and chip.network_bytes >= network
    ]
    chips = f"{', '.join(names)} or " if names else ""
    return f"It would fit {chips}a board with PSRAM."


def _rounded(size: int) -> str:
    return f"{round(size, -2):,}"
