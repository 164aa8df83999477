"""Notices when the user saves a file of their project."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import watchfiles

from chipmcp_tools.project.app import OURS

SUFFIXES = (".py", ".toml", ".pem", ".crt", ".key")


async def saves(project: Path, state: Path | None, stop: asyncio.Event) -> AsyncIterator[list[str]]:
    """The names of the files of each save. `state` is where the board writes its own."""
    project, state = project.resolve(), state and state.resolve()
    while not stop.is_set():
        folders = _folders(project)
        # Cancelled, it would hold up the exit for as long as five seconds.
        watching = watchfiles.awatch(*folders, recursive=False, watch_filter=None, stop_event=stop)
        async for changes in watching:
            paths = {Path(path) for _, path in changes}
            saved = [path for path in paths if _is_source(path) and state not in path.parents]
            if saved:
                yield sorted(path.relative_to(project).as_posix() for path in saved)
            if folders != _folders(project):
                break


def _folders(project: Path) -> set[Path]:
    """Not the whole tree, which may hold a virtual environment, or be a home folder."""
    return {project, *_packages(project), *project.glob("parts/**/")}


def _packages(folder: Path) -> Iterator[Path]:
    for marker in folder.glob("*/__init__.py"):
        if marker.parent.name not in OURS:  # which a release never takes from the project
            yield marker.parent
            yield from _packages(marker.parent)


def _is_source(path: Path) -> bool:
    is_test = path.name.startswith("test_") or path.name == "conftest.py"
    return path.suffix in SUFFIXES and not is_test and not path.name.startswith(".")
