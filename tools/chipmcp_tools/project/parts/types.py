"""Finds a part's type, among the firmware's and the project's own, and runs its schema."""

import re
import runpy
import traceback
from pathlib import Path

from chipmcp_tools import sources
from chipmcp_tools.errors import UserError
from chipmcp_tools.project.parts.description import Description
from chipmcp_tools.project.table import suggestion

BUILT_IN = sources.DEVICE / "firmware" / "parts" / "types"
# What is printed on the chips that a type covers.
OTHER_NAMES = {
    "bmp280": "bme280",
    **dict.fromkeys(("sht30", "sht31", "sht35"), "sht3x"),
    **dict.fromkeys(("sht40", "sht41", "sht45"), "sht4x"),
    **dict.fromkeys(("scd40", "scd41"), "scd4x"),
    "ds18b20": "ds18x20",
    "hc-sr04": "hcsr04",
}


def own_types(project: Path) -> dict[str, Path]:
    """The folders in the project's parts/, by type."""
    folders = sorted(source.parent for source in project.glob("parts/*/*.py"))
    return {folder.name.lower(): folder for folder in folders}


def describe(part: Description, project: Path | None) -> None:
    """A project's type wins, so that a new built-in type of the same name breaks nothing."""
    own = own_types(project) if project else {}
    built_in = [schema.parent.name for schema in BUILT_IN.glob("*/schema.py")]
    known = sorted({*built_in, *own})
    if "type" not in part.table:
        part.refuse("type", f"is missing. Choose from: {', '.join(known)}")
    name = part.type if part.type in known else OTHER_NAMES.get(part.type, part.type)
    if name not in known:
        advice = suggestion(part.type, known)
        raise UserError(f"device.toml: parts.{part.id}.type {part.type!r} is unknown. {advice}")
    if name in own:
        _describe_own(part, own[name])
    else:
        _run_schema(part, BUILT_IN / name)
        # Never a project's own, since its copy of such a driver may have gained state.
        part.is_paged = b"PAGEABLE" in (BUILT_IN / name / "driver.py").read_bytes()
    part.type = name


def _run_schema(part: Description, folder: Path) -> None:
    runpy.run_path(str(folder / "schema.py"))["describe"](part)


def _describe_own(part: Description, folder: Path) -> None:
    place = f"parts/{folder.name}"
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", folder.name):
        raise UserError(f"{place} needs another name: a letter, then letters, digits, _ and -.")
    for name in "schema.py", "driver.py":
        if not (folder / name).is_file():
            raise UserError(f"{place}/{name} is missing. A type has a schema.py and a driver.py.")
    try:
        _run_schema(part, folder)
    except UserError:
        raise
    except SyntaxError as error:
        raise UserError(f"{place}/schema.py, line {error.lineno}: {error.msg}") from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(folder / "schema.py")]
        if not lines:
            raise UserError(f"{place}/schema.py needs `def describe(part):`.") from None
        problem = f"{type(error).__name__}: {error}"
        raise UserError(f"{place}/schema.py, line {lines[-1]}: {problem}") from None
    if not part.is_described:
        raise UserError(f"{place}/schema.py must end with part.sensor, part.input or part.output.")
