"""Boots a release on the simulator, with a roomy heap, to learn what it would need on a chip."""

import asyncio
import json
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from chipmcp.base.memory import CHIP_BODY
from chipmcp_tools import release
from chipmcp_tools.board.fit.heap_map import large_allocations
from chipmcp_tools.board.slots import SECRETS
from chipmcp_tools.cache import remembered
from chipmcp_tools.release import Files

_HEAP = 2_000_000
BEYOND = _HEAP // 2
_USUAL_RATIO = 1.49  # of a release's need here to its need on the ESP32 port
_SECONDS = 10
_HERE = Path(__file__).parent
_NEED = re.compile(r"memory: the project needs (\d+) of")
_ERROR = re.compile(r"Traceback.*\n(?: .*\n)+(.+)")


class Unfinished(Exception):
    """The boot did not get as far as the figure. The text says why."""


class Outgrown(Exception):
    """The project filled even the trial's heap, so on a chip it needs more than BEYOND."""


class Heap(NamedTuple):
    """Bytes of the simulator's heap."""

    needed: int
    buffers: int
    tables: int


def heap_needed(files: Files, chip: str, with_app: bool = True) -> tuple[int, int]:
    """The likely and the least bytes of a chip's heap, with the default `body`.

    A ratio suits the firmware's mix of code and objects. But an app may be all objects, which are
    half the size on a chip, or hold buffers, which are no smaller.
    """
    from chipmcp_tools.sim.simulator import WIDER_WORDS

    bare = Heap(*remembered(_measure, _board_files(files, False), chip))
    whole = Heap(*remembered(_measure, _board_files(files, with_app), chip))
    app = Heap(*(max(total - ours, 0) for total, ours in zip(whole, bare)))
    large = app.buffers + app.tables / 2
    small = max(app.needed - app.buffers - app.tables, 0)
    likely = (bare.needed + small) / _USUAL_RATIO + large
    return round(likely), round(bare.needed / WIDER_WORDS + small / 2 + large)


def _board_files(files: Files, with_app: bool) -> Files:
    """The boot ends before the transports begin, so it has no use for real secrets."""
    config, secrets = json.loads(files["config.json"]), json.loads(files[SECRETS])
    config["app"] &= with_app
    config["limits"]["body"] = CHIP_BODY
    for key in secrets.keys() - {"format"}:
        scheme = secrets[key].partition(":")[0]
        secrets[key] = f"{scheme}://localhost" if key.endswith("_url") else key.ljust(32, "-")
    files = files | {"config.json": release.json_file(config), SECRETS: release.json_file(secrets)}
    start = release.start_files("a") | {"main.py": (_HERE / "probe.py").read_bytes()}
    return start | {f"a/{name}": content for name, content in files.items()}


def _measure(files: Files, chip: str) -> tuple[int, int, int]:
    with tempfile.TemporaryDirectory(prefix="chipmcp-") as scratch:
        console = asyncio.run(_boot(files, chip, Path(scratch)))
        if (copy := Path(scratch, "board/heap")).exists():
            return int(_NEED.findall(console)[-1]), *large_allocations(console, copy.read_bytes())
    error = (_ERROR.findall(console) or ["it ended early"])[0]
    if error.startswith("MemoryError: memory allocation failed"):
        raise Outgrown
    raise Unfinished(error)


async def _boot(files: Files, chip: str, scratch: Path) -> str:
    """What the board prints until its first reset."""
    # Imported here, since the simulator needs a Unix, and a deploy does not.
    from chipmcp_tools.sim import rom
    from chipmcp_tools.sim.board import Board
    from chipmcp_tools.sim.flash import Folder
    from chipmcp_tools.sim.run import Run
    from chipmcp_tools.sim.settings import Settings
    from chipmcp_tools.sim.standins.ssd1306 import Ssd1306

    board = Board(chip, "micropython", 0, lambda event: None)
    if screen := json.loads(files["a/config.json"])["pins"]["screen"]:
        board.i2c[screen["address"]] = Ssd1306(board, (screen["sda"], screen["scl"]))
    flash = Folder(scratch / "board")
    flash.install(files)
    rom.build(scratch / "rom")
    unset = dict.fromkeys(("port", "token", "read_token", "state", "flash", "wrap_in_ms", "events"))
    settings = Settings(
        project=scratch,
        runtime="micropython",
        heap=_HEAP,
        chip=chip,
        serial=False,
        controls=[],
        under=[],
        **unset,
    )
    run, output = Run(settings, board, flash, None, scratch / "rom"), bytearray()
    board.on_reset = run.on_reset
    deadline = asyncio.get_running_loop().call_later(_SECONDS, run.kill)
    try:
        await run.finish(False, output.extend)
    finally:
        run.kill()
    if asyncio.get_running_loop().time() >= deadline.when():
        raise Unfinished(f"it had not started after {_SECONDS} s")
    return output.decode(errors="replace")
