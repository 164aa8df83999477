"""Prints Markdown, and remembers the targets that were missed."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Report:
    def __init__(self) -> None:
        self.misses: list[str] = []

    def table(self, title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [columns, ["---"] + ["--:"] * (len(columns) - 1), *rows]
        cells = [[f"{cell:,}" if type(cell) is int else str(cell) for cell in row] for row in lines]
        print(f"### {title}\n", *("| " + " | ".join(row) + " |" for row in cells), sep="\n")
        print(flush=True)

    def verdict(self, name: str, met: bool) -> str:
        if not met:
            self.misses.append(name)
        return "met" if met else "**missed**"


def thousands(number: int) -> int:
    return round(number, -3)


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(function, items))
