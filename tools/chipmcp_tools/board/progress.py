"""A progress bar for the steps that move many bytes."""

import contextlib
from collections.abc import Callable, Iterator

from rich.progress import DownloadColumn, Progress


@contextlib.contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the number of bytes just moved."""
    with Progress(*Progress.get_default_columns(), DownloadColumn(), disable=total == 0) as bar:
        task = bar.add_task(label, total=total)
        yield lambda count: bar.advance(task, count)
